"""What the air does to a spectrum: bands that it has spoilt, and absorptions that were never corrected."""

import numpy as np

WATER_VAPOUR = ((1340, 1450), (1790, 1970))
# Shares of the reflectance just before the window. The wettest minerals keep a fifth, and none is this jagged.
COLLAPSED, OVERSHOT, JAGGED = 0.1, 1.6, 0.08
SHOULDER = 80.0
# A poor correction also spoils the flanks, and the carbon dioxide band at 2010 nm.
FLANKS = (25, 50)
# Two narrow bands of water vapour, each between its shoulders. No mineral or plant absorbs deeply in both.
SUNLIGHT_DIPS = (((860, 890), (925, 960), (1000, 1050)), ((1020, 1070), (1115, 1150), (1225, 1255)))
LEAST_DIP = 0.25


def looks_like_radiance(centres: np.ndarray, values: np.ndarray) -> bool:
    """Whether most of these (spectrum, band) readings are of sunlight that has come through the air."""
    deep = np.ones(len(values), bool)
    for windows in SUNLIGHT_DIPS:
        parts = [values[:, (centres >= start) & (centres <= end)] for start, end in windows]
        if not all(part.size for part in parts):
            return False
        before, inside, after = (part.mean(axis=1) for part in parts)
        deep &= (inside > 0) & (inside < (1 - LEAST_DIP) * np.sqrt(before.clip(0) * after.clip(0)))
    return bool(deep.mean() > 0.8)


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
        values[np.ix_(spoilt, (centres > start - FLANKS[0]) & (centres < end + FLANKS[1]))] = np.nan
    return values
