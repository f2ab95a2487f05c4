"""Whether labels cover all of their minerals, or only a few grains of each."""

import numpy as np

from ..learning.legend import Legend
from .photograph import UNLABELLED

MOST_PIXELS = 500_000
# Colours are alike if they share this many upper bits of each band.
BITS = 5
WHITE_CODE = 255
# White may be a mineral's paint, so it is the sheet only if it hides this share of the other minerals.
SURELY_BLANK = 0.85


def blank_sheet(pixels: np.ndarray, places: np.ndarray, legend: Legend) -> np.ndarray:
    """Where nothing was drawn on a sheet that started black, white or as code 0."""
    commonest = int(np.bincount(places[::3, ::3].ravel() + 1, minlength=2)[1:].argmax())
    entry = legend.entries[commonest]
    is_white = entry.code == WHITE_CODE or (bool(entry.paint) and min(entry.rgb) > 240)
    if is_white and missed_share(pixels, places, places == commonest) > SURELY_BLANK:
        return places == commonest
    return places == (legend.codes.index(0) if 0 in legend.codes else len(legend))


def missed_share(pixels: np.ndarray, places: np.ndarray, blank: np.ndarray) -> float:
    """Of the pixels that have the colour of a typical painted one, the share that is blank. NaN with no paint."""
    step = 1 + int((places.size / MOST_PIXELS) ** 0.5)
    usable = places[::step, ::step] != UNLABELLED
    blank = blank[::step, ::step][usable]
    if blank.all():
        return np.nan
    colours = (1 << BITS * np.arange(3)) @ (pixels[:, ::step, ::step][:, usable] >> 8 - BITS)
    return float(np.median((np.bincount(colours, blank) / np.bincount(colours).clip(1))[colours[~blank]]))
