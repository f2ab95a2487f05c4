"""Fringes over their image, and the distributions that papers show."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from ..formats.naming import distinct
from ..reporting.page import Page, new_figure
from ..reporting.writing import writing
from ..specs.fringes import CompareFringes, ExtractFringes
from ..specs.layer import as_layer
from .hrtem import Micrograph
from .lines import Line
from .matching import Agreement
from .measures import SHEET_CLASSES, STACKED, measure

Measures = Mapping[str, np.ndarray]

LINE_COLOURS = ("#ffd400", "#00c8ff")
CLOSE_UP = 300
ROSE_BINS = np.radians(np.arange(0, 181, 10))
AGREEMENT = {
    "accuracy": "Pixel accuracy",
    "precision": "Pixel precision",
    "recall": "Pixel recall",
    "iou": "Pixel IoU",
    "fringe_precision": "Fringes found that match one in the reference",
    "fringe_recall": "Fringes of the reference that are matched",
    "length_precision": "Length found that lies on the reference",
    "length_recall": "Length of the reference that is found",
}


def write_extraction(
    path: str,
    job: ExtractFringes,
    image: Micrograph,
    lines: Sequence[Line],
    measured: Sequence[tuple[str, Measures]],
    classes: Mapping[str, float],
    remark: str,
) -> None:
    """`measured` has the name and measures of this image, and then of those that it is set beside."""
    with writing(path, f"Lattice fringes of {image.name}", job, pixel_size=image.pixel) as page:
        page.paragraph(remark)
        add_overlay(page, image.grey, [lines], f"The {job.tracing.fringes} fringes that were traced, with a close-up.")
        page.heading("Measures")
        names, measures = zip(*measured, strict=True)
        add_distributions(page, dict(zip(distinct(names), measures, strict=True)), classes)
        if not job.classes:
            page.paragraph(
                "These are the limits in common use after Van Niekerk and Mathews, not checked against their table. "
                "CLASSES takes your own."
            )


def write_comparison(
    path: str, job: CompareFringes, image: Micrograph, agreement: Agreement, sets: Sequence[Sequence[Line]]
) -> None:
    names = distinct(as_layer(source).name for source in (job.input, job.reference))
    with writing(path, "Comparison of fringes", job, pixel_size=image.pixel) as page:
        add_agreement(page, {names[0]: agreement})
        add_overlay(page, image.grey, sets, f"{names[0]} in yellow, and the reference {names[1]} in blue.")
        page.heading("Side by side")
        measures = {name: measure(lines, image.known_pixel) for name, lines in zip(names, sets, strict=True)}
        add_distributions(page, measures, SHEET_CLASSES)


def add_overlay(page: Page, grey: np.ndarray, sets: Sequence[Sequence[Line]], caption: str) -> None:
    """The whole image, and a close-up of the middle of its fringes."""
    figure, step = new_figure(9.5, 4.9), 1 + max(grey.shape) // 1500
    (whole, close), (low, high) = figure.subplots(1, 2), np.nanquantile(grey, (0.003, 0.997))
    starts = np.array([line[0] for lines in sets for line in lines]).reshape(-1, 2)
    middle = (
        starts[np.abs(starts - np.median(starts, axis=0)).sum(axis=1).argmin()]
        if len(starts)
        else np.array(grey.shape) / 2
    )
    side = min(CLOSE_UP, min(grey.shape) // 2)
    top, left = (middle - side / 2).clip(0, np.array(grey.shape) - side).astype(int)
    extent = (-0.5, grey.shape[1] - 0.5, grey.shape[0] - 0.5, -0.5)
    whole.imshow(grey[::step, ::step], cmap="gray", vmin=low, vmax=high, extent=extent)
    close.imshow(
        grey[top : top + side, left : left + side],
        cmap="gray",
        vmin=low,
        vmax=high,
        extent=(left - 0.5, left + side - 0.5, top + side - 0.5, top - 0.5),
    )
    for axes, width in ((whole, min(300 / max(grey.shape), 0.7)), (close, 1)):
        # A reference lies under what was found and is wider, so that both show where they agree.
        for lines, colour, weight in reversed(list(zip(sets, LINE_COLOURS, (1, 2.6), strict=False))):
            axes.add_collection(
                LineCollection(
                    [line[:, ::-1] for line in lines], colors=colour, linewidths=width * weight, rasterized=True
                ),
                autolim=False,
            )
        axes.set_axis_off()
    page.figure(figure, caption)


def add_agreement(page: Page, results: Mapping[str, Agreement]) -> None:
    figures = [found.figures() for found in results.values()]
    page.table(
        ["Measure (%)", *results], [[label, *(100 * own[name] for own in figures)] for name, label in AGREEMENT.items()]
    )
    page.paragraph(
        "Lines are drawn 3 pixels wide for the pixel measures. An empty result has a high pixel accuracy, so go by the "
        "fringes: two match if 80% of each lies within 2 pixels of the other."
    )


def _mean(values: np.ndarray) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan


def _summary(measures: Measures) -> list[object]:
    lengths, layers = measures["length_nm"], measures["stack_layers"]
    mean = (lengths * np.exp(2j * np.radians(measures["orientation"]))).sum() / lengths.sum()
    stacked = layers > 1
    height = stacked.sum() / (1 / layers[stacked]).sum() if stacked.any() else np.nan
    return [
        len(lengths),
        lengths.mean(),
        np.median(lengths),
        _mean(measures["tortuosity"]),
        _mean(measures["spacing_nm"]),
        100 * stacked.mean(),
        height,
        np.degrees(np.angle(mean)) / 2 % 180,
        abs(mean),
    ]


def add_distributions(page: Page, sets: Mapping[str, Measures], classes: Mapping[str, float]) -> None:
    sets = {name: measures for name, measures in sets.items() if len(measures["length_nm"])}
    if not sets:
        page.paragraph("No fringe was found.")
        return
    labels = [
        "Fringes",
        "Mean length (nm)",
        "Median length (nm)",
        "Mean tortuosity",
        "Mean spacing (nm)",
        "In stacks (%)",
        "Mean layers in a stack",
        "Mean direction (degrees)",
        "Alignment (0 to 1)",
    ]
    page.table(["", *sets], zip(labels, *map(_summary, sets.values()), strict=True))
    figure = new_figure(9.5, 6.4)
    rose, lengths, spacings, stacks = (figure.add_subplot(2, 2, place, polar=place == 1) for place in range(1, 5))
    longest = max(np.quantile(measures["length_nm"], 0.99) for measures in sets.values())
    tallest = max(measures["stack_layers"].max() for measures in sets.values())
    style: dict[str, Any] = {"histtype": "step" if len(sets) > 1 else "bar", "linewidth": 1.5}
    for name, measures in sets.items():
        each = np.full(len(measures["length_nm"]), 100 / len(measures["length_nm"]))
        shares = np.histogram(
            np.radians(measures["orientation"]),
            ROSE_BINS,
            weights=100 * measures["length_nm"] / measures["length_nm"].sum(),
        )[0]
        rose.bar(
            np.r_[ROSE_BINS[:-1], ROSE_BINS[:-1] + np.pi],
            np.tile(shares, 2),
            ROSE_BINS[1],
            align="edge",
            alpha=1 / len(sets) ** 0.7,
            label=f" {name}",
        )
        lengths.hist(measures["length_nm"].clip(max=longest), 30, range=(0, longest), weights=each, **style)
        spacings.hist(np.nan_to_num(measures["spacing_nm"]), 28, range=STACKED, weights=each, **style)
        stacks.hist(measures["stack_layers"], tallest, range=(0.5, tallest + 0.5), weights=each, **style)
    rose.set_title("Direction (% of length)")
    rose.set_yticks(rose.get_yticks()[1:-1:2])
    stacks.locator_params(axis="x", integer=True)
    for axes, label in ((lengths, "Length (nm)"), (spacings, "Spacing (nm)"), (stacks, "Layers in the fringe's stack")):
        axes.set(xlabel=label, ylabel="Fringes (%)")
    if len(sets) > 1:
        figure.legend(loc="outside lower center", ncols=min(len(sets), 4), frameon=False)
    page.figure(
        figure, "Directions are anticlockwise from the image's x axis. The last bar of lengths holds all longer ones."
    )
    page.heading("Aromatic sheet classes")
    limits = [*classes.values(), np.inf]
    percents = [
        100 * np.histogram(measures["length_nm"], limits)[0] / len(measures["length_nm"]) for measures in sets.values()
    ]
    page.table(
        ["Class", "From (nm)", *(f"{name} (%)" for name in sets)], zip(classes, limits[:-1], *percents, strict=True)
    )
