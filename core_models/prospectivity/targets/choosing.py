"""The best share of the new ground, divided into ranked targets of limited size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ...engine.errors import InputError
from ...specs import defaults
from .growth import grow_targets

# Scores are smoothed over this share of a target's width, so that no target rests on one odd cell.
SMOOTHING = 0.3
# In standard deviations of the score: what it costs a target to reach out by its own width.
STIFFNESS = 3.0
# A target on the flank of higher ground, such as a known camp, counts for this much of one with its own summit.
FLANK_SHARE = 0.4
# Targets are drawn on blocks of cells where they would have more than four times this many.
DETAIL_CELLS = 200
MIN_CELLS, CRUMB_SHARE, MOST_TARGETS = 4, 0.1, 100_000

type AreaOf = Callable[[np.ndarray], np.ndarray]


@dataclass
class Targets:
    """`ranks` numbers each target's cells from 1, with the `new` ones first. Other arrays have an entry a target."""

    ranks: np.ndarray
    new: int
    areas: np.ndarray
    peaks: np.ndarray  # (row, column) of the highest score
    max_area: float

    def reordered(self, order: np.ndarray) -> Targets:
        ranks = np.r_[0, order.argsort() + 1].astype(self.ranks.dtype)[self.ranks]
        return replace(self, ranks=ranks, areas=self.areas[order], peaks=self.peaks[order])

    def means(self, values: np.ndarray) -> np.ndarray:
        """Each target's mean of a grid, over the cells where it has a value."""
        counted = (self.ranks > 0) & ~np.isnan(values)
        owners, length = self.ranks[counted], len(self.areas) + 1
        with np.errstate(invalid="ignore"):
            return (np.bincount(owners, values[counted], length) / np.bincount(owners, minlength=length))[1:]


def usual_cells(ground_cells: int) -> int:
    """How many cells a target has at most, unless the user says."""
    return max(round(ground_cells * defaults.TARGET_PERCENT / 100), MIN_CELLS)


def smoothed(scores: np.ndarray, target_cells: float) -> np.ndarray:
    scored, sigma = ~np.isnan(scores), SMOOTHING * math.sqrt(target_cells)
    totals, counts = (
        ndimage.gaussian_filter(part, sigma, output=float) for part in (np.where(scored, scores, 0), scored * 1.0)
    )
    # Rounding makes a plateau level again.
    return np.divide(totals, counts, out=np.full(scores.shape, np.nan), where=scored).astype(np.float32)


def find_targets(
    scores: np.ndarray,
    is_new: np.ndarray,
    percent: float = defaults.AREA_PERCENT,
    area_of: AreaOf = lambda cells: np.ones(len(cells)),
    min_area: float = 0,
    max_area: float | None = None,
) -> Targets:
    """Targets on the best `percent` of the new cells that are not NaN, then on other cells that score as high.

    `area_of` measures (n, 2) cells.
    """
    scored = ~np.isnan(scores)
    if percent < 100 and np.nanmin(scores) == np.nanmax(scores):
        raise InputError("Every cell has the same score, so no ground is better than the rest.")
    count, cell_area = int(np.count_nonzero(scored)), float(area_of(np.array([scores.shape]) // 2)[0])
    max_area = max_area or max(usual_cells(count) * cell_area, 2 * min_area)
    cells = float(np.clip(max_area / cell_area, 1, usual_cells(count)))
    if count * percent / 100 / cells > MOST_TARGETS:
        raise InputError(f"That would make over {MOST_TARGETS:,} targets. Raise MAX_AREA or lower AREA_PERCENT.")
    side = max(math.isqrt(int(cells / DETAIL_CELLS)), 1)

    counts = _block_sums(scored, side)
    with np.errstate(invalid="ignore"):
        surface = smoothed(_block_sums(np.where(scored, scores, 0), side) / counts, cells / side**2)
    new_blocks = (counts > 0) & (_block_sums(scored & is_new, side) == counts)
    level = threshold(surface[new_blocks if new_blocks.any() else counts > 0], percent)
    # Smoothing must not lift ground that scores nothing at all into a target.
    chosen = (surface >= level) & (_block_sums(scores > np.nanmin(scores), side) + (percent == 100) > 0)
    areas = np.zeros(surface.shape)
    areas[chosen] = counts[chosen] * area_of(np.argwhere(chosen) * side + side // 2)
    heights = (surface - level) / (np.nanstd(surface) or 1)
    smallest = max(min_area, CRUMB_SHARE * cells * cell_area)
    is_summit = heights >= ndimage.maximum_filter(np.nan_to_num(heights, nan=-np.inf), 3)
    grids = heights, areas, np.where(is_summit, 1, FLANK_SHARE)
    ranks, others = (_divide(*grids, chosen & own, smallest, max_area) for own in (new_blocks, ~new_blocks))
    new = int(ranks.max())
    ranks = np.where(others > 0, others + new, ranks).repeat(side, 0).repeat(side, 1)
    return _measured(ranks[: len(scores), : scores.shape[1]] * scored, new, scores, area_of, max_area)


def _block_sums(values: np.ndarray, side: int) -> np.ndarray:
    for axis in (0, 1):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], side), axis, float)
    return values


def _divide(
    heights: np.ndarray, areas: np.ndarray, shares: np.ndarray, free: np.ndarray, least: float, most: float
) -> np.ndarray:
    """The rank of the target that each cell falls to, or 0."""
    if not free.any():
        return np.zeros(free.shape, np.int32)
    owners = np.pad(free.astype(np.int32) - 1, 1, constant_values=-1)
    flat = [np.pad(np.where(free, grid, 0), 1).ravel().astype(float) for grid in (heights, areas, shares)]
    stiffness = STIFFNESS * areas.max() / most
    totals = grow_targets(*flat, owners.ravel(), owners.shape[1], most * (1 + 1e-6), stiffness)
    owners = owners[1:-1, 1:-1].clip(0)
    sizes = np.bincount(owners.ravel(), areas.ravel())[1:]
    order = np.lexsort((-sizes, -totals))
    order = order[sizes[order] >= least * (1 - 1e-6)]
    ranks = np.zeros(len(totals) + 1, np.int32)
    ranks[order + 1] = np.arange(1, len(order) + 1)
    return ranks[owners]


def _measured(ranks: np.ndarray, new: int, scores: np.ndarray, area_of: AreaOf, max_area: float) -> Targets:
    cells = np.argwhere(ranks)
    owners = ranks[*cells.T] - 1
    sizes = np.bincount(owners)
    peaks = cells[np.lexsort((-scores[*cells.T], owners))[np.cumsum(sizes) - sizes]]
    return Targets(ranks, new, np.bincount(owners, area_of(cells)), peaks, max_area)


def threshold(values: np.ndarray, percent: float) -> float:
    """The lowest of the best `percent`. Equal values go in or out together, whichever comes nearer to that share."""
    wanted = max(round(len(values) * percent / 100), 1)
    cut = np.partition(values, len(values) - wanted)[len(values) - wanted]
    above = values[values > cut]
    if len(above) and wanted - len(above) < np.count_nonzero(values >= cut) - wanted:
        return float(above.min())
    return float(cut)
