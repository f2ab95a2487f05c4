"""Between the engine's spectra and the Python library's: xarray objects with a `wavelength`, and DataFrames."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ..engine.errors import InputError
from ..formats.envi import BandList
from ..formats.naming import distinct
from ..geo.band import Band
from ..geo.canvas import Canvas
from ..geo.labelled import DIMENSIONS, layer_of, to_dataset
from ..specs import defaults
from ..specs.spectra import Calibration
from .bands import LEAST_BANDS, Bands
from .cubes import AS_STATED, Cube
from .library import Library
from .reading import holds_point_spectra, read_spectra
from .spectrum_columns import OWN, names_and_attributes
from .spectrum_tables import wavelength_headings

type Spectra = xr.DataArray | pd.DataFrame | str | os.PathLike[str]

NAME = "spectra"


@dataclass
class Points:
    """Point spectra. `frame` has all that came with them but the reflectance, for their results to join."""

    library: Library
    frame: xr.Dataset | pd.DataFrame
    dimensions: tuple[str, ...] = ()
    shape: tuple[int, ...] = ()

    def with_results(self, columns: Mapping[str, np.ndarray]) -> xr.Dataset | pd.DataFrame:
        """What came with the spectra under a result's name gets a _2."""
        frame = self.frame
        carried = list(frame.columns if isinstance(frame, pd.DataFrame) else frame.coords)
        free = distinct([*columns, *map(str, carried)])[len(columns) :]
        renamed = {name: other for name, other in zip(carried, free, strict=True) if name in columns}
        if isinstance(frame, pd.DataFrame):
            return frame.rename(columns=renamed).assign(**columns)
        return frame.rename(renamed).assign(
            {name: (self.dimensions, values.reshape(self.shape)) for name, values in columns.items()}
        )


def opened(spectra: Spectra, calibration: Calibration = AS_STATED, encoding: str = defaults.ENCODING) -> Points | Cube:
    if isinstance(spectra, str | os.PathLike) and not holds_point_spectra(Path(spectra)):
        return Cube(spectra, calibration)
    if calibration.wavelengths:
        raise InputError("WAVELENGTHS is only for a cube in a file. These spectra have their own.")
    if isinstance(spectra, str | os.PathLike):
        if calibration.scale:
            raise InputError(
                "SCALE is only for cubes and arrays. A file of spectra has its scale told from its values."
            )
        library = read_spectra(Path(spectra), encoding)
        return Points(library, _beside(library_array(library)), ("spectrum",), (len(library),))
    if isinstance(spectra, pd.DataFrame):
        return _table_points(spectra, calibration.scale)
    if not isinstance(spectra, xr.DataArray):
        raise InputError(f"Spectra must be a DataArray, a DataFrame or a path, not a {type(spectra).__name__}.")
    listed = listed_bands(spectra)
    if not _plane(spectra):
        return _array_points(spectra, listed, calibration.scale)
    # Bands are numbered, since two detectors may share a wavelength.
    numbered = spectra.assign_coords(wavelength=np.arange(len(listed.centres))).copy(deep=False)
    numbered.attrs.pop("long_name", None)
    return Cube(layer_of(numbered, NAME), calibration, listed=listed)


def listed_bands(spectra: xr.DataArray) -> BandList:
    if "wavelength" not in spectra.indexes or spectra["wavelength"].dtype.kind not in "fiu":
        raise InputError(
            f"Spectra need the dimension wavelength, with its values in nanometres. These have {spectra.dims}."
        )
    centres = spectra["wavelength"].to_numpy().astype(float)
    if len(centres) < LEAST_BANDS or not (centres > 0).all():
        raise InputError(f"Spectra need at least {LEAST_BANDS} wavelengths, and each must be a number above zero.")
    widths = np.broadcast_to(spectra["fwhm"], centres.shape).astype(float) if "fwhm" in spectra.coords else None
    return BandList(centres, widths, np.ones(len(centres), bool))


def _plane(spectra: xr.DataArray) -> tuple[str, ...]:
    """A cube's two dimensions on the ground, and nothing for point spectra."""
    return next((pair for pair in DIMENSIONS if set(pair) <= set(spectra.dims)), ())


def _beside(spectra: xr.DataArray) -> xr.Dataset:
    return spectra.coords.to_dataset().drop_dims("wavelength").copy(deep=True)


def texts_of(values: object) -> list[str]:
    return ["" if pd.isna(value) else str(value).strip() for value in np.ravel(np.asarray(values, object))]


def _library(bands: Bands, readings: np.ndarray, columns: dict[str, list[str]], scale: float | None) -> Library:
    if not len(readings):
        raise InputError("There are no spectra: the selection is empty.")
    minerals, specimens, attributes = names_and_attributes(columns, [""] * len(readings))
    return Library.of(bands, readings, minerals, specimens, scale, attributes)


def _array_points(spectra: xr.DataArray, listed: BandList, scale: float | None) -> Points:
    spectra, frame = spectra.transpose(..., "wavelength"), _beside(spectra)
    one_band = spectra.isel(wavelength=0, drop=True)
    columns = {str(name): texts_of(own.variable.set_dims(one_band.sizes)) for name, own in frame.coords.items()}
    readings = spectra.to_numpy().reshape(-1, len(listed.centres))
    library = _library(Bands.at(listed.centres, listed.widths), readings, columns, scale)
    return Points(library, frame, tuple(map(str, one_band.dims)), one_band.shape)


def _table_points(table: pd.DataFrame, scale: float | None) -> Points:
    axis = wavelength_headings(NAME, [str(heading).strip() for heading in table.columns])
    if axis is None:
        raise InputError("The table needs a spectrum in each row, under headings such as 2150.5 or '2150.5 nm'.")
    places, centres = axis
    try:
        readings = table.iloc[:, places].to_numpy(float, na_value=np.nan)
    except ValueError as error:
        raise InputError(f"The table has text among its readings: {error}.") from error
    frame = table.drop(columns=table.columns[places])
    columns = {str(heading): texts_of(column) for heading, column in frame.items()}
    if table.index.name is not None:
        columns.setdefault(str(table.index.name), texts_of(table.index))
    return Points(_library(Bands.at(centres), readings, columns, scale), frame)


def _band_coordinates(bands: Bands) -> dict[str, tuple[str, np.ndarray, dict[str, str]]]:
    values = {"wavelength": bands.centres, "fwhm": bands.widths}
    return {name: ("wavelength", own, {"units": "nm"}) for name, own in values.items()}


def library_array(library: Library) -> xr.DataArray:
    taken = ("reflectance", "spectrum", "wavelength", "fwhm", *OWN)
    headings = distinct([*taken, *library.attributes])[len(taken) :]
    columns = dict(
        zip((*OWN, *headings), (library.minerals, library.specimens, *library.attributes.values()), strict=True)
    )
    beside = {name: ("spectrum", np.array(texts)) for name, texts in columns.items()}
    return xr.DataArray(
        library.values, _band_coordinates(library.bands) | beside, ("spectrum", "wavelength"), "reflectance"
    )


def cube_array(cube: Cube) -> xr.DataArray:
    cube.keep(np.unique(cube.bands.centres, return_index=True)[1])
    ground = Canvas()
    ground.open(cube.grid, [Band("ground")])
    coordinates = dict(to_dataset(ground).coords) | _band_coordinates(cube.bands)
    values = np.empty((len(cube.bands), *cube.shape), np.float32)
    for tile in cube.blocks():
        values[:, *tile.slices] = cube.read(tile)
    return xr.DataArray(values, coordinates, ("wavelength", "y", "x"), "reflectance")


def maps_of(spectra: Spectra, *canvases: Canvas) -> xr.Dataset:
    """The maps of an array take its very coordinates, since xarray aligns only those that are exactly equal."""
    maps = xr.merge([to_dataset(canvas) for canvas in canvases], compat="override", join="exact")
    if not isinstance(spectra, xr.DataArray):
        return maps
    down, across = (spectra[dimension].to_numpy() for dimension in _plane(spectra))
    return maps.assign_coords(y=down, x=across)


def calibration_of(wavelengths: str | os.PathLike[str] | None, scale: float | None) -> Calibration:
    return Calibration(wavelengths=os.fspath(wavelengths) if wavelengths else None, scale=scale)


def range_text(limits: str | tuple[float, float]) -> str:
    return limits if isinstance(limits, str) else "-".join(map(str, limits))
