"""The settings and versions needed to repeat a run."""

import os
import platform
import sys
from pathlib import Path

from ... import __version__
from ..specs.declaration import Algorithm
from ..specs.layer import Layer
from .page import Page

LIBRARIES = ("numpy", "scipy", "numba", "torch", "sklearn", "rasterio", "pykrige")


def add_provenance(page: Page, job: Algorithm, **found: object) -> None:
    """`found` adds what the run chose for itself, such as the cell size."""
    settings = job.provenance() | {name.upper(): value for name, value in found.items()}
    page.heading("Settings and versions")
    rows = [(name.upper(), text) for name, value in settings.items() if (text := _describe(value))]
    page.table(["Parameter", "Value"], rows)
    versions = [f"{name} {sys.modules[name].__version__}" for name in LIBRARIES if name in sys.modules]
    page.paragraph(", ".join([f"Gossan {__version__}", f"Python {platform.python_version()}", *versions]) + ".")


def _describe(value: object) -> str:
    """Layers go by name, so that a report can be passed on without the folders that it was made in."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_describe, value))
    if isinstance(value, Layer | Path):
        return value.name
    if isinstance(value, str) and os.path.exists(value.partition("|")[0]):
        return Path(value).name
    return "" if value is None else str(value)
