"""Made-up photographs of polished sections, with exact labels."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

# Colours as a camera might record them, and shares of the grains, in the order of the paper's codes.
COLOURS = np.array([(52, 52, 49), (178, 158, 104), (204, 194, 166), (158, 158, 157), (106, 108, 104)])
SHARES = (0.3, 0.12, 0.23, 0.15, 0.2)
GRAIN_AREA = 2500  # pixels
DEMO_SHAPE = (384, 512)


def simulate_section(shape: tuple[int, int], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(3, row, column) pixels and each pixel's code. Exposure and white balance differ from call to call."""

    def rough(scale: float) -> np.ndarray:
        field = ndimage.gaussian_filter(rng.standard_normal(shape), scale)
        return field / field.std()

    seeds = rng.random((max(shape[0] * shape[1] // GRAIN_AREA, 12), 2)) * shape
    places = np.stack([axis + 4 * rough(12) for axis in np.indices(shape)], axis=-1)
    minerals = np.r_[np.arange(len(SHARES)), rng.choice(len(SHARES), len(seeds) - len(SHARES), p=SHARES)]
    codes = minerals[KDTree(seeds).query(places)[1]]
    codes[rough(2.5) > 2.6] = 0
    relief = 1 - 0.25 * (ndimage.maximum_filter(codes, 2) != ndimage.minimum_filter(codes, 2))
    radius = sum((axis / side - 0.5) ** 2 for axis, side in zip(np.indices(shape), shape, strict=True))
    light = rng.uniform(0.8, 1.15) * rng.uniform(0.95, 1.05, (3, 1, 1)) * (1 - 0.3 * radius)
    pixels = np.moveaxis(COLOURS[codes], -1, 0) * relief * light * (1 + 0.01 * rough(1.5))
    pixels = ndimage.gaussian_filter(pixels, (0, 0.6, 0.6)) + rng.normal(0, 1.5, pixels.shape)
    return pixels.clip(0, 255).astype(np.uint8), codes.astype(np.uint8)
