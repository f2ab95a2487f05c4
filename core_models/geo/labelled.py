"""Between the engine's layers and the library's: xarray objects with rioxarray's CRS, and GeoDataFrames."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import geopandas
import numpy as np
import pandas as pd
import rioxarray  # noqa: F401  (it gives xarray objects their `rio`)
import xarray as xr
from affine import Affine
from rasterio.io import MemoryFile

from ..engine.errors import InputError
from ..engine.journal import listing
from ..formats.naming import distinct
from ..specs.layer import TRAINING_SITES_TAG, Extent, Layer, Source
from .band import Band
from .canvas import Canvas
from .grid import Grid
from .vectors import MemoryFeatures

type Gridded = xr.DataArray | xr.Dataset
type LayerLike = Gridded | geopandas.GeoDataFrame | geopandas.GeoSeries | str | os.PathLike[str]

DIMENSIONS = (("y", "x"), ("northing", "easting"), ("latitude", "longitude"), ("lat", "lon"))
# Coordinates that were rounded are uneven by up to this share of a cell.
UNEVEN_CELLS = 0.02
COORDINATE_NAMES = ("x", "y", "spatial_ref")


class CollectedFile(MemoryFile):
    """rasterio's own stays in memory until it is closed, even if nothing refers to it."""

    def __del__(self) -> None:
        self.close()


@dataclass
class MemoryRaster(Layer):
    """Its path is valid only while the layer, or a copy of it, is held."""

    file: MemoryFile | None = None


def layer_of(data: LayerLike, name: str) -> Source:
    """A copy of the data as a layer, or a path as it is. `name` is what messages call it."""
    if isinstance(data, geopandas.GeoSeries):
        data = geopandas.GeoDataFrame(geometry=data)
    if isinstance(data, geopandas.GeoDataFrame):
        if data.active_geometry_name is None:
            raise InputError(f"'{name}' has no active geometry column. Choose one with set_geometry.")
        columns = {str(own): _cells(data[own]) for own in data.columns if data[own].dtype.name != "geometry"}
        crs = data.crs.to_wkt() if data.crs else None
        return MemoryFeatures("", name, crs, is_vector=True, shapes=np.array(data.geometry, object), columns=columns)
    if isinstance(data, xr.DataArray | xr.Dataset):
        return _raster_of(data, name)
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"'{name}' must be an xarray object, a GeoDataFrame or a path, not a {type(data).__name__}.")
    return data


def optional_layer(data: LayerLike | None, name: str) -> Source | None:
    return None if data is None else layer_of(data, name)


def extent_of(bounds: Sequence[float] | None) -> Extent | None:
    """From (west, south, east, north), the order of a GeoDataFrame's `total_bounds`."""
    if bounds is None:
        return None
    if len(bounds) != 4 or not (bounds[0] < bounds[2] and bounds[1] < bounds[3]):
        raise InputError(f"The extent must be (west, south, east, north), not {tuple(map(float, bounds))}.")
    return {"bounds": tuple(map(float, bounds))}


def crs_text(crs: object) -> str | None:
    """From an EPSG number, a text, or a CRS of pyproj or rasterio."""
    return None if crs is None else f"EPSG:{crs}" if isinstance(crs, int) else str(crs)


def _cells(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy(copy=True)
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    return column.to_numpy(object, copy=True, na_value=None)


def _dimensions(data: Gridded, name: str) -> tuple[str, str]:
    for pair in DIMENSIONS:
        if set(pair) <= set(data.dims) and set(pair) <= set(data.coords):
            return pair
    raise InputError(f"'{name}' needs the dimensions y and x, with their coordinates. It has {tuple(data.dims)}.")


def _are_same(stored: np.ndarray, exact: np.ndarray) -> bool:
    """Whether coordinates are the evenly spaced ones, but for rounding, which in 32 bits can be half a metre."""
    if stored.shape != exact.shape or len(exact) < 2:
        return False
    rounding = np.spacing(np.abs(stored).max()) if stored.dtype.kind == "f" else 0
    return bool(np.abs(stored - exact).max() <= max(UNEVEN_CELLS * abs(exact[1] - exact[0]), rounding))


def _transform(data: Gridded, name: str) -> Affine:
    """From the coordinates, since the transform that rioxarray keeps goes stale when a grid is sliced."""
    edges = []
    for dimension in _dimensions(data, name):
        centres = data[dimension].to_numpy().astype(float)
        step = (centres[-1] - centres[0]) / (len(centres) - 1) if len(centres) > 1 else 0
        if not step or not _are_same(data[dimension].to_numpy(), centres[0] + step * np.arange(len(centres))):
            raise InputError(f"'{name}' needs two or more evenly spaced values of {dimension}.")
        edges.append((step, centres[0] - step / 2))
    (down, top), (across, left) = edges
    return Affine(across, 0, left, 0, down, top)


def _bands(data: Gridded, name: str) -> list[tuple[str, xr.DataArray]]:
    """Each with its name, as (y, x). There is a band for each variable, and for each step of a third dimension."""
    plane = _dimensions(data, name)
    variables = data.data_vars.values() if isinstance(data, xr.Dataset) else [data]
    arrays, bands = [array for array in variables if set(plane) <= set(array.dims)], []
    if not arrays:
        raise InputError(f"'{name}' has no variable with the dimensions {plane}.")
    for array in arrays:
        array = array.squeeze([own for own in array.dims if own not in plane and array.sizes[own] == 1])
        match [own for own in array.dims if own not in plane]:
            case []:
                bands.append((str(array.name or _described(array) or name), array.transpose(*plane)))
            case [third]:
                prefix = f"{array.name}_" * (len(arrays) > 1)
                steps = array[third].to_numpy().tolist()
                # Bands that merely count from 0 are numbered from 1, as in a file.
                steps = [step + 1 for step in steps] if steps == list(range(len(steps))) else steps
                for step, band in zip(steps, array.transpose(third, *plane), strict=True):
                    own = step if isinstance(step, str) else _described(band, step) or f"band_{step}"
                    bands.append((prefix + own, band))
            case others:
                raise InputError(f"'{name}' has the dimensions {array.dims}. Choose a step of all but one of {others}.")
    return bands


def _described(band: xr.DataArray, number: object = None) -> str:
    """rioxarray lists all of a file's band names, whichever bands are selected afterwards."""
    described, step = band.attrs.get("long_name"), number or (band["band"].item() if "band" in band.coords else None)
    if isinstance(described, tuple | list) and isinstance(step, int) and 1 <= step <= len(described):
        return str(described[step - 1] or "")
    if isinstance(step, str):
        return step
    return described if isinstance(described, str) and number is None else ""


def _crs(data: Gridded, name: str) -> object:
    return data.rio.crs or ("EPSG:4326" if _dimensions(data, name)[0].startswith("lat") else None)


def _values(band: xr.DataArray) -> np.ndarray:
    """Unpacked, with NaN for nodata."""
    stored, packing = band.to_numpy(), (band.attrs.get("scale_factor", 1), band.attrs.get("add_offset", 0))
    values = stored if packing == (1, 0) else stored * np.float64(packing[0]) + packing[1]
    return values if (nodata := band.rio.nodata) is None else np.where(stored == nodata, np.nan, values)


def _raster_of(data: Gridded, name: str) -> MemoryRaster:
    bands, transform = _bands(data, name), _transform(data, name)
    if wrong := [own for own, band in bands if band.dtype.kind not in "biuf"]:
        raise InputError(f"'{name}' must hold numbers, and {listing(wrong)} does not. Give categories as codes.")
    height, width = bands[0][1].shape
    # Long whole numbers keep all their digits, so that codes which 32 bits would merge are refused, as in a file.
    is_long = any(band.dtype.kind in "iu" and band.dtype.itemsize > 2 for _, band in bands)
    layout = {"width": width, "height": height, "count": len(bands), "dtype": "float64" if is_long else "float32"}
    place, file = {"crs": _crs(data, name), "transform": transform}, CollectedFile(ext=".tif")
    with file.open("GTiff", **layout, **place, interleave="band", nodata=np.nan) as dataset, np.errstate(over="ignore"):
        for index, (own, band) in enumerate(bands, 1):
            dataset.write(_values(band).astype(dataset.dtypes[0], copy=False), index)
            dataset.set_band_description(index, own)
            if sites := band.attrs.get(TRAINING_SITES_TAG):
                dataset.update_tags(**{TRAINING_SITES_TAG: sites})
            if (kind := band.attrs.get("kind")) in ("number", "category"):
                listed = {key: np.atleast_1d(band.attrs.get(key, [])).tolist() for key in ("labels", "codes")}
                tags = {f"GOSSAN_{key.upper()}": json.dumps(items) for key, items in listed.items()}
                dataset.update_tags(index, GOSSAN_KIND=kind, GOSSAN_FIT=band.attrs.get("fit", ""), **tags)
    return MemoryRaster(file.name, name, file=file)


def to_dataset(canvas: Canvas, like: object = None) -> xr.Dataset:
    """A variable for each band. One of category codes names them in its attributes `codes` and `labels`.

    xarray aligns only coordinates that are equal to the last bit, so those of `like` are used if it has the same cells.
    """
    names = distinct(band.name + "_values" * (band.name in COORDINATE_NAMES) for band in canvas.bands)
    variables = {
        name: (("y", "x"), values, _attributes(band) | canvas.tags)
        for name, band, values in zip(names, canvas.bands, canvas.values, strict=True)
    }
    coordinates = _coordinates(canvas.grid)
    if isinstance(like, xr.DataArray | xr.Dataset):
        for axis, dimension in zip("yx", _dimensions(like, "like"), strict=True):
            given, exact = like[dimension].to_numpy(), coordinates[axis]
            coordinates[axis] = next((own.copy() for own in (given, given[::-1]) if _are_same(own, exact)), exact)
    dataset = xr.Dataset(variables, coordinates)
    if canvas.grid.crs:
        dataset.rio.write_crs(canvas.grid.crs, inplace=True)
    return dataset.rio.write_transform(canvas.grid.transform, inplace=True)


def to_array(canvas: Canvas, like: object = None) -> xr.DataArray:
    """The canvas's only band."""
    (array,) = to_dataset(canvas, like).data_vars.values()
    return array


def on_coordinates_of(data: Gridded, values: np.ndarray, name: str) -> xr.DataArray:
    """(y, x) values for the cells of a grid of one band, with that grid's own dimensions, coordinates and CRS."""
    plane = _dimensions(data, name)
    if isinstance(data, xr.Dataset):
        data = next(array for array in data.data_vars.values() if set(plane) <= set(array.dims))
    array = xr.DataArray(values, dims=plane, name=name, attrs=_attributes(Band(name)))
    array = array.expand_dims([own for own in data.dims if own not in plane]).transpose(*data.dims)
    array = array.assign_coords(data.coords).copy()
    return array.rio.write_crs(data.rio.crs, data.rio.grid_mapping, inplace=True) if data.rio.crs else array


def _attributes(band: Band) -> dict[str, object]:
    legend = {"codes": list(band.legend), "labels": list(band.labels)} if band.labels else {}
    return {"kind": band.kind or "number", **legend, **({"fit": band.fit} if band.fit else {})}


def _coordinates(grid: Grid) -> dict[str, np.ndarray]:
    if grid.transform.b or grid.transform.d:
        raise InputError("The grid is rotated, so x and y cannot label its cells. Resample it to north-up first.")
    rows, columns = (np.arange(size) + 0.5 for size in grid.shape)
    return {"y": grid.transform.f + grid.transform.e * rows, "x": grid.transform.c + grid.transform.a * columns}


def to_frame(shapes: np.ndarray, columns: Mapping[str, np.ndarray], crs: str | None) -> geopandas.GeoDataFrame:
    return geopandas.GeoDataFrame(dict(columns), geometry=list(shapes), crs=crs)
