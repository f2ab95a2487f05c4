"""Logistic regression of deposits against other ground, with a ridge penalty."""

import numpy as np
from scipy.special import expit

from .training_set import TrainingSet

ITERATIONS, MOST_NEGATIVES = 20, 3_000


def fit_regressions(lessons: TrainingSet) -> np.ndarray:
    """(member, feature) coefficients. The penalty is the number of features for each deposit."""
    from scipy.optimize import minimize

    chances = lessons.chances[:MOST_NEGATIVES] / lessons.chances[:MOST_NEGATIVES].sum()
    table = lessons.table[: lessons.deposit_count + len(chances)]
    signs = np.repeat([1, -1], [lessons.deposit_count, len(chances)])

    def fit(deposit_weights: np.ndarray, usable: np.ndarray, penalty: float) -> np.ndarray:
        weights = np.r_[deposit_weights, chances]

        def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
            slopes = terms[1:] * usable
            margins = signs * (table @ slopes.astype(np.float32) + terms[0])
            pulls = -signs * weights * expit(-margins)
            gradient = np.r_[pulls.sum(), pulls.astype(np.float32) @ table * usable + penalty * slopes]
            return weights @ np.logaddexp(0, -margins) + penalty / 2 * slopes @ slopes, gradient

        start = np.zeros(1 + table.shape[1])
        return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x[1:]

    members = zip(lessons.weights, lessons.usable, lessons.features_per_deposit, strict=True)
    return np.array([fit(*member) for member in members], np.float32)
