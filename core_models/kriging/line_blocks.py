"""The spacing of survey lines, which may differ from one block of a survey to the next."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay, KDTree, QhullError

from ..engine.compiling import compiled
from ..geo.tiling import threaded
from .nearest import Nearest

PATCHES, PATCH_POINTS = 15, 1500
# Lines fill the ground at a size of square if they cross this many of the 7 x 7 squares around a point.
WINDOW_RIM, FULL_SQUARES = 3, 37
# Squares in which to look for closer lines, as shares of the usual spacing.
FINER_SIDES = (1 / 9, 1 / 3)
# A block takes the ground that is full at this many of its spacings, so its lines may lie nearly twice as far apart.
BLOCK_SIDE = 1.3
# Closer lines make a block if they fill this many windows. A single line crosses fewer squares of one than this.
MIN_WINDOWS, SURVEY_SQUARES = 9, 14
# Points left over are a block whatever their layout, if they are this share of all.
LARGE_SHARE = 0.2


class Block(NamedTuple):
    spacing: float
    members: np.ndarray


def square_numbers(points: np.ndarray, side: float) -> np.ndarray:
    return _squares(points, side)[0]


def thinned(points: np.ndarray, side: float) -> np.ndarray:
    """Indices of one point in each occupied square."""
    return occupied(square_numbers(points, side))[1]


def occupied(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct numbers of squares in order, the first point in each, and each point's place among them."""
    # Readings along a line come many to a square, so only the first of each run needs sorting.
    starts = np.flatnonzero(np.diff(numbers, prepend=np.nan) != 0)
    squares, first, places = np.unique(numbers[starts], return_index=True, return_inverse=True)
    return squares, starts[first], places.repeat(np.diff(starts, append=len(numbers)))


def line_spacing(points: np.ndarray) -> float | None:
    """The usual distance between lines, from the triangles that span them. None for a single line."""
    if len(points) < 3 or not (extent := max(np.ptp(axis) for axis in points.T)):
        return None
    points = points[thinned(points, extent / 10_000)]
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)

    def spacing_around(anchor: int) -> float | None:
        patch = points[tree.query(points[anchor], min(PATCH_POINTS, len(points)))[1]] - points[anchor]
        try:
            corners = patch[Delaunay(patch).simplices]
        except QhullError:
            return None
        sides = corners - np.roll(corners, 1, axis=1)
        areas = np.abs(sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0])
        middle_sides = np.sort(np.linalg.norm(sides, axis=2), axis=1)[:, 1]
        return np.quantile(middle_sides, 0.5, weights=np.sqrt(areas), method="inverted_cdf")

    anchors = np.linspace(0, len(points) - 1, PATCHES if len(points) > PATCH_POINTS else 1).astype(int)
    spacings = [spacing for spacing in threaded(spacing_around, anchors) if spacing is not None]
    if not spacings or np.linalg.eigvalsh(np.cov(points.T))[0] < (0.2 * np.median(spacings)) ** 2:
        return None
    return float(np.median(spacings))


def line_blocks(points: np.ndarray) -> list[Block]:
    """The points in groups of like spacing, the closest lines first. There are none for a single line."""
    spacings: list[float] = []
    owners, rest = np.full(len(points), -1), np.arange(len(points))
    while spacing := line_spacing(places := points[rest]):
        if not spacings:
            spacing = _finest_spacing(places, spacing)
        elif len(rest) < LARGE_SHARE * len(points):
            # The loose ends of lines lie close to their own block.
            apart = places[~near_members(points, owners >= 0, spacing)[rest]]
            if not is_survey(apart, spacing):
                break
        taken = _on_full_ground(places, BLOCK_SIDE * spacing)
        if not taken.any():
            taken = ~taken
        # Ragged edges are left over, and have the spacing of their block.
        if not spacings or spacing > 1.5 * spacings[-1]:
            spacings.append(spacing)
        owners[rest[taken]], rest = len(spacings) - 1, rest[~taken]
    if len(spacings) == 1:
        owners[:] = 0
    elif spacings and len(rest):
        placed = np.flatnonzero(owners >= 0)
        owners[rest] = owners[placed[Nearest(points[placed])(points[rest], 1)[:, 0]]]
    return [Block(spacing, np.flatnonzero(owners == index)) for index, spacing in enumerate(spacings)]


def near_members(points: np.ndarray, members: np.ndarray, distance: float) -> np.ndarray:
    """Which points lie within about this distance of a member, never less."""
    numbers, pitch = _squares(points, distance / WINDOW_RIM)
    squares, _, square_of = occupied(numbers)
    return (_window_counts(occupied(numbers[members])[0], squares, pitch) > 0)[square_of]


def _finest_spacing(points: np.ndarray, usual: float) -> float:
    for closer in list(
        threaded(lambda share: points[_on_full_ground(points, share * usual, MIN_WINDOWS)], FINER_SIDES)
    ):
        if (spacing := line_spacing(closer)) and spacing < usual / 2:
            return _finest_spacing(closer, spacing)
    return usual


def is_survey(points: np.ndarray, spacing: float) -> bool:
    """Whether the points cover an area, as several lines this far apart would."""
    if not len(points):
        return False
    numbers, pitch = _squares(points, spacing)
    squares = occupied(numbers)[0]
    return bool(_window_counts(squares, squares, pitch).max() >= SURVEY_SQUARES)


def _on_full_ground(points: np.ndarray, side: float, least: int = 1) -> np.ndarray:
    """Which points lie in a window of squares that lines fill, if there are at `least` that many windows."""
    numbers, pitch = _squares(points, side)
    squares, _, square_of = occupied(numbers)
    full = squares[_window_counts(squares, squares, pitch) >= FULL_SQUARES]
    if len(full) < least:
        return np.zeros(len(points), bool)
    return (_window_counts(full, squares, pitch) > 0)[square_of]


def _squares(points: np.ndarray, side: float) -> tuple[np.ndarray, float]:
    """The number of each point's square, and by how much that rises from one column of squares to the next."""
    east, north = (np.floor((axis - axis.min()) / side) for axis in points.T)
    pitch = north.max() + 1 + WINDOW_RIM
    return east * pitch + north, pitch


@compiled
def _window_counts(marked: np.ndarray, squares: np.ndarray, pitch: float) -> np.ndarray:
    """How many of the `marked` squares lie in the window around each of the `squares`. Both must be in order."""
    counts = np.zeros(len(squares), np.int64)
    for column in range(-WINDOW_RIM, WINDOW_RIM + 1):
        first = beyond = 0
        for index, square in enumerate(squares):
            middle = square + column * pitch
            while first < len(marked) and marked[first] < middle - WINDOW_RIM:
                first += 1
            while beyond < len(marked) and marked[beyond] <= middle + WINDOW_RIM:
                beyond += 1
            counts[index] += beyond - first
    return counts
