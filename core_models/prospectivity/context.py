"""Each channel's mean and variability around a cell, at doubling scales."""

import numpy as np

from ..tiling import threaded

WINDOWS = (7, 15, 31, 63, 127)
# A window much wider than this share of the area's side tells only where a cell is.
WIDEST_SHARE = 0.65
TAPS = np.argwhere(np.ones((3, 3))) - 1


def usual_window(cells: int) -> int:
    return max((window for window in WINDOWS if window <= WIDEST_SHARE * cells**0.5), default=WINDOWS[0])


def depth_for(window: int) -> int:
    """How many doublings fit in a window of this many cells."""
    return (window + 1).bit_length() - 2


def _smooth(values: np.ndarray, step: int) -> np.ndarray:
    """A 1-2-1 filter with its taps `step` apart, without the rim that it cannot reach. Not normalised."""
    values = values[..., :-step, :] + values[..., step:, :]
    values = values[..., :-step, :] + values[..., step:, :]
    values = values[..., :-step] + values[..., step:]
    return values[..., :-step] + values[..., step:]


def _trim(values: np.ndarray, rim: int) -> np.ndarray:
    return values[..., rim : values.shape[-2] - rim, rim : values.shape[-1] - rim]


class Context:
    """The surroundings of every cell in a block whose rim is `2**depth - 1` cells.

    Level n averages the cells with values within `2**n - 1` of the centre, so gaps and edges do not dilute it.
    `summaries` is (channel, summary, row, column): the means of levels 0 to `depth`, then the standard
    deviations from level 1. `means[n]` keeps a rim of `2**n`, for a 3 x 3 window with its taps that far apart.
    """

    def __init__(self, block: np.ndarray, depth: int) -> None:
        self.depth = depth
        halo = 2**depth - 1
        height, width = _trim(block[0], halo).shape
        self.summaries = np.empty((len(block), 2 * depth + 1, height, width), np.float32)
        self.means = [np.empty((len(block), height + 2 * 2**n, width + 2 * 2**n), np.float32) for n in range(depth)]
        counts = [(~np.isnan(block[0])).astype(np.float32)]
        for level in range(depth):
            counts.append(_smooth(counts[-1], 2**level))
        counts = [np.where(count > 0, count, np.nan) for count in counts]

        def summarise(channel: int) -> None:
            values = np.where(np.isnan(block[channel]), 0, block[channel])
            sums = np.array([values, values * values])
            for level, count in enumerate(counts):
                rim = halo + 1 - 2**level
                mean, square = _trim(sums, rim) / _trim(count, rim)
                self.summaries[channel, level] = mean
                if level:
                    self.summaries[channel, depth + level] = np.sqrt(np.maximum(square - mean * mean, 0))
                if level < depth:
                    self.means[level][channel] = _trim(sums[0], rim - 2**level) / _trim(count, rim - 2**level)
                    sums = _smooth(sums, 2**level)

        list(threaded(summarise, range(len(block))))

    def describe(self, cells: np.ndarray) -> np.ndarray:
        """(n, channel, value): the summaries, then each level's window."""
        parts = [self.summaries[:, :, *cells.T]]
        for level, means in enumerate(self.means):
            taps = cells + (TAPS[:, None] + 1) * 2**level
            parts.append(means[:, taps[..., 0], taps[..., 1]])
        return np.concatenate(parts, axis=1).transpose(2, 0, 1)


def summaries_of(samples: np.ndarray, depth: int) -> np.ndarray:
    """(feature, n) from described cells."""
    return np.ascontiguousarray(samples[:, :, : 2 * depth + 1].reshape(len(samples), -1).T)


def summary_levels(channels: int, depth: int) -> np.ndarray:
    """The level of each feature that `summaries_of` gives."""
    return np.tile(np.r_[: depth + 1, 1 : depth + 1], channels)


def windows_of(samples: np.ndarray, depth: int) -> np.ndarray:
    """(n, level, channel, 3, 3) from described cells."""
    windows = samples[:, :, 2 * depth + 1 :].reshape(*samples.shape[:2], depth, 3, 3)
    return np.ascontiguousarray(windows.transpose(0, 2, 1, 3, 4))
