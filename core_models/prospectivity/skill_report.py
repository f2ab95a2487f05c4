"""Prediction-rate curves, and the table that goes with them."""

from collections.abc import Mapping

import numpy as np

from ..reporting.page import ACCENT, MUTED, Page, new_figure
from ..specs.defaults import SHARES
from .skill import Skill

SKILL_HEADER = ["AUC", *(f"Found in the best {percent}%" for percent in SHARES)]


def skill_cells(skill: Skill) -> list[str]:
    found = ["{:.0%} ({:.0%}–{:.0%})".format(*skill.found(percent)) for percent in SHARES]
    return ["{:.2f} ({:.2f}–{:.2f})".format(*skill.auc), *found]


def add_skill(page: Page, skills: Mapping[str, Skill]) -> None:
    """The first is the one under test."""
    page.table(["Ranking by", *SKILL_HEADER], [(name, *skill_cells(skill)) for name, skill in skills.items()])
    figure = new_figure(7.5, 4.2)
    axes = figure.subplots()
    for (name, skill), colour in zip(skills.items(), (ACCENT, "#2b6ca3", "#c9a227"), strict=False):
        ground, found = np.sort(100 * (1 - skill.ranks)), np.linspace(0, 100, len(skill.ranks) + 1)
        width = 2.5 if colour == ACCENT else 1.3
        axes.step(np.r_[0, ground, 100], np.r_[found, 100], where="post", label=name, color=colour, linewidth=width)
    axes.plot([0, 100], [0, 100], ":", color=MUTED, label="chance")
    axes.set(xlabel="Ground searched, best first (%)", ylabel="Deposits found (%)", xlim=(0, 100), ylim=(0, 101))
    axes.legend(loc="lower right", frameon=False)
    page.figure(
        figure,
        "Prediction-rate curves: the steeper the start, the less ground must be searched. AUC is the area under "
        "the curve, 0.5 by chance. Brackets in the table are 95% intervals, widened for deposits that lie together.",
    )
