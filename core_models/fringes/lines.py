"""Geometry that every fringe needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..tiling import Tile

Line = np.ndarray


def length(line: Line) -> float:
    return float(np.hypot(*np.diff(line, axis=0).T).sum())


def runs(kept: np.ndarray) -> list[slice]:
    """The stretches that are true."""
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def evenly(line: Line, step: float) -> Line:
    """Points at about this step along it, with both ends."""
    along = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    places = np.linspace(0, along[-1], max(round(along[-1] / step), 1) + 1)
    return np.column_stack([np.interp(places, along, axis) for axis in line.T])


def clipped(lines: Sequence[Line], inside: np.ndarray) -> list[Line]:
    """The parts that lie on true pixels."""
    parts = []
    for line in (evenly(line, 1) for line in lines):
        cells = line.round().astype(int)
        on_image = Tile(0, 0, *inside.shape).holds(cells)
        kept = on_image & inside[*(cells * on_image[:, None]).T]
        parts += [line[run] for run in runs(kept) if run.stop - run.start > 1]
    return parts


@dataclass
class Points:
    """Even points along many lines, each with its line's number, its direction and the length that it stands for."""

    places: np.ndarray
    owners: np.ndarray
    tangents: np.ndarray
    lengths: np.ndarray

    @classmethod
    def along(cls, lines: Sequence[Line], step: float) -> "Points":
        even = [evenly(line, step) for line in lines]
        places = np.vstack([np.empty((0, 2)), *even])
        owners = np.repeat(np.arange(len(even)), [len(line) for line in even])
        steps = np.diff(places, axis=0) * (np.diff(owners) == 0)[:, None]
        spans = np.zeros_like(places)
        spans[1:] += steps / 2
        spans[:-1] += steps / 2
        lengths = np.hypot(*spans.T)
        return cls(places, owners, spans / lengths.clip(1e-9)[:, None], lengths)


def distance_map(lines: Sequence[Line], shape: tuple[int, int], reach: float) -> np.ndarray:
    """Each pixel's distance from the nearest line, or infinity beyond `reach`."""
    distances, places = np.full(shape, np.inf, np.float32), Points.along(lines, 0.4).places
    near = np.zeros(shape, bool)
    cells, side = places.round().astype(int), int(reach + 0.5)
    for offset in np.ndindex(2 * side + 1, 2 * side + 1):
        near[*(cells + offset - side).clip(0, np.array(shape) - 1).T] = True
    if len(places):
        distances[near] = KDTree(places).query(np.argwhere(near), distance_upper_bound=reach)[0]
    return distances
