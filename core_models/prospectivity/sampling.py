"""How densely the ground was sampled. Positions are fractional (row, column) on the grid."""

import numpy as np
from scipy.spatial import KDTree

from ..engine.runtime import THREADS
from ..geo.tiling import values_at
from ..geochemistry.names import heading
from .lattice import Lattice
from .methods.pyramid import deviation, weighted_counts, weighted_sums
from .methods.scorer import Channels

NEIGHBOURS = 4
# With fewer elements, the roughness that most of them share could be an anomaly's.
MIN_ELEMENTS = 5
# Of the distance from typical ground to its nearest sample. It reaches one spacing beyond a regular survey.
SUPPORT_REACH, LEAST_REACH = 2.5, 1.5


def sampling_density(channels: Channels, samples: np.ndarray | None, cells: np.ndarray) -> np.ndarray | None:
    """Something that rises with the density of samples at each cell, or None if nothing tells of it.

    Without the samples, it is the roughness that most elements share: all grids are rough where samples are dense.
    """
    if samples is not None:
        places = np.unique(samples, axis=0)
        distances = KDTree(places).query(cells + 0.5, range(1, min(NEIGHBOURS, len(places)) + 1), workers=THREADS)[0]
        return -np.log(distances + 0.5).mean(axis=1)
    names = channels.encoder.channel_names[: len(channels.encoder.numeric)]
    elements = [channel for channel, name in enumerate(names) if heading(name).mentions]
    if len(elements) < MIN_ELEMENTS:
        return None

    def take(block: np.ndarray, places: np.ndarray) -> np.ndarray:
        count = weighted_counts(block[0], 1)[1]
        _, sums = weighted_sums(np.array([block[elements], block[elements] ** 2]), 1)
        return values_at(deviation(sums[1] / count, sums[0] / count), places)

    roughness = channels.gather(cells, 1, take)
    return np.median(roughness / np.maximum(roughness.mean(axis=0), 1e-9), axis=1)


def supported_ground(ground: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The ground that has a sample near it. On the rest, a grid is only extrapolated."""
    lattice, tree = Lattice.over(ground), KDTree(samples)
    distances = tree.query(lattice.cells + 0.5, workers=THREADS)[0]
    reach = max(SUPPORT_REACH * np.median(distances), LEAST_REACH)
    # Ground between the lattice's cells goes with the nearest of them.
    rows, columns = (lattice.nodes(np.arange(size)[:, None])[:, axis] for axis, size in enumerate(ground.shape))
    return ground & lattice.image(distances <= reach, True)[np.ix_(rows, columns)]
