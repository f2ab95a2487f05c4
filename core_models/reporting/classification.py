"""What every classifier's report shows: its measures, its confusions and its learning curve."""

from collections.abc import Sequence

import numpy as np

from ..learning.metrics import Confusion
from .page import ACCENT, Page, new_figure

MEASURES = ["accuracy", "precision", "recall", "iou"]
NUMBERED_UP_TO = 16


def measure_rows(confusion: Confusion, names: Sequence[str]) -> list[list[object]]:
    """Each class's name, its true count and its MEASURES."""
    columns = (names, confusion.actual, confusion.class_accuracy, confusion.precision, confusion.recall, confusion.iou)
    present = confusion.actual + confusion.answered > 0
    return [list(row) for row, shown in zip(zip(*columns, strict=True), present, strict=True) if shown]


def add_confusion(page: Page, confusion: Confusion, names: Sequence[str], counted: str) -> None:
    page.table(["Class", counted, "Accuracy", "Precision", "Recall", "IoU"], measure_rows(confusion, names))
    rows, columns = np.flatnonzero(confusion.actual), np.flatnonzero(confusion.actual + confusion.answered)
    shares = 100 * confusion.counts[np.ix_(rows, columns)] / confusion.actual[rows, None]
    side = float(np.clip(2.2 + 0.4 * len(rows), 3.5, 9))
    figure = new_figure(side + 1, side)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(shares, cmap="Oranges", vmin=0, vmax=100), shrink=0.6, label="% of the true class")
    axes.set_xticks(
        range(len(columns)),
        [names[place] for place in columns.tolist()],
        rotation=60,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set_yticks(range(len(rows)), [names[place] for place in rows.tolist()])
    axes.set(xlabel="Answer", ylabel="Truth")
    for (row, column), share in np.ndenumerate(shares):
        if share >= 0.5 and len(columns) <= NUMBERED_UP_TO:
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color="white" if share > 60 else "black")
    page.figure(figure, "The confusion matrix. Each row shows where one true class went.")


def add_curves(page: Page, curves: Sequence[Sequence[tuple[int, float]]], caption: str) -> None:
    """The curves end to end."""
    figure, start = new_figure(9.5, 2.6), 0
    axes = figure.subplots()
    for curve in curves:
        steps, losses = np.array(curve).T
        axes.plot(start + steps, losses, color=ACCENT)
        start += steps[-1]
    axes.set(xlabel="Step", ylabel="Training loss", ylim=(0, None))
    page.figure(figure, caption)
