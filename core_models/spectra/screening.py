"""Dropping the bands that the air has spoilt."""

import numpy as np

from .variation import WATER_VAPOUR

# Against the ground on either side. The wettest minerals keep a fifth, and none is this jagged.
COLLAPSED, OVERSHOT, JAGGED = 0.1, 1.6, 0.08
SHOULDER = 80.0
# A poor correction also spoils the flanks, and the carbon dioxide band at 2010 nm.
SKIRTS = (25, 50)


def without_water_vapour(centres: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Sunlight hardly reaches the ground in two windows, and files often keep the noise that is left there."""
    for start, end in WATER_VAPOUR:
        window = np.flatnonzero((centres > start) & (centres < end))
        beside = (centres > start - SHOULDER) & (centres <= start)
        if len(window) < 3 or not beside.any():
            continue
        inside = values[:, window]
        level = np.fmax.reduce(values[:, beside], axis=1)
        lowest, highest = np.fmin.reduce(inside, axis=1), np.fmax.reduce(inside, axis=1)
        jagged = np.nan_to_num(np.abs(np.diff(inside, 2))).mean(axis=1)
        spoilt = (lowest < COLLAPSED * level) | (highest > OVERSHOT * level) | (jagged > JAGGED * level)
        values[np.ix_(spoilt, (centres > start - SKIRTS[0]) & (centres < end + SKIRTS[1]))] = np.nan
    return values
