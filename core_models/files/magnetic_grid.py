"""A magnetic raster as a spectrum, and the field direction on its grid."""

import math

import numpy as np
import psutil
from rasterio.enums import Resampling

from .. import defaults, journal
from ..errors import InputError, require_choice
from ..magnetics.filters import Direction
from ..magnetics.igrf import field_direction
from ..magnetics.spectrum import Spectrum
from ..tiling import Tile
from . import crs as systems
from .alignment import Aligned
from .grid import Grid
from .rasters import Raster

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


def direction_on(
    grid: Grid, inclination: float | None, declination: float | None, north: str, survey_date: str = ""
) -> Direction | None:
    """A direction with its declination from the grid's north: as given, else from the IGRF, else None."""
    require_choice("NORTH", north, defaults.NORTHS)
    if (inclination is None) != (declination is None):
        raise InputError("Give both an inclination and a declination, or neither.")
    if inclination is None or declination is None:
        if not survey_date:
            return None
        if grid.crs is None:
            raise InputError("The grid has no CRS, so the field cannot be looked up from SURVEY_DATE. Set its CRS.")
        inclination, declination = field_direction(*systems.longitude_latitude(grid.crs, grid.bounds), survey_date)
        journal.info(f"IGRF on {survey_date}: inclination {inclination:.2f}, declination {declination:.2f}.")
        north = "true"
    # Where map distances are not ground distances, the spectrum is already laid out by true north.
    if north == "true" and systems.metres_per_unit(grid.crs, grid.bounds):
        turn = systems.grid_north(grid.crs, grid.bounds)
        if abs(turn) > 0.05:
            journal.info(f"Grid north is {turn:.2f} degrees east of true north; the declination allows for it.")
        declination -= turn
    return Direction(inclination, declination)
