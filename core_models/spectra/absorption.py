"""Where an absorption is deepest, and how deep."""

import numpy as np

FIT_RADIUS = 12.0


def position_and_depth(centres: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (n, band) reflectance on ascending bands: the lowest point under the continuum, between bands.

    The continuum is the upper convex hull. Both are NaN if a band has no value.
    """
    whole = values.min(axis=1) > 0
    values = np.where(whole[:, None], values, 1)
    order, hull = np.arange(len(centres)), values.copy()
    for first in range(len(centres) - 2):
        gradients = (values[:, first + 1 :] - values[:, first, None]) / (centres[first + 1 :] - centres[first])
        steepest = np.maximum.accumulate(gradients[:, ::-1], axis=1)[:, ::-1]
        np.maximum(
            hull[:, first + 1 :],
            values[:, first, None] + steepest * (centres[first + 1 :] - centres[first]),
            out=hull[:, first + 1 :],
        )
    ratios = values / hull
    deepest = ratios.argmin(axis=1).clip(1, len(centres) - 2)
    position, depth = np.empty((2, len(values)))
    for band in np.unique(deepest):
        offsets, here = centres - centres[band], deepest == band
        near = (np.abs(offsets) <= FIT_RADIUS) | (np.abs(order - band) <= 1)
        constant, slope, bend = np.linalg.pinv(np.vander(offsets[near], 3, increasing=True)) @ ratios[here][:, near].T
        shift = (-slope / (2 * bend.clip(1e-12))).clip(offsets[band - 1], offsets[band + 1])
        position[here], depth[here] = centres[band] + shift, 1 - (constant + slope * shift + bend * shift**2)
    return np.where(whole, position, np.nan), np.where(whole, depth.clip(0), np.nan)
