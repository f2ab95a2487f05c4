"""Kriging for readings that are dense along lines and sparse across them."""

import numpy as np
from scipy import ndimage
from scipy.spatial import Delaunay, KDTree, QhullError

from .. import journal
from ..errors import InputError
from ..tiling import threaded
from .coverage import Coverage, group_means, square_numbers, thinned
from .fitting import LeaveOut, spread_subset
from .nearest import Nearest
from .ordinary import krige_from
from .variogram import Structure, Variogram, stretches

PATCHES, PATCH_POINTS = 15, 1500
STEPS_PER_SPACING = 5
REACH_SPACINGS = 3
NEAR, FAR = 16, 12
CHECKS, CHECK_CANDIDATES, CHECK_NEIGHBOURS = 20_000, 64, 20
# The strike is read from a first grid with this many cells to a line spacing, smoothed over this many spacings.
STRIKE_CELLS, STRIKE_SMOOTHING = 2, 2.0
MAX_STRIKE_CELLS = 4e6
# Where the strike is perfectly clear, the range along it is this many times the range across it.
ELONGATION = 4.0
# Variograms mix a rough part with a smooth one, like the field of buried sources. Ranges are in line spacings.
ROUGH_RANGE, SMOOTH_RANGES, ROUGH_SHARES, NUGGET = 10, (3, 6, 12), (1, 0.1, 0.003), 0.01
CHUNK = 16_384


def line_spacing(points: np.ndarray) -> float:
    """The usual distance between lines, from the triangles that span them."""
    points = points[thinned(points, np.ptp(points, axis=0).max() / 10_000)]
    tree, spacings = KDTree(points, balanced_tree=False), []
    for anchor in np.linspace(0, len(points) - 1, PATCHES).astype(int):
        patch = points[tree.query(points[anchor], min(PATCH_POINTS, len(points)))[1]] - points[anchor]
        try:
            corners = patch[Delaunay(patch).simplices]
        except QhullError:
            continue
        sides = corners - np.roll(corners, 1, axis=1)
        areas = np.abs(sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0])
        middle_sides = np.sort(np.linalg.norm(sides, axis=2), axis=1)[:, 1]
        spacings.append(np.quantile(middle_sides, 0.5, weights=np.sqrt(areas), method="inverted_cdf"))
    if not spacings or np.linalg.eigvalsh(np.cov(points.T))[0] < (0.2 * np.median(spacings)) ** 2:
        raise InputError("The readings lie along a single line, which cannot be gridded.")
    return float(np.median(spacings))


class Neighbourhoods:
    """The nearest points, joined by the nearest of a sparse subset, which reach to the lines beyond."""

    def __init__(self, points: np.ndarray, spacing: float) -> None:
        self.sparse = np.sort(thinned(points, spacing))
        self.nearest, self.nearest_sparse = Nearest(points), Nearest(points[self.sparse])
        self.far = min(FAR, max(len(self.sparse) - NEAR, 0))
        self.near = min(NEAR + FAR - self.far, len(points))
        self.is_sparse = np.zeros(len(points), bool)
        self.is_sparse[self.sparse] = True

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        near = self.nearest(targets, self.near)
        if not self.far:
            return near
        # The sparse points among the nearest are the first that the second search finds.
        repeats = self.is_sparse[near].sum(axis=1, keepdims=True)
        far = self.sparse[self.nearest_sparse(targets, self.far + repeats.max())]
        return np.hstack([near, np.take_along_axis(far, repeats + np.arange(self.far), axis=1)])


class LineKriging:
    """Averages readings over short stretches, and kriges each target from several lines, along the local strike."""

    def __init__(
        self, points: np.ndarray, values: np.ndarray, lines: np.ndarray | None = None, max_distance: float | None = None
    ) -> None:
        self.spacing, self.origin = line_spacing(points), points.min(axis=0)
        squares = square_numbers(points, self.spacing / STEPS_PER_SPACING)
        _, first, groups = np.unique(squares, return_index=True, return_inverse=True)
        self.points, self.values = (
            group_means(groups, (points - self.origin).T).T.copy(),
            group_means(groups, values[None]),
        )
        self.neighbourhoods = Neighbourhoods(self.points, self.spacing)
        self.coverage = Coverage(self.neighbourhoods.nearest, max_distance, REACH_SPACINGS * self.spacing)
        journal.progress(0.2)
        self.variogram = self._choose_variogram(None if lines is None else lines[first])
        with journal.stage(0.3, 1):
            self._find_strike()

    def _choose_variogram(self, lines: np.ndarray | None) -> Variogram:
        """The shape that best predicts points from the other lines, as the cells between lines must be predicted.

        A fit to binned pairs would mislead: readings crowd where the field is steep.
        """
        checked = np.sort(spread_subset(self.points, CHECKS))
        count = min(CHECK_CANDIDATES, len(self.points))
        near = self.neighbourhoods.nearest(self.points[checked], count)
        distances = np.hypot(*(self.points[near] - self.points[checked, None]).T).T
        elsewhere = distances > 0.8 * self.spacing if lines is None else lines[near] != lines[checked, None]
        enough = elsewhere.sum(axis=1) >= CHECK_NEIGHBOURS
        rough = Structure("exponential", 1, ROUGH_RANGE * self.spacing)
        candidates = [Variogram((rough,))] + [
            Variogram((rough._replace(sill=share), Structure("cauchy", 1, reach * self.spacing)), NUGGET * share)
            for reach in SMOOTH_RANGES
            for share in ROUGH_SHARES
        ]
        if enough.mean() < 0.25:
            return candidates[0]
        checked, picks = checked[enough], np.argsort(~elsewhere[enough], axis=1, kind="stable")[:, :CHECK_NEIGHBOURS]
        neighbours = np.take_along_axis(near[enough], picks, axis=1)
        errors = LeaveOut(self.points, checked, neighbours).errors(self.values[0], candidates)
        return candidates[int(errors.mean(axis=1).argmin())]

    def _krige(self, targets: np.ndarray, along_strike: bool) -> np.ndarray:
        result = np.full((2, 1, len(targets)), np.nan, np.float32)
        if (near := self.coverage(targets)).any():
            targets = targets[near]
            local = self._stretches(targets) if along_strike else None
            result[..., near] = krige_from(
                self.points, self.values, [self.variogram], targets, self.neighbourhoods(targets), local
            )
        return result

    def _find_strike(self) -> None:
        """The structure tensor of a first, isotropic grid."""
        extent = self.points.max(axis=0)
        self.step = max(self.spacing / STRIKE_CELLS, np.sqrt(extent.prod() / MAX_STRIKE_CELLS))
        shape = (extent // self.step + 2).astype(int)
        chunks = np.array_split(np.indices(shape).reshape(2, -1).T * self.step, 1 + shape.prod() // CHUNK)
        parts = threaded(lambda chunk: self._krige(chunk, False)[0, 0], chunks)
        east, north = np.nan_to_num(
            np.gradient(np.concatenate(list(journal.counted(parts, len(chunks)))).reshape(shape))
        )
        # Weighing by slope rather than its square keeps one strong anomaly from turning its surroundings.
        slope = np.maximum(np.hypot(east, north), 1e-20)
        terms = (east * east - north * north) / slope, 2 * east * north / slope, slope
        self.tensor = [ndimage.gaussian_filter(term, STRIKE_SMOOTHING * STRIKE_CELLS) for term in terms]

    def _stretches(self, targets: np.ndarray) -> np.ndarray:
        cosine, sine, total = (
            ndimage.map_coordinates(term, targets.T / self.step, float, order=1, mode="nearest") for term in self.tensor
        )
        ratios = 1 / (1 + (ELONGATION - 1) * (cosine**2 + sine**2) / total**2)
        return stretches(-np.degrees(np.arctan2(sine, cosine)) / 2, ratios) * np.sqrt(ratios)[:, None, None]

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        """(estimate or relative variance, 1, target), NaN far from the lines."""
        return self._krige(targets - self.origin, True)
