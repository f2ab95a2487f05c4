"""The part of the report that says what a map rests on."""

import math

import numpy as np
from matplotlib.axes import Axes

from ...engine.quantities import number_text
from ...reporting.page import ACCENT, MUTED, Page, new_figure
from ..training import Fit
from ..validation.importance import Influence
from ..validation.skill import percentiles

LISTED_GROUPS, CURVES, CURVE_CLASSES, LISTED_UNITS, LISTED_CONTRASTS = 20, 6, 12, 8, 25
LONGEST_LABEL = 55
CONTRAST_HEADER = ("Layer", "Pattern", "Ground (%)", "Deposits", "W+", "W−", "Contrast", "Studentised")


def add_evidence(page: Page, fit: Fit) -> None:
    page.heading("What the map rests on")
    if fit.influences:
        _add_importance(page, fit)
        _add_responses(page, fit.influences[:CURVES])
    else:
        page.paragraph("The importance of the layers is measured on hidden deposits, so it needs the validation.")
    page.heading("Weights of evidence")
    page.paragraph(
        "Each layer is taken alone, with all the known deposits, and cut where it best sets them apart. W+ and W− are "
        "the weights on and off the pattern. The studentised contrast treats deposits as independent and the cut as "
        "chosen beforehand, so even a useless layer often passes 2. The importance above is the better guide."
    )
    page.table(CONTRAST_HEADER, fit.contrasts[:LISTED_CONTRASTS])
    if rest := len(fit.contrasts[LISTED_CONTRASTS:]):
        page.paragraph(f"WEIGHTS_TABLE has the other {rest} rows too.")


def _shortened(name: str, most: int = LONGEST_LABEL) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most // 2) :]}"


def _add_importance(page: Page, fit: Fit) -> None:
    listed = fit.influences[:LISTED_GROUPS]
    figure = new_figure(8.5, 0.9 + 0.23 * len(listed))
    axes = figure.subplots()
    colours = [ACCENT if fit.clearly_helps(own) else "#aab2b8" for own in listed]
    margins = [own.margin if math.isfinite(own.margin) else 0 for own in listed]
    axes.barh(range(len(listed)), [own.importance for own in listed], xerr=margins, color=colours, ecolor=MUTED)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set_yticks(range(len(listed)), [_shortened(own.name) for own in listed])
    axes.set(xlabel="AUC lost without it", ylim=(len(listed) - 0.4, -0.6))
    page.figure(
        figure,
        "The skill on hidden deposits that is lost when a group of related layers is swapped for that of other ground, "
        "with 95% intervals. Only the coloured groups clearly help.",
    )
    for own in (own for own in listed if len(own.bands) > 3):
        page.paragraph(f"The group of {own.bands[0].name} is {', '.join(band.name for band in own.bands)}.")


def _add_responses(page: Page, influences: list[Influence]) -> None:
    figure = new_figure(9.5, 2.5 * math.ceil(len(influences) / 3))
    for place, influence in enumerate(influences, 1):
        axes = figure.add_subplot(math.ceil(len(influences) / 3), 3, place)
        (_draw_units if influence.leader.is_category else _draw_curve)(axes, influence)
        axes.set_title(_shortened(influence.leader.name, 40), fontsize=9)
    # One scale, so that a weak layer looks weak.
    curves = [axes for axes, own in zip(figure.axes, influences, strict=True) if not own.leader.is_category]
    for axes in curves[1:]:
        axes.sharey(curves[0])
        axes.autoscale(axis="y")
    page.figure(
        figure,
        "Response curves: what each group adds to the score, against the value of its leading layer. Each step across "
        "is an equal share of the ground, and the ticks mark the known deposits. A flat curve means that the model "
        "uses the layer's pattern and not its level.",
    )


def _draw_curve(axes: Axes, influence: Influence) -> None:
    standing = percentiles(influence.values, influence.values)
    classes = np.unique((standing * CURVE_CLASSES).astype(int), return_inverse=True)[1]
    across, effects = (np.bincount(classes, own) / np.bincount(classes) for own in (standing, influence.effects))
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.plot(across, effects, "o-", color=ACCENT, markersize=3)
    found = percentiles(influence.at_deposits, influence.values)
    axes.plot(found, np.full(len(found), 0.03), "|", color="black", alpha=0.5, transform=axes.get_xaxis_transform())
    shares = np.array([0.05, 0.5, 0.95])
    axes.set_xticks(shares, [number_text(value) for value in np.quantile(influence.values, shares)])
    axes.set(xlim=(0, 1), ylabel="Added to the score")


def _draw_units(axes: Axes, influence: Influence) -> None:
    codes, units = np.unique(influence.values, return_inverse=True)
    effects = np.bincount(units, influence.effects) / np.bincount(units)
    shown = np.argsort(effects)[-LISTED_UNITS:]
    axes.barh(range(len(shown)), effects[shown], color=ACCENT)
    axes.set_yticks(range(len(shown)), [_shortened(influence.leader.label(code), 20) for code in codes[shown].tolist()])
    axes.set(xlabel="Added to the score")
