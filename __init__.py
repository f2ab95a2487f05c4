"""Gossan, as a QGIS plugin and as a Python package. Each imports only its own half."""

from configparser import ConfigParser
from pathlib import Path
from typing import Any

_metadata = ConfigParser(interpolation=None)
_metadata.read(Path(__file__).with_name("metadata.txt"), encoding="utf-8")
__version__ = _metadata["general"]["version"]


def classFactory(iface: object) -> object:
    from .plugin.gossan_plugin import GossanPlugin

    return GossanPlugin(iface)


def run(algorithm: str, **parameters: object) -> dict[str, Any]:
    """Run an algorithm in this process, and give its outputs, its figures and its `warnings`.

    Bad input raises a ValueError that names the cause. Inside QGIS use `processing.run`, since torch can crash it.
    """
    from .core_models.engine import api

    return api.run(algorithm, **parameters)
