"""Fields whose values are known exactly. It needs only numpy, so that the tests inside QGIS can use it too."""

import numpy as np

UTM = "EPSG:32633"
WEST, NORTH = 495_000.0, 5_010_000.0  # near the zone's central meridian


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


def _blurred(values):
    """Along the last axis, by a Gaussian of two cells."""
    weights = np.exp(-(np.arange(-8, 9) ** 2) / 8)
    padded = np.pad(values, [(0, 0), (0, 0), (8, 8)], "symmetric")
    return np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis=-1) @ weights


def planted_layers(count=14, shape=(90, 120), seed=0, planted=True):
    """Three layers of smooth noise, and the cells at which the second has peaks."""
    rng = np.random.default_rng(seed)
    layers = _blurred(_blurred(rng.normal(size=(3, *shape)).mT).mT)
    layers /= layers.std()
    cells = rng.integers(4, np.array(shape) - 4, (count, 2))
    for row, column in cells if planted else ():
        rows, columns = np.indices(shape)
        layers[1] += 6 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 8)
    return layers, cells
