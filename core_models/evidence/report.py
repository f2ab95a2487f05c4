"""The principal components report: scree and loading plots."""

from collections.abc import Sequence

import numpy as np

from ..reporting.page import ACCENT, Page, new_figure
from .components import Components


def components_page(components: Components, channels: Sequence[str], problems: Sequence[str]) -> Page:
    page, count = Page("Principal components"), len(components.names)
    figure = new_figure()
    axes = figure.subplots()
    axes.bar_label(axes.bar(range(count), 100 * components.explained, color=ACCENT), fmt="%.1f", fontsize=7)
    axes.set_xticks(range(count), components.names, rotation=90)
    axes.set_ylabel("Variance explained (%)")
    page.figure(figure, "Scree plot: each component's share of the variance of its group.")

    figure = new_figure(min(3.5 + 0.35 * count, 9.5), 1.5 + 0.2 * len(channels))
    axes, limit = figure.subplots(), np.abs(components.loadings).max()
    image = axes.imshow(
        components.loadings.T, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
    )
    axes.set_xticks(range(count), components.names, rotation=90)
    axes.set_yticks(range(len(channels)), channels)
    figure.colorbar(image, label="Loading")
    page.figure(figure, "Loadings. Layers of one colour in a column rise and fall together.")
    page.problems(problems)
    return page
