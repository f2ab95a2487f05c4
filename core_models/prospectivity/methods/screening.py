"""Distrusting a map of many units unless the deposits really prefer some of them.

Deposits lie in camps, so any map at all has a few units that hold most of them. The test is therefore against the same
pattern of deposits, moved to other places.
"""

import numpy as np
from scipy.special import rel_entr

from ..lattice import Lattice
from .scorer import Channels

SHIFTS, SIGNIFICANCE = 200, 0.05


def usable_channels(channels: Channels, ground: np.ndarray, deposits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(member, channel) for members with these (member, deposit) weights."""
    owners = channels.encoder.channel_bands
    usable, maps = np.ones((len(weights), len(owners)), bool), np.flatnonzero(np.bincount(owners) > 1)
    if not len(maps):
        return usable
    lattice = Lattice.over(ground)
    places = lattice.shifted(deposits, SHIFTS)
    codes = channels.raw_values(np.vstack([deposits, lattice.cells]))
    for band in maps:
        units = np.unique(codes[:, band], return_inverse=True)[1]
        at_deposits, on_ground = np.split(units, [len(deposits)])
        areas, patterns = np.bincount(units) / len(units), np.vstack([at_deposits, on_ground[places]])
        for member, row in enumerate(weights):
            preference = np.array([rel_entr(np.bincount(own, row, len(areas)), areas).sum() for own in patterns])
            usable[member, owners == band] = np.mean(preference >= preference[0]) <= SIGNIFICANCE
    # A member must have something to learn from.
    return usable | ~usable.any(axis=1, keepdims=True)
