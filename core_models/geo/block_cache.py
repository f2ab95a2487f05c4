"""Sizing GDAL's cache, so that a raster stored in rows is decoded once although it is read in tiles."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
import psutil
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.io import DatasetReader

from ..engine.isolation import isolation
from .tiling import Tile

LEAST_BYTES = 2**27
MOST_SHARE = 0.25

_needs: WeakKeyDictionary[DatasetReader, int] = WeakKeyDictionary()


@isolation.setting
def _small_cache() -> Iterator[None]:
    """GDAL would otherwise take 5% of the memory."""
    earlier = get_gdal_config("GDAL_CACHEMAX")
    set_gdal_config("GDAL_CACHEMAX", LEAST_BYTES)
    try:
        yield
    finally:
        set_gdal_config("GDAL_CACHEMAX", earlier)


def make_room(dataset: DatasetReader, tile: Tile) -> None:
    """For the tile's rows of every such raster that is open. A VRT does not say how its sources are stored."""
    rows, columns = dataset.block_shapes[0]
    if tile.width < dataset.width and (columns >= dataset.width or dataset.driver == "VRT"):
        row_bytes = dataset.width * sum(np.dtype(kind).itemsize for kind in dataset.dtypes)
        _needs[dataset] = max(_needs.get(dataset, 0), row_bytes * min(tile.height + 2 * rows, dataset.height))
    wanted = LEAST_BYTES + sum(_needs.values())
    set_gdal_config("GDAL_CACHEMAX", min(wanted, int(MOST_SHARE * psutil.virtual_memory().total)))
