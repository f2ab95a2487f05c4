"""The principal components report: scree and loading plots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ..reporting.page import ACCENT, new_figure
from ..reporting.writing import writing
from ..specs.evidence import Pca
from .components import Components


def write_components_report(path: str, job: Pca, components: Components, channels: Sequence[str]) -> None:
    with writing(path, "Principal components", job) as page:
        page.figure(_scree_plot(components), "Scree plot: each component's share of the variance of its group.")
        caption = "Loadings. Layers of one colour in a column rise and fall together."
        page.figure(_loading_plot(components, channels), caption)


def _scree_plot(components: Components) -> Figure:
    figure, count = new_figure(), len(components.names)
    axes = figure.subplots()
    axes.bar_label(axes.bar(range(count), 100 * components.explained, color=ACCENT), fmt="%.1f", fontsize=7)
    axes.set_xticks(range(count), components.names, rotation=90)
    axes.set_ylabel("Variance explained (%)")
    return figure


def _loading_plot(components: Components, channels: Sequence[str]) -> Figure:
    count = len(components.names)
    figure = new_figure(min(3.5 + 0.35 * count, 9.5), 1.5 + 0.2 * len(channels))
    axes, limit = figure.subplots(), np.abs(components.loadings).max()
    image = axes.imshow(
        components.loadings.T, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
    )
    axes.set_xticks(range(count), components.names, rotation=90)
    axes.set_yticks(range(len(channels)), channels)
    figure.colorbar(image, label="Loading")
    return figure
