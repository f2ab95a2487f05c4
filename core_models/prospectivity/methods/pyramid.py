"""Weighted means and deviations of a grid, over windows that double in size from level to level."""

from collections.abc import Iterator

import numpy as np

# The cells of a 3 x 3 window, row by row.
TAPS = np.argwhere(np.ones((3, 3))) - 1


def reach(level: int) -> int:
    """How many cells a level sees on each side. Its weights are near a Gaussian of 0.7, 1.6, 3.2, 6.5... cells."""
    return int(2**level - 1)


def widest_level(window: int) -> int:
    """The highest level that fits in a window of this many cells."""
    return (window + 1).bit_length() - 2


def trim(values: np.ndarray, rim: int) -> np.ndarray:
    return values[..., rim : values.shape[-2] - rim, rim : values.shape[-1] - rim]


def _smooth(values: np.ndarray, step: int) -> np.ndarray:
    """A 1-2-1 filter with its taps `step` apart, without the rim that it cannot reach. Not normalised."""
    values = values[..., :-step, :] + values[..., step:, :]
    values = values[..., :-step, :] + values[..., step:, :]
    values = values[..., :-step] + values[..., step:]
    return values[..., :-step] + values[..., step:]


def weighted_sums(values: np.ndarray, top: int) -> Iterator[np.ndarray]:
    """For each level up to `top`, without a rim as wide as its reach. NaN counts as zero."""
    yield (values := np.where(np.isnan(values), np.float32(0), values))
    for level in range(top):
        yield (values := _smooth(values, 2**level))


def weighted_counts(channel: np.ndarray, top: int) -> list[np.ndarray]:
    """What to divide the sums by, so that gaps and edges do not dilute a mean."""
    return [np.where(count > 0, count, np.nan) for count in weighted_sums((~np.isnan(channel)).astype(np.float32), top)]


def deviation(mean_square: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(mean_square - mean * mean, 0))
