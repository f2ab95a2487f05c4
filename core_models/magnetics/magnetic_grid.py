"""A magnetic raster as a spectrum."""

import math

import numpy as np
import psutil
from rasterio.enums import Resampling

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo.alignment import Aligned
from ..geo.grid import Grid
from ..geo.rasters import Raster
from ..geo.tiling import Tile
from .spectrum import Spectrum

MAX_DISTORTION = 0.01
BYTES_PER_PADDED_CELL = 38


def open_spectrum(raster: Raster, padding: float) -> tuple[Spectrum, Grid]:
    """On the raster's own grid, unless that is in degrees and too large to count as flat."""
    if raster.bands[0].is_category:
        raise InputError(
            f"'{raster.name}' holds category codes or colours, so it cannot be filtered. Ask for the grid of values."
        )
    grid = raster.grid
    if _distortion(grid) > MAX_DISTORTION:
        grid = grid.regular()
        journal.warn(f"'{raster.name}' is projected to cells of {grid.cell_size:.4g} m before it is filtered.")
    needed = grid.shape[0] * grid.shape[1] * (1 + padding / 50) ** 2 * BYTES_PER_PADDED_CELL
    if needed > (free := psutil.virtual_memory().available):
        raise InputError(
            f"Filtering '{raster.name}' needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            "Clip it, or resample it to larger cells."
        )
    journal.info(f"Filtering needs about {math.ceil(needed / 1e8) / 10:g} GB of memory.")
    return Spectrum(Aligned(raster, grid, Resampling.lanczos).read(grid.whole)[0], grid.steps(), padding), grid


def _distortion(grid: Grid) -> float:
    if systems.metres_per_unit(grid.crs, grid.bounds):
        return 0.0
    corner, middle = grid.part(Tile(0, 0, 1, 1)).steps(), grid.steps()
    return float(np.abs(corner - middle).max() / np.abs(middle).max())
