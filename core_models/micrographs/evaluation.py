"""A model's answers against the labels, photograph by photograph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from ..learning.metrics import Confusion
from .model import Segmenter
from .photograph import Photograph

THUMBNAIL_SIDE = 420


@dataclass
class Trial:
    """The pictures are thumbnails."""

    name: str
    confusion: Confusion
    pixels: np.ndarray
    labels: np.ndarray
    answers: np.ndarray

    @classmethod
    def of(cls, model: Segmenter, photograph: Photograph, classes: int) -> Trial:
        answers, step = model.places(photograph), -(-max(photograph.labels.shape) // THUMBNAIL_SIDE)
        pictures = (array[..., ::step, ::step].copy() for array in (photograph.pixels, photograph.labels, answers))
        return cls(photograph.name, Confusion.of(photograph.labels, answers, classes), *pictures)

    @property
    def modal_errors(self) -> np.ndarray:
        """Percentage points, for each class."""
        return 100 * np.abs(self.confusion.answered - self.confusion.actual) / self.confusion.counts.sum()


def pooled(trials: Sequence[Trial]) -> Confusion:
    return reduce(add, (trial.confusion for trial in trials))


def figures(trials: Sequence[Trial]) -> dict[str, float]:
    """The modal error is the mean over photographs and over the classes that any of them has."""
    total = pooled(trials)
    modal = np.mean([trial.modal_errors[total.actual > 0] for trial in trials])
    return {"mean_iou": total.mean_iou, "accuracy": total.accuracy, "modal_error": float(modal)}


def summary(trials: Sequence[Trial]) -> str:
    found = figures(trials)
    return (
        f"mean IoU {found['mean_iou']:.3f}, {found['accuracy']:.1%} of pixels right, and modal percentages off by "
        f"{found['modal_error']:.1f} points on average"
    )
