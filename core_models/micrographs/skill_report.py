"""How well a micrograph model does."""

from collections.abc import Sequence

import numpy as np

from ..learning.legend import Legend
from ..reporting.class_maps import add_key, coloured
from ..reporting.classification import add_confusion
from ..reporting.page import Page, new_figure
from .evaluation import Trial, pooled


def add_training(page: Page, trials: Sequence[Trial], areas: np.ndarray, legend: Legend) -> None:
    """`areas` counts the labelled pixels by (photograph, class)."""
    if trials:
        page.paragraph(
            "Each figure comes from a network that had not seen the photograph. The saved model went on to learn from "
            "all of them. Photographs of the same section, or from the same day, flatter it."
        )
        add_trials(page, trials, legend)
    page.heading("Training")
    columns = legend.codes, legend.names, 100 * areas.sum(axis=0) / areas.sum(), (areas > 0).sum(axis=0)
    page.table(["Code", "Class", "Of the labels (%)", "Photographs"], zip(*columns, strict=True))


def add_trials(page: Page, trials: Sequence[Trial], legend: Legend) -> None:
    page.heading("Each mineral")
    add_confusion(page, pooled(trials), legend.names, "Pixels")
    page.heading("Each photograph")
    ranked = sorted(trials, key=lambda trial: trial.confusion.accuracy)
    rows = [
        (
            trial.name,
            100 * trial.confusion.accuracy,
            trial.modal_errors.max(),
            legend.names[trial.modal_errors.argmax()],
        )
        for trial in ranked
    ]
    page.table(["Photograph", "Pixels right (%)", "Greatest modal error (points)", "In"], rows)
    shown = [ranked[index] for index in sorted({0, len(ranked) // 2, len(ranked) - 1})]
    figure = new_figure(9.5, 2.55 * len(shown) + 0.6)
    for row, trial in zip(figure.subplots(len(shown), 3, squeeze=False), shown, strict=True):
        pictures = (np.moveaxis(trial.pixels, 0, -1), coloured(trial.labels, legend), coloured(trial.predicted, legend))
        for axes, picture, title in zip(row, pictures, (trial.name, "Labels", "Model"), strict=True):
            axes.imshow(picture)
            axes.set_title(title)
            axes.set_axis_off()
    add_key(figure, legend)
    page.figure(figure, "The worst photograph, a middling one and the best.")
