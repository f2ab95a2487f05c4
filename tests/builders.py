"""Small input files with known contents."""

import warnings

import geopandas
import numpy as np
import rasterio
import shapely
from affine import Affine
from scipy import ndimage

UTM = "EPSG:32633"
WEST, NORTH = 495_000.0, 5_010_000.0  # near the zone's central meridian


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


def scatter(count, seed=0, size=(6_000, 4_000)):
    return np.random.default_rng(seed).uniform((0, -size[1]), (size[0], 0), (count, 2)) + np.array([WEST, NORTH])


def slope(east, north):
    """Rises twice as fast to the north as to the east."""
    return 50 + (east - WEST) / 1000 + 2 * (north - NORTH) / 1000


def direction(inclination, declination):
    down, east = np.radians(inclination), np.radians(declination)
    return np.array([np.cos(down) * np.sin(east), np.cos(down) * np.cos(east), np.sin(down)])


def dipoles(east, north, field=(90, 0), magnetisation=None, height=0.0):
    """The total-field anomaly, in nT, of two buried dipoles placed off centre."""
    total, along, moment = 0, direction(*field), direction(*(magnetisation or field))
    for x, y, depth, strength in ((6_000, -7_000, 600, 5e10), (10_500, -5_000, 450, 1.5e10)):
        offset = np.stack([east - WEST - x, north - NORTH - y, np.full(np.shape(east), -depth - height)], axis=-1)
        distance = np.linalg.norm(offset, axis=-1)
        total += strength * (3 * (offset @ moment) * (offset @ along) / distance**2 - moment @ along) / distance**3
    return total


def district(folder, count=14, shape=(90, 120), seed=0, planted=True):
    """A stack in which only Cu marks the deposits, a layer of them, and their cells."""
    rng = np.random.default_rng(seed)
    layers = ndimage.gaussian_filter(rng.normal(size=(3, *shape)), (0, 2, 2))
    layers /= layers.std()
    cells = rng.integers(4, np.array(shape) - 4, (count, 2))
    for row, column in cells if planted else ():
        rows, columns = np.indices(shape)
        layers[1] += 6 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 8)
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
