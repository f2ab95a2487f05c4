"""Small input files with known contents."""

import warnings

import geopandas
import numpy as np
import rasterio
import shapely
from affine import Affine

from gossan.core_models.engine import api
from gossan.core_models.specs.catalogue import ALGORITHMS
from tests.analytic import NORTH, UTM, WEST, planted_layers


def north_up(cell=100.0, west=WEST, north=NORTH):
    return Affine(cell, 0, west, 0, -cell, north)


def write_raster(path, values, transform=None, crs=UTM, names=None, nodata=None, dtype="float32"):
    values = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    count, height, width = values.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform or north_up(), dtype, nodata) as file:
        file.write(values.astype(dtype))
        if names:
            file.descriptions = names
    return str(path)


def write_shapes(path, shapes, crs=UTM, layer=None, **columns):
    shapes = shapely.points(shapes) if np.ndim(shapes) == 2 else shapes
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        geopandas.GeoDataFrame(columns, geometry=list(shapes), crs=crs).to_file(path, layer=layer)
    return str(path)


def read(path):
    with rasterio.open(path) as file:
        return file.read()


def describe(path):
    with rasterio.open(path) as file:
        return file


def band_names(path):
    with rasterio.open(path) as file:
        return list(file.descriptions)


def centres(transform, shape):
    """East and north of every cell."""
    rows, columns = np.indices(shape) + 0.5
    return transform @ (columns, rows)


def centres_of(path):
    with rasterio.open(path) as file:
        return centres(file.transform, file.shape)


def sample(path, places):
    with rasterio.open(path) as file:
        return np.array(list(file.sample(places)))


def cell_places(cells):
    return np.column_stack(north_up() @ (np.asarray(cells)[:, 1] + 0.5, np.asarray(cells)[:, 0] + 0.5))


def district(folder, count=14, shape=(90, 120), seed=0, planted=True):
    """A stack in which only Cu marks the deposits, a layer of them, and their cells."""
    layers, cells = planted_layers(count, shape, seed, planted)
    stack = write_raster(folder / "stack.tif", layers, names=["Zn", "Cu", "mag"])
    names = [f"D{number}" for number in range(count)]
    return stack, write_shapes(folder / "deposits.gpkg", cell_places(cells), name=names), cells


def short_of_memory(work, is_too_large):
    """`work` as it would behave on a GPU that has no room for some inputs."""
    import torch

    def limited(first, *others):
        if is_too_large(first):
            raise torch.OutOfMemoryError("CUDA out of memory")
        return work(first, *others)

    return limited


def run(algorithm, *given, **options):
    """Run an algorithm. Values without a name are for its required parameters, in order."""
    required = [name.lower() for name, own in ALGORITHMS[algorithm].parameters.items() if own.required]
    return api.run(algorithm, **dict(zip(required[: len(given)], given, strict=True)), **options)
