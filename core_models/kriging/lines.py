"""Kriging for readings that are dense along lines and sparse across them."""

from functools import cached_property, partial

import numpy as np
from scipy import ndimage

from ..engine import journal
from ..engine.errors import InputError
from ..geo.tiling import threaded
from .coverage import Coverage, group_means
from .fitting import LeaveOut, spread_subset
from .line_blocks import Block, line_blocks, near_members, occupied, square_numbers, thinned
from .nearest import Nearest
from .ordinary import krige_from
from .variogram import Structure, Variogram, stretches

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
# A block is kriged from the readings within this many of its spacings, whichever block they are in.
MARGIN_SPACINGS = 5
# A block gives way to wider lines where the centre of its nearest few readings is this many spacings to one side.
FADE_POINTS, FADE_SPACINGS = 12, (0.8, 1.6)
# The cell size suits the closest lines if they have this share of the readings, or if the survey covers no more than
# this many squares of their spacing.
LEADING_SHARE, MODEST_SQUARES = 0.25, 300_000


class LineLayout:
    """The blocks of a survey, closest lines first, and the `spacing` that a grid of it should resolve."""

    def __init__(self, points: np.ndarray) -> None:
        self.points, self.blocks = points, line_blocks(points)
        if not self.blocks:
            raise InputError("The readings lie along a single line, which cannot be gridded.")
        shares = np.cumsum([len(block.members) for block in self.blocks]) / len(points)
        area = np.prod([np.ptp(axis) for axis in points.T])
        self.spacing = next(
            block.spacing
            for block, share in zip(self.blocks, shares, strict=True)
            if share >= LEADING_SHARE or area <= MODEST_SQUARES * block.spacing**2
        )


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
        far = self.nearest_sparse(targets, self.far + repeats[:, 0])
        return np.hstack([near, self.sparse[np.take_along_axis(far, repeats + np.arange(self.far), axis=1)]])


class LineKriging:
    """Kriges each block of lines at its own spacing, and blends the blocks where they meet."""

    def __init__(
        self, layout: LineLayout, values: np.ndarray, lines: np.ndarray | None = None, max_distance: float | None = None
    ) -> None:
        points, blocks = layout.points, layout.blocks

        def prepare(block: Block) -> BlockKriging:
            if len(blocks) == 1:
                return BlockKriging(points, values, lines, block.spacing, np.ones(len(points), bool), max_distance)
            own, used = (
                np.zeros(len(points), bool),
                near_members(points, block.members, MARGIN_SPACINGS * block.spacing),
            )
            own[block.members] = True
            labels = None if lines is None else lines[used]
            return BlockKriging(points[used], values[used], labels, block.spacing, own[used], max_distance)

        # Much of a block's preparation uses one core, so several go side by side.
        self.spacing, self.blocks = (
            layout.spacing,
            list(threaded(prepare, blocks)) if blocks[1:] else [prepare(*blocks)],
        )

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        """(estimate or relative variance, 1, target), NaN far from the lines."""
        total, weights = np.zeros((2, 1, len(targets))), np.zeros(len(targets))
        # The share of each target's weight that closer lines have left for wider ones.
        remaining = np.ones(len(targets))
        for block in self.blocks:
            wanted = np.flatnonzero(block.covers(targets) & (remaining > 0))
            if not len(wanted):
                continue
            places = targets[wanted]
            share = 1.0 if block is self.blocks[-1] else block.blend_weight(places)
            # Where every block's share is zero, the widest lines that reach there decide.
            weight = remaining[wanted] * (share + 1e-6 * (block.spacing / self.blocks[-1].spacing) ** 2)
            total[..., wanted] += weight * block.estimate(places)
            weights[wanted] += weight
            remaining[wanted] *= 1 - share
        with np.errstate(invalid="ignore"):
            return (total / weights).astype(np.float32)


class BlockKriging:
    """Averages readings over short stretches, and kriges each target from several lines, along the local strike."""

    def __init__(
        self,
        points: np.ndarray,
        values: np.ndarray,
        lines: np.ndarray | None,
        spacing: float,
        own: np.ndarray,
        max_distance: float | None,
    ) -> None:
        """It covers the ground of its `own` points. The others lie around that."""
        self.spacing, self.origin = spacing, points.min(axis=0)
        squares = square_numbers(points, self.spacing / STEPS_PER_SPACING)
        _, first, groups = occupied(squares)
        self.points, self.values = (
            group_means(groups, (points - self.origin).T).T.copy(),
            group_means(groups, values[None]),
        )
        self.own = np.flatnonzero(np.bincount(groups, own))
        self.neighbourhoods = Neighbourhoods(self.points, self.spacing)
        nearest_own = self.neighbourhoods.nearest if own.all() else Nearest(self.points[self.own])
        self.coverage = Coverage(nearest_own, max_distance, REACH_SPACINGS * self.spacing)
        journal.progress(0.2)
        self.variogram = self._choose_variogram(None if lines is None else lines[first])
        with journal.stage(0.3, 1):
            self._find_strike()

    def _choose_variogram(self, lines: np.ndarray | None) -> Variogram:
        """The shape that best predicts points from the other lines, as the cells between lines must be predicted.

        A fit to binned pairs would mislead: readings crowd where the field is steep.
        """
        checked = self.own[np.sort(spread_subset(self.points[self.own], CHECKS))]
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

    def _krige(self, targets: np.ndarray, local_stretches: np.ndarray | None = None) -> np.ndarray:
        neighbours = self.neighbourhoods(targets)
        return krige_from(self.points, self.values, [self.variogram], targets, neighbours, local_stretches)

    def _find_strike(self) -> None:
        """The structure tensor of a first, isotropic grid."""
        extent = self.points.max(axis=0)
        self.step = max(self.spacing / STRIKE_CELLS, np.sqrt(extent.prod() / MAX_STRIKE_CELLS))
        shape = (extent // self.step + 2).astype(int)
        surface = np.full(shape, np.nan, np.float32)

        def fill(columns: np.ndarray) -> None:
            targets = np.stack(np.meshgrid(columns * self.step, np.arange(shape[1]) * self.step, indexing="ij"), -1)
            if (near := self.coverage(targets.reshape(-1, 2)).reshape(targets.shape[:2])).any():
                surface[columns[0] : columns[-1] + 1][near] = self._krige(targets[near])[0, 0]

        chunks = np.array_split(np.arange(shape[0]), min(1 + shape.prod() // CHUNK, shape[0]))
        list(journal.counted(threaded(fill, chunks), len(chunks)))
        east, north = (np.where(np.isnan(slope), 0, slope) for slope in np.gradient(surface))
        # Weighing by slope rather than its square keeps one strong anomaly from turning its surroundings.
        slope = np.maximum(np.hypot(east, north), 1e-20)
        terms = (east * east - north * north) / slope, 2 * east * north / slope, slope
        self.tensor = list(threaded(partial(ndimage.gaussian_filter, sigma=STRIKE_SMOOTHING * STRIKE_CELLS), terms))

    def _stretches(self, targets: np.ndarray) -> np.ndarray:
        cosine, sine, total = (
            ndimage.map_coordinates(term, targets.T / self.step, float, order=1, mode="nearest") for term in self.tensor
        )
        ratios = 1 / (1 + (ELONGATION - 1) * (cosine**2 + sine**2) / total**2)
        return stretches(-np.degrees(np.arctan2(sine, cosine)) / 2, ratios) * np.sqrt(ratios)[:, None, None]

    @cached_property
    def sparse_own(self) -> Nearest:
        points = self.points[self.own]
        return Nearest(points[thinned(points, self.spacing)])

    def blend_weight(self, targets: np.ndarray) -> np.ndarray:
        """1 among the block's lines, falling to 0 outside them."""
        targets, sparse = targets - self.origin, self.sparse_own
        centres = sparse.points[sparse(targets, min(FADE_POINTS, len(sparse.points)))].mean(axis=1)
        return np.interp(np.hypot(*(centres - targets).T) / self.spacing, FADE_SPACINGS, (1, 0))

    def covers(self, targets: np.ndarray) -> np.ndarray:
        return self.coverage(targets - self.origin)

    def estimate(self, targets: np.ndarray) -> np.ndarray:
        """(estimate or relative variance, 1, target) at targets that the block covers."""
        targets = targets - self.origin
        return self._krige(targets, self._stretches(targets))
