"""Where an absorption is deepest, and how deep."""

import numpy as np

from ..engine.errors import InputError
from ..engine.quantities import parse_range
from ..specs import defaults
from ..specs.spectra import Absorption
from .bands import LEAST_BANDS, Bands

# The parabola is fitted to the bands within this many nanometres of the lowest one.
FIT_RADIUS = 12.0
# The bands may fall short of the window by this share of it at either end.
SHORTFALL = 0.2


def bands_in_window(bands: Bands, absorption: Absorption, name: str) -> np.ndarray:
    """The places of the bands that span the absorption, by ascending wavelength."""
    low, high = parse_range("RANGE", absorption.range or absorption.feature, defaults.ABSORPTIONS)
    centres, order = np.unique(bands.centres, return_index=True)
    inside = (centres >= low) & (centres <= high)
    centres, allowed = centres[inside], SHORTFALL * (high - low)
    if len(centres) < LEAST_BANDS or centres[0] > low + allowed or centres[-1] < high - allowed:
        raise InputError(
            f"The absorption needs at least {LEAST_BANDS} bands across {low:g} to {high:g} nm. '{name}' covers "
            f"{bands}, with {len(centres)} there. Choose another FEATURE or RANGE."
        )
    return order[inside]


def position_and_depth(centres: np.ndarray, values: np.ndarray, min_depth: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """For (n, band) reflectance on ascending bands: the lowest point under the continuum, between bands.

    The continuum is the upper convex hull. Both are NaN if a band has no value, and the position is
    NaN where the depth is less than `min_depth`.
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
    depth = np.where(whole, depth.clip(0), np.nan)
    return np.where(depth >= min_depth, position, np.nan), depth
