"""Faults, contacts and other shapes as distance and density grids."""

import numpy as np
from scipy import signal
from scipy.spatial import KDTree

from ..runtime import THREADS


class Structures:
    """Short segments from `starts` to `ends`, in metres. Points are segments of no length."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray) -> None:
        self.starts, self.ends = starts, ends
        lengths = np.hypot(*(ends - starts).T)
        self.amounts = lengths / 1000 if lengths.any() else np.ones(len(starts))
        self.middles = (self.starts + self.ends) / 2
        self.tree = KDTree(self.middles, balanced_tree=False, compact_nodes=False)

    def distance(self, places: np.ndarray) -> np.ndarray:
        """Metres to the nearest shape."""
        nearest = self.tree.query(places, range(1, min(3, len(self.middles)) + 1), workers=THREADS)[1]
        offsets, spans = places[:, None] - self.starts[nearest], (self.ends - self.starts)[nearest]
        along = ((offsets * spans).sum(axis=2) / np.maximum((spans**2).sum(axis=2), 1e-30)).clip(0, 1)
        return np.linalg.norm(offsets - along[..., None] * spans, axis=2).min(axis=1)


def density(amounts: np.ndarray, cell: float, radius: float) -> np.ndarray:
    """Amount per square kilometre within `radius`, from the amount in each cell. The rim of that radius is cut off."""
    reach = int(radius / cell)
    disc = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) * cell <= radius
    totals = signal.fftconvolve(amounts, disc.astype(float), mode="valid")
    return np.where(totals > 1e-9, totals, 0) / (disc.sum() * (cell / 1000) ** 2)
