"""Jenks's natural breaks, found exactly on a histogram, and the base map that they give."""

import numpy as np
from scipy import ndimage

from ..engine.errors import InputError
from ..learning.legend import Entry, Legend
from ..specs.fringes import GreyBreaks

BINS = 256
BASE_MAP_LEGEND = Legend([Entry(0, "background", "#ffffff"), Entry(1, "fringe", "#000000")])


def base_map_codes(grey: np.ndarray, breaks: GreyBreaks) -> np.ndarray:
    """1 on the darkest classes of grey after a 3 x 3 majority filter, 0 elsewhere, and -1 where the image is blank."""
    if breaks.kept >= breaks.classes:
        raise InputError(f"KEPT must be from 1 to {breaks.classes - 1}, one fewer than CLASSES.")
    grey = -grey if breaks.fringes == "bright" else grey
    present = np.isfinite(grey)
    dark = grey < natural_breaks(grey[present], breaks.classes)[breaks.kept - 1]
    return np.where(present, ndimage.uniform_filter(dark.astype(np.float32), 3) > 0.5, -1)


def natural_breaks(values: np.ndarray, classes: int) -> np.ndarray:
    """The upper limit of each class but the last, such that the squared deviations within classes are least."""
    counts, edges = np.histogram(values, BINS)
    sums = np.histogram(values, edges, weights=values.astype(float))[0]
    number, total = (np.r_[0, running.cumsum()] for running in (counts, sums))
    sizes = number - number[:, None]
    # The squares of the values add up to the same in every partition, so only the classes' means matter.
    gains = np.where(
        sizes > 0, (total - total[:, None]) ** 2 / sizes.clip(1), np.where(np.tri(BINS + 1, k=-1), -np.inf, 0)
    )
    best, starts = gains[0], []
    for _ in range(classes - 1):
        starts.append((best[:, None] + gains).argmax(axis=0))
        best = (best[:, None] + gains).max(axis=0)
    cuts = [BINS]
    for start in reversed(starts):
        cuts.append(start[cuts[-1]])
    return edges[cuts[:0:-1]]
