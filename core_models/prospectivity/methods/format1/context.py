"""Each channel's mean and variability around a cell, at every level of the pyramid."""

from collections.abc import Iterator

import numpy as np

from ....geo.tiling import threaded
from ..pyramid import TAPS, deviation, reach, trim, weighted_counts, weighted_sums


def _levels(channel: np.ndarray, counts: list[np.ndarray]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each level, with its means and deviations."""
    for level, sums in enumerate(weighted_sums(np.array([channel, channel * channel]), len(counts) - 1)):
        mean, mean_square = sums / counts[level]
        yield level, mean, deviation(mean_square, mean)


class Context:
    """The surroundings of every cell in a block whose rim is the reach of level `depth`.

    `summaries` is (channel, summary, row, column): the means of levels 0 to `depth`, then the standard deviations from
    level 1. `means[n]` keeps a rim of `2**n`, for a 3 x 3 window with its taps that far apart.
    """

    def __init__(self, block: np.ndarray, depth: int) -> None:
        height, width = trim(block[0], reach(depth)).shape
        self.summaries = np.empty((len(block), 2 * depth + 1, height, width), np.float32)
        self.means = [np.empty((len(block), height + 2 * 2**n, width + 2 * 2**n), np.float32) for n in range(depth)]
        counts = weighted_counts(block[0], depth)

        def fill(channel: int) -> None:
            for level, mean, spread in _levels(block[channel], counts):
                rim = reach(depth) - reach(level)
                self.summaries[channel, level] = trim(mean, rim)
                if level:
                    self.summaries[channel, depth + level] = trim(spread, rim)
                if level < depth:
                    self.means[level][channel] = trim(mean, rim - 2**level)

        list(threaded(fill, range(len(block))))

    def at(self, cells: np.ndarray) -> np.ndarray:
        """(n, channel, value): the summaries of each cell, then each level's window."""
        windows = [
            means[:, *np.moveaxis(cells + (TAPS[:, None] + 1) * 2**level, 2, 0)]
            for level, means in enumerate(self.means)
        ]
        return np.concatenate([self.summaries[:, :, *cells.T], *windows], axis=1).transpose(2, 0, 1)
