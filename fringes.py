"""Trace, measure and compare the lattice fringes in HRTEM images of carbon."""

from .core_models.fringes.library import FringeFinder, base_map, compare, extract, simulate
from .core_models.specs.fringes import Imaging

__all__ = ["FringeFinder", "Imaging", "base_map", "compare", "extract", "simulate"]
