"""Geometry that every fringe needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..engine.runtime import THREADS
from ..geo.tiling import Tile
from ..specs.defaults import MIN_FRINGE

# (n, 2) rows and columns, with whole numbers at the pixels' centres.
Line = np.ndarray


def length(line: Line) -> float:
    return float(np.hypot(*np.diff(line, axis=0).T).sum())


def runs(kept: np.ndarray) -> list[slice]:
    """The stretches that are true."""
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _evenly(lines: Sequence[Line], step: float) -> tuple[np.ndarray, np.ndarray]:
    """Points at about this step along each line, with both ends, and the line that each is on."""
    if not len(lines):
        return np.empty((0, 2)), np.empty(0, int)
    corners, sizes = np.concatenate(lines), np.array([len(line) for line in lines])
    lasts, gaps = sizes.cumsum() - 1, np.hypot(*np.diff(corners, axis=0, append=corners[-1:]).T)
    gaps[lasts] = 0
    steps = np.rint(np.add.reduceat(gaps, lasts - sizes + 1) / step).clip(1).astype(int)
    # The lines are laid end to end, a little apart, so that one interpolation serves them all.
    gaps[lasts] = 1
    along, owners = np.r_[0, gaps[:-1].cumsum()], np.repeat(np.arange(len(lines)), steps + 1)
    shares = (np.arange(len(owners)) - ((steps + 1).cumsum() - steps - 1)[owners]) / steps[owners]
    places = along[lasts - sizes + 1][owners] * (1 - shares) + along[lasts][owners] * shares
    return np.column_stack([np.interp(places, along, axis) for axis in corners.T]), owners


def clipped(lines: Sequence[Line], inside: np.ndarray) -> list[Line]:
    """The parts that lie on true pixels."""
    places, owners = _evenly(lines, 1)
    cells = places.round().astype(int)
    on_image = Tile(0, 0, *inside.shape).holds(cells)
    kept = on_image & inside[*(cells * on_image[:, None]).T]
    return [places[run.start : run.stop + 1] for run in runs(kept[1:] & kept[:-1] & (np.diff(owners) == 0))]


def long_enough(lines: Sequence[Line], pixel: float, min_length: float = MIN_FRINGE) -> list[Line]:
    """`pixel` and `min_length` are in nanometres."""
    return [line for line in lines if length(line) * pixel >= min_length]


@dataclass
class Points:
    """Even points along many lines, each with its line's number, its direction and the length that it stands for."""

    places: np.ndarray
    owners: np.ndarray
    tangents: np.ndarray
    lengths: np.ndarray

    @classmethod
    def along(cls, lines: Sequence[Line], step: float) -> Points:
        places, owners = _evenly(lines, step)
        steps = np.diff(places, axis=0) * (np.diff(owners) == 0)[:, None]
        spans = np.zeros_like(places)
        spans[1:] += steps / 2
        spans[:-1] += steps / 2
        lengths = np.hypot(*spans.T)
        return cls(places, owners, spans / lengths.clip(1e-9)[:, None], lengths)


def tree_of(places: np.ndarray) -> KDTree:
    """Points along lines are spread evenly enough that balancing costs more than it saves."""
    return KDTree(places, balanced_tree=False, compact_nodes=False)


def distance_map(lines: Sequence[Line], shape: tuple[int, int], reach: float) -> np.ndarray:
    """Each pixel's distance from the nearest line, or infinity beyond `reach`."""
    distances, places = np.full(shape, np.inf, np.float32), Points.along(lines, 0.4).places
    near = np.zeros(shape, bool)
    near[*places.round().astype(int).clip(0, np.array(shape) - 1).T] = True
    near = ndimage.maximum_filter(near, 2 * int(reach + 0.5) + 1)
    distances[near] = tree_of(places).query(np.argwhere(near), distance_upper_bound=reach, workers=THREADS)[0]
    return distances
