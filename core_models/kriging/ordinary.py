"""Ordinary kriging of many fields at once."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from ..engine.errors import InputError
from ..specs import defaults
from .crowds import Crowds
from .nearest import Nearest
from .solver import JITTER, krige_sets
from .variogram import Variogram

MATRIX_VALUES = 2**22


class Estimator(Protocol):
    def __call__(self, targets: np.ndarray) -> np.ndarray:
        """(estimate or variance, field, target) at (n, 2) targets."""
        ...


def ordinary_kriging(
    nearest: Nearest, values: np.ndarray, variograms: Sequence[Variogram], neighbours: int
) -> Estimator:
    """An estimator for (field, point) values without gaps. 0 neighbours means all points."""
    points = nearest.points
    if 0 < neighbours < len(points) or len(points) <= defaults.NEIGHBOURS:
        return LocalKriging(nearest, values, variograms, min(neighbours or len(points), len(points)))
    return GlobalKriging(points, values, variograms)


def krige_from(
    points: np.ndarray,
    values: np.ndarray,
    variograms: Sequence[Variogram],
    targets: np.ndarray,
    neighbours: np.ndarray,
    local_stretches: np.ndarray | None = None,
    keys: np.ndarray | None = None,
    extra_variances: np.ndarray | None = None,
) -> np.ndarray:
    """(estimate or variance, field, target) from the points that `neighbours` lists for each target.

    Targets with equal `keys` must have the same neighbours. `local_stretches` gives each target
    an anisotropy of its own. `extra_variances`, shaped like the values, are added to the sill at each point.
    """
    order = np.arange(len(targets)) if keys is None else np.argsort(keys)
    starts = order if keys is None else np.flatnonzero(np.r_[True, np.diff(keys[order]) != 0])
    counts = np.diff(starts, append=len(targets))
    largest_first = np.argsort(-counts, kind="stable")
    if local_stretches is None:
        stretches = np.array([variogram.stretch.reshape(1, 4) for variogram in variograms])
    else:
        stretches = np.tile(local_stretches.reshape(1, -1, 4), (len(values), 1, 1))
    depth, result = max(len(variogram.structures) for variogram in variograms), np.empty((2, len(values), len(targets)))
    krige_sets(
        np.ascontiguousarray(points, float),
        np.ascontiguousarray(values, float),
        np.empty((0, 0)) if extra_variances is None else extra_variances,
        np.ascontiguousarray(neighbours, np.int64),
        starts[largest_first],
        counts[largest_first],
        order,
        np.ascontiguousarray(targets, float),
        np.array([variogram.sill for variogram in variograms], float),
        np.array([variogram.table(depth) for variogram in variograms]),
        stretches,
        result,
    )
    return result


class LocalKriging:
    """Each estimate uses its nearest points, which in crowds are composites of several."""

    def __init__(self, nearest: Nearest, values: np.ndarray, variograms: Sequence[Variogram], neighbours: int) -> None:
        self.crowds, self.neighbours = Crowds(nearest), neighbours
        # Fields that are stretched alike share their distances when they follow one another.
        self.order = np.argsort([variogram.ratio for variogram in variograms], kind="stable")
        self.values, self.variograms = self.crowds.values(values[self.order]), [variograms[i] for i in self.order]
        self.extras = self.crowds.extra_variances(self.variograms)
        # The sum of these identifies a set of points, whatever their order.
        self.tokens = np.random.default_rng(0).integers(2**64, size=len(self.crowds.points), dtype=np.uint64)

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        near = self.crowds(targets, self.neighbours)
        keys = self.tokens[near].sum(axis=1)
        result = krige_from(
            self.crowds.points, self.values, self.variograms, targets, near, keys=keys, extra_variances=self.extras
        )
        return result[:, np.argsort(self.order)]


class GlobalKriging:
    """Each estimate uses every point."""

    def __init__(self, points: np.ndarray, values: np.ndarray, variograms: Sequence[Variogram]) -> None:
        if len(points) > defaults.MAX_GLOBAL_SAMPLES or len(points) ** 2 * len(set(variograms)) > 3e8:
            raise InputError(
                f"Kriging {len(values)} field(s) from all {len(points):,} samples at once needs too much memory "
                f"(the limit is {defaults.MAX_GLOBAL_SAMPLES:,} samples, and fewer for many fields). "
                f"Use {defaults.NEIGHBOURS} neighbours."
            )
        self.origin = points.mean(axis=0)
        self.points, self.variograms = points - self.origin, variograms
        self.factors = {variogram: self._factorise(variogram) for variogram in set(variograms)}
        self.whitened = [
            linalg.solve_triangular(self.factors[variogram], np.column_stack([np.ones(len(row)), row]), lower=True).T
            for variogram, row in zip(variograms, values, strict=True)
        ]

    def _covariances(self, variogram: Variogram, targets: np.ndarray) -> np.ndarray:
        return variogram.covariance(cdist(self.points @ variogram.stretch.T, targets @ variogram.stretch.T))

    def _factorise(self, variogram: Variogram) -> np.ndarray:
        matrix = self._covariances(variogram, self.points)
        matrix[np.diag_indices_from(matrix)] *= 1 + JITTER * len(matrix)
        return linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        parts = np.array_split(targets - self.origin, 1 + len(targets) * len(self.points) // MATRIX_VALUES)
        return np.concatenate([self._estimate(part) for part in parts], axis=2)

    def _estimate(self, targets: np.ndarray) -> np.ndarray:
        result = np.empty((2, len(self.variograms), len(targets)))
        for variogram, factor in self.factors.items():
            weights = linalg.solve_triangular(
                factor, self._covariances(variogram, targets), lower=True, check_finite=False
            )
            unexplained = variogram.sill - np.einsum("ij,ij->j", weights, weights)
            for field, (ones, data) in enumerate(self.whitened):
                if self.variograms[field] == variogram:
                    unspent, precision = 1 - ones @ weights, ones @ ones
                    result[0, field] = data @ weights + unspent * (ones @ data) / precision
                    result[1, field] = np.maximum(unexplained + unspent**2 / precision, 0)
        return result
