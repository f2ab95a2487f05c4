"""Each channel's mean and variability around a cell, at doubling scales."""

from collections.abc import Iterator

import numpy as np

from ..geo.tiling import threaded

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


def _pyramid(values: np.ndarray, depth: int) -> Iterator[np.ndarray]:
    """Weighted sums at each level. That of level n lacks a rim of `2**n - 1`."""
    yield values
    for level in range(depth):
        yield (values := _smooth(values, 2**level))


def _counts(block: np.ndarray, depth: int) -> list[np.ndarray]:
    return [np.where(count > 0, count, np.nan) for count in _pyramid((~np.isnan(block[0])).astype(np.float32), depth)]


def _sums(channel: np.ndarray, depth: int) -> Iterator[np.ndarray]:
    """Of the values and of their squares."""
    values = np.where(np.isnan(channel), 0, channel)
    return _pyramid(np.array([values, values * values]), depth)


def _summarise(sums: np.ndarray, count: np.ndarray, level: int, out: np.ndarray) -> None:
    mean = np.divide(sums[0], count, out=out[level])
    if level:
        np.sqrt(np.maximum(sums[1] / count - mean * mean, 0), out=out[len(out) // 2 + level])


class Context:
    """The surroundings of every cell in a block whose rim is `2**depth - 1` cells.

    Level n averages the cells with values within `2**n - 1` of the centre, so gaps and edges do not dilute it.
    `summaries` is (channel, summary, row, column): the means of levels 0 to `depth`, then the standard
    deviations from level 1. `means[n]` keeps a rim of `2**n`, for a 3 x 3 window with its taps that far apart.
    """

    def __init__(self, block: np.ndarray, depth: int) -> None:
        height, width = _trim(block[0], 2**depth - 1).shape
        self.summaries = np.empty((len(block), 2 * depth + 1, height, width), np.float32)
        self.means = [np.empty((len(block), height + 2 * 2**n, width + 2 * 2**n), np.float32) for n in range(depth)]
        counts = _counts(block, depth)

        def fill(channel: int) -> None:
            for level, (sums, count) in enumerate(zip(_sums(block[channel], depth), counts, strict=True)):
                rim = 2**depth - 2**level
                _summarise(_trim(sums, rim), _trim(count, rim), level, self.summaries[channel])
                if level < depth:
                    np.divide(_trim(sums[0], rim - 2**level), _trim(count, rim - 2**level), self.means[level][channel])

        list(threaded(fill, range(len(block))))


def describe(block: np.ndarray, cells: np.ndarray, depth: int) -> np.ndarray:
    """(n, channel, value): what `Context` holds for only these cells. The summaries, then each level's window."""
    counts, values = _counts(block, depth), np.empty((len(block), 11 * depth + 1, len(cells)), np.float32)

    def fill(channel: int) -> None:
        summaries, windows = np.split(values[channel], [2 * depth + 1])
        for level, (sums, count) in enumerate(zip(_sums(block[channel], depth), counts, strict=True)):
            places = cells + 2**depth - 2**level
            _summarise(sums[:, *places.T], count[*places.T], level, summaries)
            if level < depth:
                rows, columns = np.moveaxis(places + TAPS[:, None] * 2**level, 2, 0)
                windows[9 * level : 9 * level + 9] = sums[0, rows, columns] / count[rows, columns]

    list(threaded(fill, range(len(block))))
    return values.transpose(2, 0, 1)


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
