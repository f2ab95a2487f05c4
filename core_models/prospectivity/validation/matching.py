"""Ranking a deposit only among ground that is like it in what ought to earn nothing.

Deposits lie near other deposits, and where people have sampled most. A map that only shows those two things ranks them
high among all the ground, and no better than chance among ground that is as near and as densely sampled.
"""

import numpy as np

from .skill import percentiles

# Distances in one class differ by up to this much in their logarithm.
DISTANCE_CLASS = 0.2
# The share of the ground that is sampled more thinly than each class. Deposits crowd into the densest classes.
SAMPLING_CLASSES = np.array([0.15, 0.3, 0.45, 0.6, 0.72, 0.82, 0.9, 0.95, 0.975, 0.99, 0.996, 0.999])


def strata_of(distances: np.ndarray, sampling: np.ndarray | None, merged: int = 1) -> np.ndarray:
    """A number for each cell, from its distance in cells to a known deposit and its percentile of sampling density.

    For a small sample of the ground, so many classes of each are `merged`.
    """
    strata = (np.log(np.maximum(distances, 1)) / DISTANCE_CLASS).astype(int) // merged * (len(SAMPLING_CLASSES) + 1)
    return strata if sampling is None else strata + np.searchsorted(SAMPLING_CLASSES, sampling) // merged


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
