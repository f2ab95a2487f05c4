"""Assay tables to points, and points to grids."""

from .core_models.geochemistry.library import krige
from .core_models.geochemistry.reading import read_assays

__all__ = ["krige", "read_assays"]
