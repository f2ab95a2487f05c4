"""The confusion matrix, and the measures that come from it."""

from dataclasses import dataclass

import numpy as np


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


@dataclass
class Confusion:
    """`counts[truth, answer]`. A measure is NaN for a class that gives it nothing to count."""

    counts: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, answers: np.ndarray, classes: int) -> Confusion:
        """Where either is negative, nothing is counted."""
        both = (truth >= 0) & (answers >= 0)
        pairs = truth[both].astype(np.intp) * classes + answers[both]
        return cls(np.bincount(pairs, minlength=classes**2).reshape(classes, classes))

    def __add__(self, other: Confusion) -> Confusion:
        return Confusion(self.counts + other.counts)

    @property
    def actual(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def answered(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    @property
    def accuracy(self) -> float:
        return float(_ratio(self.counts.trace(), self.counts.sum()))

    @property
    def class_accuracy(self) -> np.ndarray:
        """Of each class against all the rest."""
        return 1 - _ratio(self.actual + self.answered - 2 * self.counts.diagonal(), self.counts.sum())

    @property
    def precision(self) -> np.ndarray:
        return _ratio(self.counts.diagonal(), self.answered)

    @property
    def recall(self) -> np.ndarray:
        return _ratio(self.counts.diagonal(), self.actual)

    @property
    def iou(self) -> np.ndarray:
        return _ratio(self.counts.diagonal(), self.actual + self.answered - self.counts.diagonal())

    @property
    def mean_iou(self) -> float:
        """Over the classes that are really there."""
        return float(self.iou[self.actual > 0].mean())
