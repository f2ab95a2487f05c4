"""The settings and versions needed to repeat a run."""

import configparser
import os
import platform
import sys
from collections.abc import Mapping
from pathlib import Path

from ..files.layer import Layer
from .page import Page

LIBRARIES = ("numpy", "scipy", "numba", "torch", "sklearn", "rasterio", "pykrige")


def gossan_version() -> str:
    metadata = configparser.ConfigParser()
    metadata.read(Path(__file__).parents[2] / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def add_provenance(page: Page, settings: Mapping[str, object]) -> None:
    page.heading("Settings and versions")
    rows = [(name.upper(), text) for name, value in settings.items() if (text := _describe(value))]
    page.table(["Parameter", "Value"], rows)
    versions = [f"{name} {sys.modules[name].__version__}" for name in LIBRARIES if name in sys.modules]
    page.paragraph(", ".join([f"Gossan {gossan_version()}", f"Python {platform.python_version()}", *versions]) + ".")


def _describe(value: object) -> str:
    """Layers go by name, so that a report can be passed on without the folders that it was made in."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_describe, value))
    if isinstance(value, Layer | Path):
        return value.name
    if isinstance(value, str) and os.path.exists(value.partition("|")[0]):
        return Path(value).name
    return "" if value is None else str(value)
