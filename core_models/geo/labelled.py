"""Between the engine's layers and the library's: xarray objects with rioxarray's CRS, and GeoDataFrames."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass

import geopandas
import numpy as np
import pandas as pd
import rioxarray  # noqa: F401  (it gives xarray objects their `rio`)
import xarray as xr
from affine import Affine
from rasterio.io import MemoryFile

from ..engine.errors import InputError
from ..specs.layer import Layer, Source
from .band import Band
from .canvas import Canvas
from .grid import Grid
from .vectors import MemoryFeatures

type Gridded = xr.DataArray | xr.Dataset
type LayerLike = Gridded | geopandas.GeoDataFrame | str | os.PathLike[str]

DIMENSIONS = (("y", "x"), ("northing", "easting"), ("latitude", "longitude"), ("lat", "lon"))
# Coordinates that were stored as 32-bit floats are this uneven.
UNEVEN_CELLS = 0.02


@dataclass
class MemoryRaster(Layer):
    """GDAL forgets the raster when nothing holds its file."""

    file: MemoryFile | None = None


def layer_of(data: LayerLike, name: str) -> Source:
    """A copy of the data as a layer, or a path as it is. `name` is what messages call it."""
    if isinstance(data, geopandas.GeoDataFrame):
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


def _transform(data: Gridded, name: str) -> Affine:
    """From the coordinates, since the transform that rioxarray keeps goes stale when a grid is sliced."""
    edges = []
    for dimension in _dimensions(data, name):
        centres = data[dimension].to_numpy().astype(float)
        step = (centres[-1] - centres[0]) / max(len(centres) - 1, 1)
        if not step or np.abs(np.diff(centres) - step).max() > UNEVEN_CELLS * abs(step):
            raise InputError(f"'{name}' needs two or more evenly spaced values of {dimension}.")
        edges.append((step, centres[0] - step / 2))
    (down, top), (across, left) = edges
    return Affine(across, 0, left, 0, down, top)


def _bands(data: Gridded, name: str) -> dict[str, xr.DataArray]:
    """Each as (y, x). There is a band for each variable, and for each step of a third dimension."""
    plane = _dimensions(data, name)
    arrays = data.data_vars.values() if isinstance(data, xr.Dataset) else [data]
    bands = {}
    for array in (array for array in arrays if set(plane) <= set(array.dims)):
        array = array.squeeze([own for own in array.dims if own not in plane and array.sizes[own] == 1])
        others, described = [own for own in array.dims if own not in plane], array.attrs.get("long_name")
        if len(others) > 1:
            raise InputError(f"'{name}' has the dimensions {array.dims}. Choose a step of all but one of {others}.")
        if not others:
            bands[str(array.name or (described if isinstance(described, str) else name))] = array.transpose(*plane)
            continue
        steps = array[others[0]].to_numpy()
        is_described = isinstance(described, tuple | list) and len(described) == len(steps) and steps.dtype.kind in "iu"
        names = [step if isinstance(step, str) else f"band_{step}" for step in steps]
        names = list(described or ()) if is_described else names
        bands |= dict(zip(map(str, names), array.transpose(others[0], *plane), strict=True))
    if not bands:
        raise InputError(f"'{name}' has no variable with the dimensions {plane}.")
    return bands


def _raster_of(data: Gridded, name: str) -> MemoryRaster:
    bands, file = _bands(data, name), MemoryFile(ext=".tif")
    height, width = next(iter(bands.values())).shape
    layout = {"width": width, "height": height, "count": len(bands), "dtype": "float32", "interleave": "band"}
    with file.open("GTiff", **layout, crs=data.rio.crs, transform=_transform(data, name), nodata=np.nan) as dataset:
        for index, (own, band) in enumerate(bands.items(), 1):
            stored = band.to_numpy()
            values = stored * band.attrs.get("scale_factor", 1) + band.attrs.get("add_offset", 0)
            dataset.write(np.where(stored == band.rio.nodata, np.nan, values).astype(np.float32), index)
            dataset.set_band_description(index, own)
            if kind := band.attrs.get("kind"):
                listed = {key: np.asarray(band.attrs.get(key, [])).tolist() for key in ("labels", "codes")}
                tags = {f"GOSSAN_{key.upper()}": json.dumps(items) for key, items in listed.items()}
                dataset.update_tags(index, GOSSAN_KIND=kind, GOSSAN_FIT=band.attrs.get("fit", ""), **tags)
    return MemoryRaster(file.name, name, file=file)


def to_dataset(canvas: Canvas) -> xr.Dataset:
    """A variable for each band. One of category codes names them in its attributes `codes` and `labels`."""
    variables = {
        band.name: (("y", "x"), values, _attributes(band))
        for band, values in zip(canvas.bands, canvas.values, strict=True)
    }
    dataset = xr.Dataset(variables, _coordinates(canvas.grid))
    if canvas.grid.crs:
        dataset.rio.write_crs(canvas.grid.crs, inplace=True)
    return dataset.rio.write_transform(canvas.grid.transform, inplace=True)


def to_array(canvas: Canvas) -> xr.DataArray:
    """The canvas's only band."""
    (array,) = to_dataset(canvas).data_vars.values()
    return array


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
