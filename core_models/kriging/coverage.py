"""The ground that a survey covers, and points that do not belong to it."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree, QhullError

from .crowds import AROUND, layout
from .line_blocks import is_survey, line_blocks, thinned
from .nearest import Nearest

THINNING_SIDES = (160, 400)
GAP_SIDE = 256
# Gaps enclosed by samples are filled to this many times the usual reach.
GAP_REACH = 4
OUTSIDE, INSIDE, ON_EDGE = range(3)
MERGE_METRES = 0.05
MAX_STRAY_SHARE = 0.02


def find_strays(points: np.ndarray) -> np.ndarray:
    """Which points are misplaced: a few far from all the rest, or outside and at (0, 0) or with x and y swapped."""
    at_origin = (points == 0).all(axis=1)
    placed = points[~at_origin]
    if len(placed) < 4:
        return np.zeros(len(points), bool)
    few = max(1, int(MAX_STRAY_SHARE * len(placed)))
    low, high = np.sort(placed, axis=0)[[few, -1 - few]]
    size = np.hypot(*(high - low))

    def beyond(candidates: np.ndarray) -> np.ndarray:
        return np.hypot(*np.maximum(np.maximum(low - candidates, candidates - high), 0).T)

    distance = beyond(points)
    far = (distance > 3 * size) | ((distance > 0.5 * size) & (beyond(points[:, ::-1]) < 0.1 * size))
    return (at_origin & (distance > 0.5 * size)) | (far & ((far & ~at_origin).sum() <= few) & (size > 0))


def merge_groups(points: np.ndarray) -> np.ndarray:
    """A group number for each point, shared by points at one place. Numbers run west to east."""
    places, place_of = np.unique(points[:, 0] + 1j * points[:, 1], return_inverse=True)
    unique = np.column_stack([places.real, places.imag])
    tolerance = min(MERGE_METRES, 1e-3 * np.ptp(unique, axis=0).max() / np.sqrt(len(unique)))
    close = KDTree(unique, balanced_tree=False).query_pairs(tolerance, output_type="ndarray")
    if not len(close):
        return place_of
    links = sparse.coo_array((np.ones(len(close)), close.T), shape=(len(unique), len(unique)))
    return connected_components(links, directed=False)[1][place_of]


def group_means(groups: np.ndarray, rows: Iterable[np.ndarray]) -> np.ndarray:
    """The mean of each row's finite values in each group."""
    with np.errstate(invalid="ignore"):
        return np.array([np.bincount(groups, np.nan_to_num(row)) / np.bincount(groups, ~np.isnan(row)) for row in rows])


def outwards(points: np.ndarray) -> np.ndarray:
    """An order of the points that stays the same when the survey is shifted or turned."""
    return np.argsort(np.hypot(*(points - points.mean(axis=0)).T).astype(np.float32), kind="stable")


def spacing(points: np.ndarray) -> float:
    """The side of the square that a typical sample has to itself."""
    rank = min(8, len(points) - 1)
    radii = KDTree(points, balanced_tree=False).query(points[:: 1 + len(points) // 5000], [rank + 1])[0]
    return float(np.median(radii) * np.sqrt(np.pi / rank))


def usual_reach(points: np.ndarray) -> float:
    """A distance from the samples that leaves no holes among them, even along lines or where they are sparse."""
    # Thinning stops a dense detail grid from setting the reach for the regional samples around it.
    points = points[thinned(points, np.ptp(points, axis=0).max() / np.clip(len(points) ** 0.5, *THINNING_SIDES))]
    around = Nearest(points)(points, min(AROUND + 1, len(points)))
    distances, on_line = layout(points, np.arange(len(points)), around)
    sparse_spacing = np.quantile(distances[:, :5][:, -1], 0.98, method="lower")
    try:
        triangles = Delaunay(points - points.mean(axis=0)).simplices
    except QhullError:
        return float(1.5 * sparse_spacing)
    sides = np.linalg.norm(points[triangles] - points[np.roll(triangles, 1, axis=1)], axis=2)
    return float(max(1.5 * sparse_spacing, np.median(sides.max(axis=1)), _widest_line_spacing(points[on_line])))


def _widest_line_spacing(on_lines: np.ndarray) -> float:
    """Zero unless the points make up a survey along lines."""
    blocks = line_blocks(on_lines) if len(on_lines) > 4 * AROUND else []
    return max((spacing for spacing, members in blocks if is_survey(on_lines[members], spacing)), default=0.0)


class Coverage:
    """Tells which targets are near enough to the points to be estimated."""

    def __init__(self, nearest: Nearest, max_distance: float | None = None, reach: float | None = None) -> None:
        """`max_distance` is strict. Without it, gaps that the survey encloses are covered beyond `reach`."""
        self.nearest, points = nearest, nearest.points
        self.reach = max_distance or reach or usual_reach(points)
        self.corner = points.min(axis=0) - self.reach
        self.step = (np.ptp(points, axis=0).max() + 2 * self.reach) / GAP_SIDE
        # A coarse grid of squares settles most targets without a search.
        probes = self.corner + (np.indices((GAP_SIDE, GAP_SIDE)).reshape(2, -1).T + 0.5) * self.step
        slack = 0.71 * self.step  # just over half a square's diagonal
        distances = nearest.distances(probes, GAP_REACH * self.reach + slack).reshape(GAP_SIDE, GAP_SIDE)
        limits = np.full(distances.shape, float(self.reach))
        if max_distance is None:
            enclosed = ndimage.binary_erosion(ndimage.binary_fill_holes(distances <= self.reach), np.ones((3, 3)))
            limits[enclosed] *= GAP_REACH
        states = np.select([distances + slack <= limits, distances - slack > limits], [INSIDE, OUTSIDE], ON_EDGE)
        # One more ring holds targets at exactly the reach, and a second all that are further out.
        self.states = np.pad(np.pad(states.astype(np.int8), 1, constant_values=ON_EDGE), 1, constant_values=OUTSIDE)
        self.limits = np.pad(limits, 2, constant_values=self.reach)

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        # fmin puts a target without coordinates in the outer ring.
        columns, rows = (
            np.fmin((axis - corner) / self.step + 2, GAP_SIDE + 3).clip(0).astype(int)
            for axis, corner in zip(targets.T, self.corner, strict=True)
        )
        squares = columns * len(self.states) + rows
        states = self.states.take(squares)
        covered, unsure = states == INSIDE, np.flatnonzero(states == ON_EDGE)
        distances = self.nearest.distances(targets[unsure], GAP_REACH * self.reach)
        covered[unsure] = distances <= self.limits.take(squares[unsure])
        return covered
