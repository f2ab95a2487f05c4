"""A magnetic raster, transformed once for any number of filters."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial

import numpy as np
import psutil
from rasterio.enums import Resampling

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo import rasters
from ..geo.alignment import Aligned
from ..geo.band import Band
from ..geo.grid import Grid
from ..geo.rasters import Raster
from ..geo.tiling import Tile
from ..specs import defaults
from ..specs.layer import Source
from ..specs.magnetics import FieldGrid, FilterScales, Reduction
from . import filters
from .field_directions import field_over, given_direction
from .spectrum import Spectrum

MAX_DISTORTION = 0.01
BYTES_PER_PADDED_CELL = 38
NO_SCALES = FilterScales()

# Bands by name. Each is computed only when it is written, so that one is in memory at a time.
type LazyBands = dict[str, Callable[[], np.ndarray]]


class MagneticGrid:
    """Once it is reduced to the pole, every band is made from the reduced field."""

    def __init__(self, source: Source, band: int = 1, padding: float = defaults.PADDING_PERCENT) -> None:
        raster = Raster(source).keep_band(band)
        systems.share(raster)
        self.raster, self.is_reduced = raster, False
        self.spectrum, self.grid = open_spectrum(raster, padding)

    @classmethod
    def of(cls, given: FieldGrid) -> MagneticGrid:
        return cls(given.input, given.band, given.padding)

    def reduce_to_pole(self, reduction: Reduction) -> None:
        """Does nothing if neither a field direction nor a survey date is given."""
        given, north = reduction.field_direction, reduction.north
        field = field_over(self.grid, given.inclination, given.declination, north, given.survey_date)
        if field is None:
            return
        magnetisation = given_direction(
            self.grid, reduction.magnetisation_inclination, reduction.magnetisation_declination, north
        )
        downwards = np.sin(np.radians(field[..., 0]))
        weakest = np.abs(downwards * (np.sin(np.radians(magnetisation.inclination)) if magnetisation else downwards))
        if (low := weakest < 1 / reduction.max_gain).any():
            where = "" if low.all() else " in part of the grid"
            journal.warn(f"The inclination is so low{where} that features striking along the declination stay subdued.")
        filters.reduce_to_pole(self.spectrum, field, magnetisation, reduction.max_gain)
        self.is_reduced = True

    def named_filters(self, names: Iterable[str], scales: FilterScales = NO_SCALES) -> LazyBands:
        """Any of `defaults.FILTERS`, and `total_field`."""
        spectrum = self.spectrum
        vertical = cache(partial(filters.vertical_derivative, spectrum))
        horizontal = cache(partial(filters.total_horizontal_gradient, spectrum))

        def needed(*wanted: str) -> list[float]:
            values = scales.values()
            if missing := [name for name in wanted if values[name] is None]:
                raise InputError(f"The chosen filters need {' and '.join(missing)}.")
            return [values[name] for name in wanted]

        known: LazyBands = {
            "total_field": partial(filters.field, spectrum),
            "reduced_to_pole": partial(filters.field, spectrum),
            "vertical_derivative": vertical,
            "total_horizontal_gradient": horizontal,
            "analytic_signal": lambda: filters.analytic_signal(vertical(), horizontal()),
            "tilt": lambda: filters.tilt(vertical(), horizontal()),
            "high_pass": lambda: filters.high_pass(spectrum, *needed("LONGEST_WAVELENGTH")),
            "low_pass": lambda: filters.low_pass(spectrum, *needed("SHORTEST_WAVELENGTH")),
            "band_pass": lambda: filters.band_pass(spectrum, *needed("SHORTEST_WAVELENGTH", "LONGEST_WAVELENGTH")),
            "decorrugated": lambda: filters.decorrugate(spectrum, *needed("LINE_AZIMUTH", "LINE_SPACING")),
        }
        chosen = {name: known[name] for name in names}
        if "reduced_to_pole" in chosen and not self.is_reduced:
            raise InputError("Reduction to the pole needs INCLINATION and DECLINATION, or SURVEY_DATE.")
        return chosen

    def continuations(self, heights: Iterable[float]) -> LazyBands:
        return {f"up_{height:g}m": partial(filters.upward_continuation, self.spectrum, height) for height in heights}

    def derivatives(self, azimuths: Iterable[float]) -> LazyBands:
        derivative = partial(filters.directional_derivative, self.spectrum)
        return {f"derivative_{azimuth:g}": partial(derivative, azimuth) for azimuth in azimuths}

    def write(self, output: rasters.Target, bands: Mapping[str, Callable[[], np.ndarray]], prefix: str = "") -> None:
        """The bands' names start with `prefix`."""
        with rasters.create(output, self.grid, [Band(prefix + name) for name in bands]) as write:
            for index, compute in enumerate(journal.counted(bands.values())):
                write(self.grid.whole, compute()[None], index)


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
