"""How well scores rank deposits, and how sure that figure is."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from ..specs.defaults import SHARES

FEW_DEPOSITS = 10
Z_95 = 1.96
# People try many runs and keep the best, so a result that is merely significant still gets a caution.
BEYOND_LUCK = 0.005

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

    @property
    def count(self) -> int:
        return len(np.unique(self.deposits))

    @property
    def independent(self) -> float:
        """How many unrelated deposits would tell as much."""
        sizes = np.unique(self.clusters, return_counts=True)[1]
        whole_clusters = float(sizes.sum() ** 2 / (sizes**2).sum())
        if len(sizes) < 2 or not self.ranks.var():
            return whole_clusters / self.redundancy
        measured = min(float(self.ranks.var(ddof=1)) / max(_error(self.ranks, self.clusters) ** 2, 1e-12), self.count)
        # A few clusters say little about how alike their members are, so then each counts about once.
        trust = len(sizes) / (len(sizes) + FEW_DEPOSITS)
        return 1 / (trust / measured + (1 - trust) / whole_clusters) / self.redundancy

    @property
    def auc(self) -> Interval:
        # By chance a percentile has a third of the variance of a coin toss.
        return _wilson(float(self.ranks.mean()), 3 * self.independent)

    def found(self, percent: float) -> Interval:
        """The share of deposits in the best `percent` of the ground."""
        return _wilson(float(np.mean(self.ranks > 1 - percent / 100)), self.independent)

    @property
    def luck(self) -> float:
        """How often a map that knows nothing would do as well."""
        return float(ndtr((0.5 - self.auc[0]) * math.sqrt(12 * self.independent)))

    def clearly_beats(self, other: Skill) -> bool:
        gains, count = self.ranks - other.ranks, len(np.unique(self.clusters))
        return bool(
            count > 2 and gains.mean() > stdtrit(count - 1, 0.975) * _error(gains, self.clusters) * self.redundancy**0.5
        )

    def __str__(self) -> str:
        auc, low, high = self.auc
        found = ", ".join(
            "{:.0%} ({:.0%} to {:.0%}) in the best {}%".format(*self.found(percent), percent) for percent in SHARES
        )
        return f"AUC {auc:.3f} ({low:.2f} to {high:.2f}); found {found}"

    def results(self) -> dict[str, float]:
        return {"auc": self.auc[0], **{f"found_{percent}": self.found(percent)[0] for percent in SHARES}}


def verdict(model: Skill, baselines: dict[str, Skill]) -> tuple[str, bool]:
    """Plain words on the model's skill, and whether they are a warning."""
    found = f"The best 10% of the ground holds {model.found(10)[0]:.0%} of the deposits tested."
    doubtful = model.luck > BEYOND_LUCK
    if model.auc[1] <= 0.5:
        sentences = ["The map ranks these deposits no better than chance could. Do not drill on it."]
    elif doubtful:
        sentences = [
            f"The map may be no better than chance, which does as well one time in {1 / model.luck:.0f}.",
            found,
        ]
    else:
        sentences = [found]
    for name, baseline in baselines.items():
        if model.clearly_beats(baseline):
            sentences.append(f"It is clearly better than {name}.")
        elif model.auc[0] > baseline.auc[0]:
            sentences.append(f"It is ahead of {name}, but within the noise, so it may be no better.")
        else:
            sentences.append(f"It is no better than {name}.")
            doubtful = True
    if baselines and not any(map(model.clearly_beats, baselines.values())):
        doubtful = True
    if model.count < FEW_DEPOSITS:
        sentences.append(f"With only {model.count} deposit(s) to test on, validation can tell very little.")
        doubtful = True
    return " ".join(sentences), doubtful


def _error(values: np.ndarray, clusters: np.ndarray) -> float:
    """The standard error of a mean of clustered values."""
    totals = np.bincount(np.unique(clusters, return_inverse=True)[1], values - values.mean())
    return math.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1)) / len(values)


def _wilson(share: float, count: float) -> Interval:
    pull = Z_95**2 / count
    middle, half = (share + pull / 2) / (1 + pull), math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return share, max(middle - half, 0.0), min(middle + half, 1.0)
