"""Weights of evidence, with each layer cut in two where it best separates the deposits."""

from typing import Self

import numpy as np

from ...geo.tiling import values_at
from ...learning.arrays import Arrays
from ...specs.prospectivity import Training
from ..labels import Labels
from .scorer import Channels, Curve, squash, without_spread

RESAMPLES = 16
CUTS = np.array([0.02, 0.05, *np.arange(0.1, 0.95, 0.1), 0.95, 0.98])
MIN_STUDENTISED_CONTRAST = 1.5


class WeightsOfEvidence:
    """`table` is (fit, channel, 3): the cut, and the weights at or below it and above it.

    The first fit gives the score. The others, on reweighted deposits, give its spread.
    """

    halo, sample_size = 0, 1

    def __init__(self, table: np.ndarray) -> None:
        self.table = table
        self.curve: Curve = []

    @classmethod
    def fit(cls, channels: Channels, labels: Labels, settings: Training) -> Self:
        negatives, chances = labels.negatives()
        deposits, ground = np.split(channels.values(np.vstack([labels.deposits, negatives])), [len(labels.deposits)])
        cuts = np.quantile(ground, CUTS, axis=0, method="lower")
        ground_above = np.array([chances @ (ground > cut) for cut in cuts])
        shares = np.random.default_rng(settings.seed).exponential(size=(RESAMPLES, len(deposits)))
        above = deposits[:, None] > cuts
        return cls(
            np.array([_weigh(above, labels.weights * row, ground_above, cuts) for row in [1, *shares]], np.float32)
        )

    def describe(self, block: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return values_at(block, cells)

    def _score(self, values: np.ndarray, fit: np.ndarray) -> np.ndarray:
        weights = [np.where(row > cut, high, low) for row, (cut, low, high) in zip(values, fit, strict=True)]
        return squash(np.sum(weights, axis=0))

    def score_samples(self, samples: np.ndarray) -> np.ndarray:
        return without_spread(self._score(samples.T, self.table[0]))

    def score_block(self, block: np.ndarray, with_spread: bool) -> np.ndarray:
        scores = [self._score(block, fit) for fit in (self.table if with_spread else self.table[:1])]
        return np.array([scores[0], np.std(scores, axis=0)])

    def arrays(self) -> Arrays:
        return {"table": self.table}

    @classmethod
    def restore(cls, arrays: Arrays, settings: Training) -> Self:
        return cls(arrays["table"])


def _weigh(above: np.ndarray, weights: np.ndarray, ground_above: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Each channel's cut and weights, from whether each (deposit, cut, channel) is above the cut."""
    areas = np.array([1 - ground_above, ground_above]).clip(1e-6)
    found = np.tensordot(weights / weights.mean(), above, axes=1)
    # One more deposit, spread evenly over the ground, keeps an empty side finite.
    counts = np.array([len(weights) - found, found]).clip(0) + areas
    sides = np.log(counts / (len(weights) + 1) / areas)
    studentised = np.abs(sides[1] - sides[0]) / np.sqrt((1 / counts).sum(axis=0)) * (areas.min(axis=0) > 1e-3)
    best = studentised.argmax(axis=0), np.arange(cuts.shape[1])
    used = studentised[best] >= min(MIN_STUDENTISED_CONTRAST, studentised.max())
    return np.column_stack([cuts[best], sides[0][best] * used, sides[1][best] * used])
