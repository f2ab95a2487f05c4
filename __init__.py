"""Gossan, as a QGIS plugin and as a Python package. Each imports only its own half."""

from typing import Any


def classFactory(iface: object) -> object:
    from .plugin.gossan_plugin import GossanPlugin

    return GossanPlugin(iface)


def run(algorithm: str, **parameters: object) -> dict[str, Any]:
    """Run an algorithm in this process, and give its outputs, its figures and its `warnings`.

    Bad input raises a ValueError that names the cause. Inside QGIS use `processing.run`, since torch can crash it.
    """
    from .core_models import api

    return api.run(algorithm, **parameters)
