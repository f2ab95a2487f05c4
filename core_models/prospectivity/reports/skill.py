"""The table of skill and the prediction-rate curves, and the report that holds only those."""

import numpy as np

from ...reporting.page import ACCENT, MUTED, Page, new_figure
from ...reporting.writing import writing
from ...specs.defaults import SHARES
from ...specs.prospectivity import ValidateProspectivity
from ..validation.assessment import Assessment
from ..validation.finished_map import MapTest


def skill_header(assessment: Assessment) -> list[str]:
    aucs = ["AUC beyond nearness", "Plain AUC"] if assessment.matched else ["AUC"]
    return [*aucs, *(f"In the best {percent}%" for percent in SHARES)]


def skill_cells(assessment: Assessment, name: str) -> list[str]:
    plain, matched = assessment.plain[name], assessment.matched.get(name)
    aucs = ["{:.2f} ({:.2f}–{:.2f})".format(*own.auc) if own else "" for own in (matched, plain)]
    found = ["{:.0%} ({:.0%}–{:.0%})".format(*plain.found(percent)) for percent in SHARES]
    return [*aucs[not assessment.matched :], *found]


def add_skill(page: Page, assessment: Assessment) -> None:
    rows = [(name, *skill_cells(assessment, name)) for name in assessment.plain]
    page.table(["Ranking by", *skill_header(assessment)], rows)
    words = "AUC is the share of the ground that scores below a deposit, and chance gives 0.5. "
    if assessment.matched:
        words += f"Beyond nearness, each deposit is compared only with ground that is {assessment.matched_for}. "
    page.paragraph(f"{words}Brackets hold 95% intervals, widened for deposits that lie together.")
    figure = new_figure(7.5, 4.2)
    axes = figure.subplots()
    for (name, skill), colour in zip(assessment.plain.items(), (ACCENT, "#2b6ca3", "#c9a227"), strict=False):
        ground, found = np.sort(100 * (1 - skill.ranks)), np.linspace(0, 100, len(skill.ranks) + 1)
        width = 2.5 if colour == ACCENT else 1.3
        axes.step(np.r_[0, ground, 100], np.r_[found, 100], where="post", label=name, color=colour, linewidth=width)
    axes.plot([0, 100], [0, 100], ":", color=MUTED, label="chance")
    axes.set(xlabel="Ground searched, best first (%)", ylabel="Deposits found (%)", xlim=(0, 100), ylim=(0, 101))
    axes.legend(loc="lower right", frameon=False)
    page.figure(
        figure,
        "Prediction-rate curves. The steeper the start, the less ground must be searched. The area under a curve is "
        "its plain AUC.",
    )


def write_map_test(job: ValidateProspectivity, test: MapTest) -> None:
    with writing(job.output, f"Validation of {test.map_name}", job) as page:
        page.verdict(*test.assessment.verdict())
        independence = (
            "The map does not say which deposits it was made from. This measures skill only if these played no part "
            "in it, and are not next to deposits that did."
            if test.training_sites is None
            else f"The {test.training_sites} site(s) that trained the map are left out, with the ground beside them."
        )
        count = test.assessment.headline.count
        page.paragraph(
            f"{count} deposit(s) of '{test.deposits_name}' are ranked among the scored ground. {independence}"
        )
        add_skill(page, test.assessment)
