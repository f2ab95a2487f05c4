"""Faults, contacts and other shapes as distance and density grids."""

import numpy as np
from scipy import signal
from scipy.spatial import KDTree

from ..engine.runtime import THREADS


class Structures:
    """Short segments from `starts` to `ends`, in metres on a plane or in space. Points are segments of no length."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray) -> None:
        self.starts, self.ends = starts, ends
        lengths = np.linalg.norm(ends - starts, axis=1)
        self.amounts = lengths / 1000 if lengths.any() else np.ones(len(starts))
        self.middles = (self.starts + self.ends) / 2
        self.tree = KDTree(self.middles, balanced_tree=False, compact_nodes=False)

    def distance(self, places: np.ndarray) -> np.ndarray:
        """Metres to the nearest shape."""
        nearest = self.tree.query(places, range(1, min(3, len(self.middles)) + 1), workers=THREADS)[1]
        offsets, spans = places[:, None] - self.starts[nearest], (self.ends - self.starts)[nearest]
        along = ((offsets * spans).sum(axis=2) / np.maximum((spans**2).sum(axis=2), 1e-30)).clip(0, 1)
        return np.linalg.norm(offsets - along[..., None] * spans, axis=2).min(axis=1)


def disc(steps: np.ndarray, radius: float) -> np.ndarray:
    """Which cells lie within `radius` of the middle one. `steps` turns (column, row) into metres."""
    reach = int(radius / np.linalg.svd(steps, compute_uv=False).min() + 1e-9)
    rows, columns = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    return np.hypot(*np.tensordot(steps, [columns, rows], 1)) <= radius * (1 + 1e-9)


def mean_within(amounts: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The mean amount in the cells under a window. The rim that the window cannot reach is cut off."""
    totals = signal.fftconvolve(amounts, window.astype(float), mode="valid")
    return np.where(totals > 1e-9, totals, 0) / window.sum()
