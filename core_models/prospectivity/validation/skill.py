"""How well scores rank deposits, and how sure that figure is."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtrit

from ...specs.defaults import SHARES

FEW_DEPOSITS = 10
Z_95 = 1.96

Interval = tuple[float, float, float]  # estimate, and its 95% bounds


def percentiles(scores: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """The share of the ground that scores below each score. Ties count half."""
    ordered = np.sort(ground)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / (2 * len(ordered))


@dataclass
class Skill:
    """A percentile for each test, with the deposit tested and its cluster. Tests in one cluster are not independent."""

    ranks: np.ndarray
    deposits: np.ndarray
    clusters: np.ndarray
    redundancy: float = 1.0  # how many times further the tests are from independent
    chance_variance: float = 0.0  # of the mean percentile when the same pattern of deposits is moved elsewhere

    @classmethod
    def unpack(cls, stored: dict[str, Any]) -> Skill:
        ranks, deposits, clusters = (np.array(stored[name]) for name in ("ranks", "deposits", "clusters"))
        return cls(ranks, deposits, clusters, stored["redundancy"], stored.get("chance_variance", 0))

    @property
    def count(self) -> int:
        return len(np.unique(self.deposits))

    @property
    def independent(self) -> float:
        """How many unrelated deposits would tell as much."""
        sizes = np.unique(self.clusters, return_counts=True)[1]
        count = whole_clusters = float(sizes.sum() ** 2 / (sizes**2).sum())
        if len(sizes) > 1 and self.ranks.var():
            error = max(standard_error(self.ranks, self.clusters), 1e-6)
            measured = min(float(self.ranks.var(ddof=1)) / error**2, self.count)
            # A few clusters say little about how alike their members are, so then each counts about once.
            trust = len(sizes) / (len(sizes) + FEW_DEPOSITS)
            count = 1 / (trust / measured + (1 - trust) / whole_clusters)
        return count / self.redundancy

    @property
    def _against_chance(self) -> float:
        """Fewer still if the map has only a few broad highs, since chance then puts many camps on one together."""
        return 1 / max(1 / self.independent, 12 * self.chance_variance * self.redundancy)

    @property
    def auc(self) -> Interval:
        # By chance a percentile has a third of the variance of a coin toss.
        return wilson(float(self.ranks.mean()), 3 * self._against_chance)

    def found(self, percent: float) -> Interval:
        """The share of deposits in the best `percent` of the ground."""
        return wilson(float(np.mean(self.ranks > 1 - percent / 100)), self.independent)

    @property
    def p_value(self) -> float:
        """How often a map that knows nothing would do as well."""
        return float(ndtr((0.5 - self.auc[0]) * math.sqrt(12 * self._against_chance)))

    def clearly_beats(self, other: Skill) -> bool:
        """By a paired test over the clusters, on the deposits that both were tested with."""
        (shared, first, _), means = np.intersect1d(self.deposits, other.deposits, return_indices=True), []
        for own in (self, other):
            means.append(np.bincount(own.deposits, own.ranks)[shared] / np.bincount(own.deposits)[shared])
        gains, clusters = means[0] - means[1], self.clusters[first]
        if (count := len(np.unique(clusters))) <= 2:
            return False
        return bool(gains.mean() > stdtrit(count - 1, 0.975) * standard_error(gains, clusters) * self.redundancy**0.5)

    def __str__(self) -> str:
        return "AUC {:.3f} ({:.2f} to {:.2f})".format(*self.auc)

    def shares_found(self) -> dict[str, float]:
        return {f"found_{percent}": self.found(percent)[0] for percent in SHARES}


def standard_error(values: np.ndarray, clusters: np.ndarray) -> float:
    """Of a mean of clustered values."""
    totals = np.bincount(np.unique(clusters, return_inverse=True)[1], values - values.mean())
    return math.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1)) / len(values) if len(totals) > 1 else math.inf


def wilson(share: float, count: float) -> Interval:
    pull = Z_95**2 / count
    middle, half = (share + pull / 2) / (1 + pull), math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return share, max(middle - half, 0.0), min(middle + half, 1.0)
