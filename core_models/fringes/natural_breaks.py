"""Jenks's natural breaks, found exactly on a histogram."""

import numpy as np

BINS = 256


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
