"""Ranking a deposit only among ground that is like it in what ought to earn nothing.

Deposits lie near other deposits, and where people have sampled most. A map that only shows those two things ranks them
high among all the ground, and no better than chance among ground that is as near and as densely sampled.
"""

import numpy as np
from scipy import ndimage

from .skill import percentiles

# Distances in one class differ by up to this much in their logarithm.
DISTANCE_CLASS = 0.2
# The density of deposits is a Gaussian mean over this share of the area's side, on so many cells to a side.
DENSITY_WIDTH, DENSITY_CELLS = 1 / 8, 128
# The quantiles at which a line may bend. Deposits crowd into the densest ground, so the fit must be right there.
BENDS, BEND_CELLS = (0.5, 0.85, 0.97), 20_000
# The share of the ground whose unearned score is below each class's.
UNEARNED_CLASSES = np.array([0.15, 0.3, 0.45, 0.6, 0.72, 0.82, 0.9, 0.95, 0.975, 0.99, 0.996, 0.999])


def deposit_density(known: np.ndarray, cells: np.ndarray, side: float) -> np.ndarray:
    """A measure at each cell of how many of the `known` deposits lie in the same part of an area of this side."""
    step = side / DENSITY_CELLS
    counts = np.zeros((cells.max(axis=0) / step).astype(int) + 1)
    np.add.at(counts, tuple((known / step).astype(int).T), 1)
    density = ndimage.gaussian_filter(counts, DENSITY_CELLS * DENSITY_WIDTH, mode="constant")
    return np.sqrt(density / density.max())[*(cells / step).astype(int).T]


def predictable_part(scores: np.ndarray, measures: np.ndarray, is_ground: np.ndarray) -> np.ndarray:
    """What (cell, measure) values tell of the scores, by a bent line for each that is fitted over the ground."""
    bends = np.quantile(measures[is_ground][:: 1 + len(measures) // BEND_CELLS], BENDS, axis=0)
    terms = np.column_stack([np.ones(len(measures)), measures, *(np.maximum(measures - bend, 0) for bend in bends)])
    ground = terms[is_ground]
    return terms @ np.linalg.lstsq(ground.T @ ground, ground.T @ scores[is_ground])[0]


def strata_of(distances: np.ndarray, unearned: np.ndarray | None = None, merged: int = 1) -> np.ndarray:
    """A number for each cell, from its distance in cells to a known deposit and the score that it has not earned.

    For a small sample of the ground, so many classes of each are `merged`.
    """
    strata = (np.log(np.maximum(distances, 1)) / DISTANCE_CLASS).astype(int) // merged * (len(UNEARNED_CLASSES) + 1)
    if unearned is None:
        return strata
    return strata + np.searchsorted(np.quantile(unearned, UNEARNED_CLASSES), unearned) // merged


def matched_percentiles(scores: np.ndarray, strata: np.ndarray, is_ground: np.ndarray) -> np.ndarray:
    """For each cell, the share of the ground in its stratum that scores lower. It is a half if there is none."""
    levels, ordinals = np.unique(scores, return_inverse=True)
    keys = strata * len(levels) + ordinals
    counts = np.bincount(strata[is_ground], minlength=strata.max() + 1)
    below = percentiles(keys, keys[is_ground]) * counts.sum() - (np.cumsum(counts) - counts)[strata]
    return np.divide(below, counts[strata], out=np.full(len(keys), 0.5), where=counts[strata] > 0)


def chance_variance(shifted_ranks: np.ndarray) -> float:
    """That of a mean rank, from (shift, test) ranks of the deposits moved elsewhere. NaN marks those not tested."""
    sums = np.nansum(shifted_ranks - 0.5, axis=1)
    return float((sums**2).sum() / max(np.count_nonzero(~np.isnan(shifted_ranks)), 1) / shifted_ranks.shape[1])
