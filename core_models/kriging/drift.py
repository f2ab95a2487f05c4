"""Universal and external-drift kriging, through PyKrige."""

from collections.abc import Callable, Sequence

import numpy as np

from ..engine.errors import InputError
from ..specs import defaults
from .variogram import Variogram


class DriftKriging:
    """Each estimate uses every point, around a mean that follows position, an external variable, or both."""

    def __init__(
        self,
        points: np.ndarray,
        values: np.ndarray,
        variograms: Sequence[Variogram],
        drift: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        """`drift` gives (term, n) values at (n, 2) places."""
        from pykrige.uk import UniversalKriging

        require_size(len(points))
        self.origin, self.drift = points.mean(axis=0), drift
        terms = drift(points)
        self.centre, self.spread = terms.mean(axis=1, keepdims=True), terms.std(axis=1, keepdims=True)
        if not self.spread.all() or np.linalg.matrix_rank(self._standard(terms)) < len(terms):
            raise InputError("The drift cannot be fitted: it is constant over the samples, or they lie on one line.")
        self.variograms = variograms
        self.systems = [
            UniversalKriging(
                *((points - self.origin) @ variogram.stretch.T).T,
                row,
                variogram_model="custom",
                variogram_parameters=[variogram],
                variogram_function=lambda parameters, distances: parameters[0].semivariance(distances),
                drift_terms=["specified"],
                specified_drift=list(self._standard(terms)),
            )
            for variogram, row in zip(variograms, values, strict=True)
        ]

    def _standard(self, terms: np.ndarray) -> np.ndarray:
        return (terms - self.centre) / self.spread

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        terms = self._standard(self.drift(targets))
        known = np.isfinite(terms).all(axis=0)
        result = np.full((2, len(self.systems), len(targets)), np.nan)
        for field, (system, variogram) in enumerate(zip(self.systems, self.variograms, strict=True)):
            if known.any():
                places = (targets[known] - self.origin) @ variogram.stretch.T
                estimate, variance = system.execute("points", *places.T, specified_drift_arrays=list(terms[:, known]))
                result[:, field, known] = estimate, np.maximum(variance, 0)
        return result


def require_size(count: int) -> None:
    if count > defaults.MAX_DRIFT_SAMPLES:
        raise InputError(
            f"Kriging with a drift takes at most {defaults.MAX_DRIFT_SAMPLES:,} samples, and there are {count:,}. "
            "Select fewer, or krige without a drift."
        )


def residuals(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """What a least-squares drift leaves, which is what the variogram must describe."""
    design = np.column_stack([np.ones(len(values)), (terms - terms.mean(axis=1, keepdims=True)).T])
    return values - design @ np.linalg.lstsq(design, values)[0]
