"""A model's predictions against the labels, photograph by photograph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from ..engine import journal
from ..formats.legends import LegendLike, read_legend
from ..formats.pairing import Batch
from ..learning.holdout import Verdict
from ..learning.legend import Legend
from ..learning.metrics import Confusion
from ..reporting.classification import MEASURES, measure_rows
from .labelled_photographs import read_labelled
from .photograph import Photograph

if TYPE_CHECKING:
    from .model import MicrographModel

THUMBNAIL_SIDE = 420


@dataclass
class Trial:
    """A model's test on one photograph. The pictures are thumbnails."""

    name: str
    confusion: Confusion
    pixels: np.ndarray
    labels: np.ndarray
    predicted: np.ndarray

    @classmethod
    def of(cls, model: MicrographModel, photograph: Photograph, classes: int) -> Trial:
        predicted, step = model.places(photograph), -(-max(photograph.labels.shape) // THUMBNAIL_SIDE)
        pictures = (array[..., ::step, ::step].copy() for array in (photograph.pixels, photograph.labels, predicted))
        return cls(photograph.name, Confusion.of(photograph.labels, predicted, classes), *pictures)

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


def measure_table(confusion: Confusion, legend: Legend) -> tuple[list[str], list[list[object]]]:
    """The header and rows of each mineral's measures, followed by its row of the confusion matrix."""
    counts = confusion.counts[confusion.actual + confusion.answered > 0]
    rows = [[*row, *predicted] for row, predicted in zip(measure_rows(confusion, legend.names), counts, strict=True)]
    return ["mineral", "pixels", *MEASURES, *(f"as {name}" for name in legend.names)], rows


def evaluate(
    model: MicrographModel, images: Batch, labels: Batch, legend: LegendLike, class_field: str, unpainted: str
) -> tuple[list[Trial], Legend, Verdict]:
    """The legend that comes back also has the classes that only the labels show."""
    classes = model.legend.with_entries_of(read_legend(legend))
    with journal.stage(0, 0.2):
        photographs = read_labelled(images, labels, classes, class_field, unpainted)
    if seen := [photograph.name for photograph in photographs if photograph.fingerprint in model.seen]:
        journal.warn(f"The model learned from {journal.listing(seen)}, so these figures overstate its skill.")
    with journal.stage(0.2, 1):
        trials = journal.staged_map(partial(Trial.of, model, classes=len(classes)), photographs)
    text = f"On {len(trials)} photograph(s): {summary(trials)}."
    journal.info(text)
    return trials, classes, Verdict(text + f" The model learned from {len(seen)} of them." * bool(seen), bool(seen))
