"""Any number of filters of one magnetic grid, from one transform."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...engine.quantities import parse_numbers
from ...geo import crs as systems
from ...geo import rasters
from ...geo.band import Band
from ...specs import defaults
from ...specs.layer import Source
from .. import filters as apply
from ..field_directions import field_over, given_direction
from ..magnetic_grid import open_spectrum


def run(
    input: Source,
    output: str,
    band: int = 1,
    filters: Sequence[str] = (),
    heights: str = "",
    azimuths: str = "",
    inclination: float | None = None,
    declination: float | None = None,
    survey_date: str = "",
    north: str = defaults.NORTHS[0],
    magnetisation_inclination: float | None = None,
    magnetisation_declination: float | None = None,
    max_gain: float = defaults.MAX_GAIN,
    shortest_wavelength: float | None = None,
    longest_wavelength: float | None = None,
    line_azimuth: float | None = None,
    line_spacing: float | None = None,
    padding: float = defaults.PADDING_PERCENT,
    prefix: str = "",
) -> None:
    """Given a field direction, every filter is of the field reduced to the pole. Band names start with `prefix`."""
    raster = rasters.Raster(input).keep_band(band)
    systems.share(raster)
    spectrum, grid = open_spectrum(raster, padding)
    field = field_over(grid, inclination, declination, north, survey_date)
    if field is not None:
        magnetisation = given_direction(grid, magnetisation_inclination, magnetisation_declination, north)
        downwards = np.sin(np.radians(field[..., 0]))
        low = np.abs(downwards * (np.sin(np.radians(magnetisation[0])) if magnetisation else downwards)) < 1 / max_gain
        if low.any():
            where = "" if low.all() else " in part of the grid"
            journal.warn(f"The inclination is so low{where} that features striking along the declination stay subdued.")
        apply.reduce_to_pole(spectrum, field, magnetisation, max_gain)
    elif "reduced_to_pole" in filters:
        raise InputError("Reduction to the pole needs INCLINATION and DECLINATION, or SURVEY_DATE.")

    vertical = cache(partial(apply.vertical_derivative, spectrum))
    horizontal = cache(partial(apply.total_horizontal_gradient, spectrum))
    shortest, longest = ("SHORTEST_WAVELENGTH", shortest_wavelength), ("LONGEST_WAVELENGTH", longest_wavelength)
    recipes: dict[str, Callable[[], np.ndarray]] = {
        "total_field": lambda: apply.field(spectrum),
        "reduced_to_pole": lambda: apply.field(spectrum),
        "vertical_derivative": vertical,
        "total_horizontal_gradient": horizontal,
        "analytic_signal": lambda: apply.analytic_signal(vertical(), horizontal()),
        "tilt": lambda: apply.tilt(vertical(), horizontal()),
        "high_pass": lambda: apply.high_pass(spectrum, _needed(*longest)),
        "low_pass": lambda: apply.low_pass(spectrum, _needed(*shortest)),
        "band_pass": lambda: apply.band_pass(spectrum, _needed(*shortest), _needed(*longest)),
        "decorrugated": lambda: apply.decorrugate(
            spectrum, _needed("LINE_AZIMUTH", line_azimuth), _needed("LINE_SPACING", line_spacing)
        ),
    }
    chosen = {}
    for name in filters or (() if heights or azimuths else defaults.DEFAULT_FILTERS):
        require_choice("A filter", name, recipes)
        chosen[name] = recipes[name]
    for height in parse_numbers("HEIGHTS", heights) if heights else ():
        chosen[f"up_{height:g}m"] = partial(apply.upward_continuation, spectrum, height)
    for azimuth in parse_numbers("AZIMUTHS", azimuths) if azimuths else ():
        chosen[f"derivative_{azimuth:g}"] = partial(apply.directional_derivative, spectrum, azimuth)
    with rasters.create(output, grid, [Band(prefix + name) for name in chosen]) as write:
        for index, recipe in enumerate(journal.counted(chosen.values())):
            write(grid.whole, recipe()[None], index)


def _needed(name: str, value: float | None) -> float:
    if value is None:
        raise InputError(f"The chosen filters need {name}.")
    return value
