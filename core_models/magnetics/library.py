"""Magnetic filters and grids for Python. `gossan.magnetics` describes what they share."""

import os
from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np
import pandas as pd
import xarray as xr
from rasterio.enums import Resampling

from ..engine.errors import InputError
from ..engine.isolation import isolated
from ..geo.alignment import Aligned
from ..geo.canvas import Canvas
from ..geo.labelled import (
    LayerLike,
    crs_text,
    extent_of,
    layer_of,
    on_coordinates_of,
    optional_layer,
    to_array,
    to_dataset,
)
from ..geo.points import Points
from ..geo.rasters import Raster, save
from ..specs import defaults
from ..specs.magnetics import FieldGrid, FilterScales, GridFlightLines, ImportGrid, Reduction
from ..specs.shared import FieldDirection
from ..specs.values import checked
from .filling import fill_gaps
from .line_gridding import grid_readings
from .magnetic_grid import NO_SCALES, LazyBands, MagneticGrid
from .source_depths import radial_spectrum
from .vendor_grids import copy_grid

PADDING = defaults.PADDING_PERCENT


@isolated
def upward_continuation(grid: LayerLike, height: float, *, padding: float = PADDING) -> xr.DataArray:
    """The field as it would be measured `height` metres higher, on the grid's (y, x) and in its units.

    The spectrum is multiplied by exp(-k height), so shallow sources fade first.

    Blakely (1995), Potential Theory in Gravity and Magnetic Applications, chapter 12.
    """
    heights = [_one_number("height", height)]
    return _filtered(grid, padding, lambda magnetic: magnetic.continuations(heights))


@isolated
def reduce_to_pole(
    grid: LayerLike,
    inclination: float | None = None,
    declination: float | None = None,
    *,
    survey_date: str = "",
    north: str = defaults.NORTHS[0],
    magnetisation_inclination: float | None = None,
    magnetisation_declination: float | None = None,
    max_gain: float = defaults.MAX_GAIN,
    padding: float = PADDING,
) -> xr.DataArray:
    """The anomalies as they would be at the magnetic pole, over their sources, on the grid's (y, x) and in its units.

    Angles are degrees. Inclinations are positive downwards, and declinations are clockwise from true north, or from the
    map's if `north` is "grid". Without them, the field comes from the IGRF on `survey_date`, such as "1998-06-30".
    The magnetisation is along the field unless its own direction is given.

    The spectrum is divided by Θ(field) Θ(magnetisation). For inclination I and declination D,
    Θ = sin I + i cos I cos(D - θ), where θ is the azimuth of the wavenumber. Near the magnetic equator the gain is held
    below `max_gain`, so features that strike along the declination are restored only in part.

    Baranov and Naudy (1964), Numerical calculation of the formula of reduction to the magnetic pole, Geophysics 29,
    67-79. Blakely (1995), Potential Theory in Gravity and Magnetic Applications, chapter 12.
    """
    reduction = Reduction(
        field_direction=FieldDirection(inclination=inclination, declination=declination, survey_date=survey_date),
        north=north,
        magnetisation_inclination=magnetisation_inclination,
        magnetisation_declination=magnetisation_declination,
        max_gain=max_gain,
    )

    def reduced(magnetic: MagneticGrid) -> LazyBands:
        magnetic.reduce_to_pole(reduction)
        return magnetic.named_filters(["reduced_to_pole"])

    return _filtered(grid, padding, reduced)


@isolated
def directional_derivative(grid: LayerLike, azimuth: float, *, padding: float = PADDING) -> xr.DataArray:
    """The change per metre towards `azimuth`, in degrees clockwise from the map's north, on the grid's (y, x).

    The spectrum is multiplied by i (k_east sin azimuth + k_north cos azimuth).

    Blakely (1995), Potential Theory in Gravity and Magnetic Applications, chapter 12.
    """
    azimuths = [_one_number("azimuth", azimuth)]
    return _filtered(grid, padding, lambda magnetic: magnetic.derivatives(azimuths))


@isolated
def vertical_derivative(grid: LayerLike, *, padding: float = PADDING) -> xr.DataArray:
    """The change per metre downwards, which is positive over a source, on the grid's (y, x).

    The spectrum is multiplied by k.

    Blakely (1995), Potential Theory in Gravity and Magnetic Applications, chapter 12.
    """
    return _named_filter(grid, padding, "vertical_derivative")


@isolated
def total_horizontal_gradient(grid: LayerLike, *, padding: float = PADDING) -> xr.DataArray:
    """The steepest horizontal change per metre, √((∂T/∂x)² + (∂T/∂y)²), on the grid's (y, x).

    On a field that is reduced to the pole, its ridges follow steep contacts.

    Blakely and Simpson (1986), Approximating edges of source bodies from magnetic or gravity anomalies, Geophysics 51,
    1494-1498.
    """
    return _named_filter(grid, padding, "total_horizontal_gradient")


@isolated
def analytic_signal(grid: LayerLike, *, padding: float = PADDING) -> xr.DataArray:
    """The total gradient per metre, √((∂T/∂x)² + (∂T/∂y)² + (∂T/∂z)²), on the grid's (y, x).

    It depends little on the direction of magnetisation, so it helps where that is remanent or nearly horizontal.

    Roest, Verhoef and Pilkington (1992), Magnetic interpretation using the 3-D analytic signal, Geophysics 57, 116-125.
    """
    return _named_filter(grid, padding, "analytic_signal")


@isolated
def tilt_angle(grid: LayerLike, *, padding: float = PADDING) -> xr.DataArray:
    """arctan(vertical derivative / total horizontal gradient), in degrees from -90 to 90, on the grid's (y, x).

    On a field that is reduced to the pole, it is positive over a source and near zero over its edge, however weak.

    Miller and Singh (1994), Potential field tilt: a new concept for location of potential field sources, Journal of
    Applied Geophysics 32, 213-217.
    """
    return _named_filter(grid, padding, "tilt")


@isolated
def low_pass(grid: LayerLike, shortest_wavelength: float, *, padding: float = PADDING) -> xr.DataArray:
    """The wavelengths above `shortest_wavelength` metres, on the grid's (y, x) and in its units.

    The spectrum is multiplied by the Gaussian exp(-(k / k₀)² / 2), where k₀ is 2π over the wavelength.
    """
    return _named_filter(grid, padding, "low_pass", FilterScales(shortest_wavelength=shortest_wavelength))


@isolated
def high_pass(grid: LayerLike, longest_wavelength: float, *, padding: float = PADDING) -> xr.DataArray:
    """The wavelengths below `longest_wavelength` metres, on the grid's (y, x) and in its units.

    The spectrum is multiplied by 1 - exp(-(k / k₀)² / 2), where k₀ is 2π over the wavelength.
    """
    return _named_filter(grid, padding, "high_pass", FilterScales(longest_wavelength=longest_wavelength))


@isolated
def band_pass(
    grid: LayerLike, shortest_wavelength: float, longest_wavelength: float, *, padding: float = PADDING
) -> xr.DataArray:
    """The wavelengths between two lengths in metres, on the grid's (y, x) and in its units.

    The spectrum is multiplied by the responses of both `low_pass` and `high_pass`.
    """
    scales = FilterScales(shortest_wavelength=shortest_wavelength, longest_wavelength=longest_wavelength)
    return _named_filter(grid, padding, "band_pass", scales)


@isolated
def decorrugate(grid: LayerLike, line_azimuth: float, line_spacing: float, *, padding: float = PADDING) -> xr.DataArray:
    """The field without the stripes that poorly levelled flight lines leave, on the grid's (y, x) and in its units.

    `line_azimuth` is in degrees clockwise from the map's north, and `line_spacing` in metres. The spectrum is
    multiplied by 1 - L H. L is a Gaussian low pass at 30 spacings along the lines, and H = q⁶ / (1 + q⁶) is a high pass
    across them, with q = 4 spacings over the wavelength. Real features that run along the lines are weakened too.

    The principle is that of Minty (1991), Simple micro-levelling for aeromagnetic data, Exploration Geophysics 22,
    591-592.
    """
    scales = FilterScales(line_azimuth=line_azimuth, line_spacing=line_spacing)
    return _named_filter(grid, padding, "decorrugated", scales)


@isolated
def power_spectrum(grid: LayerLike, *, padding: float = PADDING) -> pd.DataFrame:
    """The grid's power, averaged over directions, with a row for each ring of wavenumbers up to the Nyquist.

    The columns are `cycles_per_km`, `wavelength_m`, `ln_power` and `depth_m`. Power is in the grid's units squared,
    times m². That of sources at depth z below the sensor is proportional to exp(-2 k z), so the depth is
    -(d ln_power / dk) / 2, averaged here over five rings.

    Spector and Grant (1970), Statistical models for interpreting aeromagnetic data, Geophysics 35, 293-302.
    """
    return pd.DataFrame(radial_spectrum(_opened(grid, padding).spectrum)._asdict())


@isolated
def grid_flight_lines(
    readings: LayerLike,
    field: str,
    cell_size: float | None = None,
    *,
    line_field: str = "",
    extent: Sequence[float] | None = None,
    template: LayerLike | None = None,
    max_distance: float | None = None,
) -> xr.DataArray:
    """Grid levelled readings that are dense along lines and sparse across them.

    `readings` is a GeoDataFrame of points, or the path of a point layer, and `field` is the column to grid.
    `line_field`, the column of line numbers, lets the variogram be tested by hiding whole lines. `cell_size` is in
    metres, and by default about a quarter of the line spacing. The grid covers the readings, or `extent` (west, south,
    east, north, in their CRS), or has the cells of the grid `template`.

    The result is float32 (y, x) in the field's units, with NaN further than `max_distance` metres from a reading, or by
    default three line spacings outside the survey. Its attribute `line_spacing` is in metres.

    Each cell is an ordinary kriging estimate, Σ λᵢ zᵢ with Σ λᵢ = 1, from 28 averages of readings on several lines.
    The variogram's range is up to four times longer along the local strike than across it.
    """
    canvas = Canvas()
    spacing = grid_readings(
        Points(layer_of(readings, "readings"), field, line_field),
        canvas,
        field,
        line_field,
        cell_size=cell_size,
        extent=extent_of(extent),
        template=optional_layer(template, "template"),
        max_distance=checked("MAX_DISTANCE", max_distance, GridFlightLines.parameters["MAX_DISTANCE"]),
    )
    return to_array(canvas, template).assign_attrs(line_spacing=spacing)


@isolated
def read_grid(
    path: str | os.PathLike[str], *, crs: object = None, zmap_extent: str = defaults.ZMAP_EXTENTS[0]
) -> xr.DataArray:
    """Read a Geosoft GRD, or any grid that GDAL reads, without resampling it.

    The result is float32 (y, x) in the file's units, with NaN for its dummies. A file of several bands gives
    (band, y, x), with their names as the coordinate `band`. `crs`, such as "EPSG:28350" or 28350, comes before the
    file's own. `zmap_extent` says whether a ZMAP header gives the extent of the "nodes" or of the "cells".
    """
    canvas, extent = Canvas(), checked("ZMAP_EXTENT", zmap_extent, ImportGrid.parameters["ZMAP_EXTENT"])
    copy_grid(os.fspath(path), canvas, crs_text(crs), extent)
    return to_array(canvas) if len(canvas.bands) == 1 else to_dataset(canvas).to_dataarray("band")


def _one_number(name: str, value: object) -> float:
    if not isinstance(value, Real) or not np.isfinite(number := float(value)):
        raise InputError(f"The {name} must be one number, not {value!r}.")
    return number


def _opened(grid: LayerLike, padding: float) -> MagneticGrid:
    layer = layer_of(grid, "grid")
    if len(bands := Raster(layer).require_values().bands) > 1:
        raise InputError(
            f"The grid has {len(bands)} bands, and a filter takes one. Select it first, as in "
            f"grid.sel(band=...) or dataset['{bands[0].name}']."
        )
    return MagneticGrid(layer, padding=checked("PADDING", padding, FieldGrid.parameters["PADDING"]))


def _named_filter(grid: LayerLike, padding: float, name: str, scales: FilterScales = NO_SCALES) -> xr.DataArray:
    return _filtered(grid, padding, lambda magnetic: magnetic.named_filters([name], scales))


def _filtered(grid: LayerLike, padding: float, choose: Callable[[MagneticGrid], LazyBands]) -> xr.DataArray:
    magnetic, canvas = _opened(grid, padding), Canvas()
    magnetic.write(canvas, choose(magnetic))
    if magnetic.grid != magnetic.raster.grid:
        canvas = _projected_back(canvas, magnetic.raster)
    if isinstance(grid, xr.DataArray | xr.Dataset):
        return on_coordinates_of(grid, canvas.values[0], canvas.bands[0].name)
    return to_array(canvas)


def _projected_back(filtered: Canvas, original: Raster) -> Canvas:
    """A wide grid in degrees is filtered in a projection. Gaps are filled first, so that the return loses no cell."""
    filtered.values[0] = fill_gaps(filtered.values[0])
    projected, grid, canvas = Raster(layer_of(to_array(filtered), "grid")), original.grid, Canvas()
    values = Aligned(projected, grid, Resampling.cubic).read(grid.whole)
    save(canvas, grid, filtered.bands, np.where(np.isnan(original.read(grid.whole)), np.nan, values))
    return canvas
