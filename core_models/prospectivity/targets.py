"""The best share of the ground, as ranked patches."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..engine.errors import InputError


@dataclass
class Targets:
    """`ranks` numbers each target's cells from 1, best first. The other arrays have an entry a target."""

    ranks: np.ndarray
    threshold: float
    areas: np.ndarray
    peaks: np.ndarray  # (row, column) of the highest score

    def means(self, values: np.ndarray) -> np.ndarray:
        """Each target's mean of a grid, over the cells where it has a value."""
        counted = (self.ranks > 0) & ~np.isnan(values)
        owners, length = self.ranks[counted], len(self.areas) + 1
        with np.errstate(invalid="ignore"):
            return (np.bincount(owners, values[counted], length) / np.bincount(owners, minlength=length))[1:]


def find_targets(
    scores: np.ndarray, percent: float, area_of: Callable[[np.ndarray], np.ndarray], min_area: float = 0
) -> Targets:
    """Patches of the highest-scoring `percent` of the cells that are not NaN, ranked by their peaks.

    `area_of` measures (n, 2) cells.
    """
    if not 0 < percent <= 100:
        raise InputError(f"AREA_PERCENT must be above 0 and at most 100, not {percent:g}.")
    threshold = _threshold(scores[~np.isnan(scores)], percent)
    patches, count = ndimage.label(scores >= threshold, np.ones((3, 3)))
    cells = np.flatnonzero(patches)
    owners, values = patches.flat[cells] - 1, scores.flat[cells]
    sizes = np.bincount(owners, minlength=count)
    peaks = cells[np.lexsort((-values, owners))[np.cumsum(sizes) - sizes]]
    order = np.lexsort((-sizes, -scores.flat[peaks]))
    areas = np.bincount(owners, area_of(np.column_stack(np.unravel_index(cells, scores.shape))), count)
    order = order[areas[order] >= min_area * (1 - 1e-9)]
    ranks = np.zeros(count, patches.dtype)
    ranks[order] = np.arange(1, len(order) + 1)
    patches.flat[cells] = ranks[owners]
    return Targets(patches, threshold, areas[order], np.column_stack(np.unravel_index(peaks[order], scores.shape)))


def _threshold(values: np.ndarray, percent: float) -> float:
    if percent < 100 and values.min() == values.max():
        raise InputError("Every cell has the same score, so no ground is better than the rest.")
    wanted = max(round(len(values) * percent / 100), 1)
    values.partition(len(values) - wanted)
    cut = values[len(values) - wanted]
    # Equal scores go in or out together, whichever comes nearer to the share asked for.
    above = values[values > cut]
    if len(above) and wanted - len(above) < np.count_nonzero(values >= cut) - wanted:
        return float(above.min())
    return float(cut)
