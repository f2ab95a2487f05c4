"""Logistic regression of deposits against other ground, with a ridge penalty."""

import numpy as np
from scipy.special import expit

from .features import CONTRAST, FEATURES
from .training_set import TrainingSet

ITERATIONS, MOST_NEGATIVES = 20, 3_000
# The sizes expected of some coefficients, beside the rest. Contrasts are noisier than levels, and a map that failed its
# screening may only have had too few deposits to pass.
CONTRAST_SIZE, SCREENED_SIZE = 0.7, 0.3


def fit_regressions(lessons: TrainingSet) -> np.ndarray:
    """(member, feature) coefficients. The penalty grows with the number of features for each deposit."""
    from scipy.optimize import minimize

    chances = lessons.chances[:MOST_NEGATIVES] / lessons.chances[:MOST_NEGATIVES].sum()
    table = lessons.table[: lessons.deposit_count + len(chances)]
    signs = np.repeat([1, -1], [lessons.deposit_count, len(chances)])
    expected, variances = np.ones(table.shape[1]), lessons.negatives.var(axis=0)
    expected.reshape(-1, FEATURES)[:, CONTRAST] = CONTRAST_SIZE

    def fit(deposit_weights: np.ndarray, usable: np.ndarray, deposits: float) -> np.ndarray:
        weights, sizes = np.r_[deposit_weights, chances], expected * np.where(usable, 1, SCREENED_SIZE)
        penalty = (sizes**2) @ variances / deposits

        def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
            intercept, slopes = terms[0], terms[1:]
            margins = signs * (table @ (slopes * sizes).astype(np.float32) + intercept)
            pulls = -signs * weights * expit(-margins)
            gradient = np.r_[pulls.sum(), pulls.astype(np.float32) @ table * sizes + penalty * slopes]
            return weights @ np.logaddexp(0, -margins) + penalty / 2 * slopes @ slopes, gradient

        start = np.zeros(1 + table.shape[1])
        return sizes * minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x[1:]

    members = zip(lessons.weights, lessons.usable, lessons.effective_deposits, strict=True)
    return np.array([fit(*member) for member in members], np.float32)
