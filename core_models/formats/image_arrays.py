"""Between the library's images, which are arrays or paths, and the engine's pictures."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import geopandas
import numpy as np
import xarray as xr
from rasterio.enums import ColorInterp

from ..engine import journal
from ..engine.errors import InputError
from ..geo import labelled, rasters
from ..geo.band import Band
from ..geo.canvas import Canvas
from ..geo.grid import Grid
from ..specs.layer import LEGEND_TAG, as_layer
from .pairing import Batch, Item
from .pictures import UNPLACED, MemoryPicture
from .pixel_size import PIXEL_TAG

type PathLike = str | os.PathLike[str]
type Image = np.ndarray | xr.DataArray | PathLike
type Several = Iterable[Image | geopandas.GeoDataFrame] | PathLike

COLOURS = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]
CHANNELS = {
    1: [ColorInterp.gray],
    2: [ColorInterp.gray, ColorInterp.alpha],
    3: COLOURS,
    4: [*COLOURS, ColorInterp.alpha],
}
# rioxarray reads a file's tags into attributes, and writes them back.
SCALE_TAGS = (
    PIXEL_TAG,
    *(f"TIFFTAG_{key}" for key in ("IMAGEDESCRIPTION", "XRESOLUTION", "YRESOLUTION", "RESOLUTIONUNIT")),
)


def picture_of(image: Image, name: str) -> Item:
    """A copy of an array as a layer, or a path as it is. `name` is what messages call it.

    Unlike a grid of measurements, it keeps its data type and alpha channel, so that it reads as its file would.
    """
    if isinstance(image, str | os.PathLike):
        return Path(image)
    if not isinstance(image, np.ndarray | xr.DataArray):
        raise InputError(f"'{name}' must be a numpy array, a DataArray or a path, not a {type(image).__name__}.")
    values, file = _channels(image, name), labelled.CollectedFile(ext=".tif")
    transform, crs, nodata, tags = UNPLACED, None, None, {}
    if isinstance(image, xr.DataArray):
        crs, nodata, tags = image.rio.crs, image.rio.nodata, _tags(image, name)
        transform = image.rio.transform(recalc=True) if _has_coordinates(image) else UNPLACED
    count, height, width = values.shape
    with file.open("GTiff", width, height, count, crs, dtype=values.dtype, nodata=nodata) as dataset:
        dataset.colorinterp = CHANNELS[count]
        dataset.update_tags(**tags)
        dataset.write(np.ma.getdata(values))
        if np.ma.is_masked(values):
            dataset.write_mask(~np.ma.getmaskarray(values).all(axis=0))
    return MemoryPicture(file.name, name, file=file, transform=transform)


def batch_of(items: Several, name: str) -> Batch:
    """A folder as it is, or each item of a list as a layer."""
    if isinstance(items, str | os.PathLike):
        return Path(items)
    if isinstance(items, geopandas.GeoDataFrame) or 0 < getattr(items, "ndim", 0) < 3 or _is_colour_image(items):
        raise InputError(f"Give the {name}s as a list, even if there is only one.")
    return [
        as_layer(labelled.layer_of(item, f"{name} {number}"))
        if isinstance(item, geopandas.GeoDataFrame)
        else picture_of(item, f"{name} {number}")
        for number, item in enumerate(items, 1)
    ]


def array_over(
    image: Image | None, grid: Grid, band: Band, values: np.ndarray, tags: Mapping[str, str]
) -> xr.DataArray:
    """Values on the pixels of an image. A DataArray lends its own coordinates, so that the two align exactly."""
    rasters.save(canvas := Canvas(), grid, [band], values[None])
    array = labelled.to_array(canvas).assign_attrs(tags)
    if isinstance(image, xr.DataArray) and _has_coordinates(image):
        return array.assign_coords(y=image.y.to_numpy(), x=image.x.to_numpy())
    return array


def _is_colour_image(items: object) -> bool:
    shape: tuple[int, ...] = getattr(items, "shape", ())
    return len(shape) == 3 and shape[-1] in CHANNELS


def _has_coordinates(image: xr.DataArray) -> bool:
    return {"y", "x"} <= set(image.coords)


def _channels(image: np.ndarray | xr.DataArray, name: str) -> np.ndarray:
    """(channel, row, column), in a type that GDAL has."""
    if isinstance(image, xr.DataArray):
        if not {"y", "x"} <= set(image.dims):
            raise InputError(f"'{name}' needs the dimensions y and x. It has {image.dims}.")
        values = image.transpose(..., "y", "x").to_numpy()
    else:
        values = np.moveaxis(image, -1, 0) if _is_colour_image(image) else image
    values = values[None] if values.ndim == 2 else values
    if values.ndim != 3 or len(values) not in CHANNELS or not values.size or values.dtype.kind not in "buif":
        raise InputError(
            f"'{name}' holds {image.dtype} in the shape {image.shape}. An image holds numbers, as (row, column) or as "
            "(row, column, channel) with up to 4 channels."
        )
    kind = {"bool": "uint8", "float16": "float32"}.get(values.dtype.name, values.dtype.name)
    return values.astype(kind, copy=False)


def _tags(image: xr.DataArray, name: str) -> dict[str, str]:
    """The legend and the pixel size. xarray keeps attributes through resampling, which makes the size wrong."""
    tags = {key: str(image.attrs[key]) for key in (LEGEND_TAG, *SCALE_TAGS) if key in image.attrs}
    if tags.keys() & SCALE_TAGS and _has_coordinates(image):
        recorded, actual = (np.abs(image.rio.resolution(recalc)) for recalc in (False, True))
        if not np.allclose(recorded, actual, atol=0):
            journal.warn(f"'{name}' was resampled or given new coordinates, so its recorded pixel size is not used.")
            return {key: text for key, text in tags.items() if key not in SCALE_TAGS}
    return tags
