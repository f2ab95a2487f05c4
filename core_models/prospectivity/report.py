"""The prospectivity report, for the person who decides where to drill."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..reporting.maps import Picture, map_figure, target_map
from ..reporting.page import ACCENT, MUTED, Page, new_figure
from .findings import Findings
from .skill_report import add_skill

LISTED_TARGETS, LISTED_LAYERS = 25, 30
TARGET_COLUMNS = {
    "target": "Target",
    "status": "Status",
    "area_km2": "Area (km²)",
    "max_score": "Peak score",
    "uncertainty": "Uncertainty",
    "flagged_pc": "Flagged (%)",
    "deposits": "Known deposits",
    "drivers": "Driven by",
    "peak_x": "Peak east",
    "peak_y": "Peak north",
}


def prospectivity_page(
    findings: Findings,
    scores: Picture,
    uncertainty: Picture,
    deposits: np.ndarray,
    targets: Mapping[str, np.ndarray],
    outlines: Sequence[np.ndarray],
    remark: str,
    problems: Sequence[str],
) -> Page:
    page = Page("Prospectivity report")
    page.verdict(*findings.verdict())
    page.figure(
        target_map(scores, deposits, outlines, np.column_stack([targets["peak_x"], targets["peak_y"]])),
        "The score ranks ground by its likeness to the known deposits. It is not a probability of finding ore. "
        "The known deposits score high because the model was trained on them; only the validation shows skill.",
    )
    _add_targets(page, targets, remark)
    page.heading("Validation")
    if findings.skills:
        repeats = f"This was done {len(findings.folds)} times, with the blocks shifted. " * (len(findings.folds) > 1)
        page.paragraph(
            f"The ground was cut into blocks of {findings.block_metres / 1000:.3g} km and dealt into "
            f"{max(findings.folds)} folds. Each fold, with a buffer of {findings.buffer_metres / 1000:.3g} km, was "
            f"hidden in turn, and its deposits were ranked among its ground by a model trained on the rest. {repeats}"
            "Known deposits lie where people have looked, so skill under cover or in a new district may be lower."
        )
        add_skill(page, findings.skills)
    else:
        page.paragraph("The model was not validated.")
    _add_importance(page, findings)

    page.heading("Uncertainty")
    figure = map_figure(uncertainty, 5.5)
    uncertainty.draw(figure.subplots(), "Uncertainty of the score", is_score=False)
    page.figure(figure, "How much the model's members disagree. It leaves out errors in the data themselves.")
    if findings.curve:
        page.heading("Training")
        figure = new_figure(7.5, 2.6)
        axes = figure.subplots()
        axes.plot(*np.transpose(findings.curve), color=ACCENT)
        axes.set(xlabel="Step", ylabel="Loss", ylim=0)
        page.figure(figure, "The network's loss on its own training data. A low loss is not skill.")
    page.problems([problem for problem in problems if problem != findings.verdict()[0]])
    return page


def _add_targets(page: Page, targets: Mapping[str, np.ndarray], remark: str) -> None:
    page.heading("Ranked targets")
    new = targets["status"] == "new"
    page.paragraph(
        f"{len(new)} targets cover {targets['area_km2'].sum():,.1f} km², and {new.sum()} of them are new. "
        f"{remark.strip()} "
        "'Flagged' is the share of a target that is unlike the training ground or lacks a layer."
    )
    # Known targets tend to lead, and must not crowd the new ones out of the list.
    listed = np.where(new, np.cumsum(new) <= LISTED_TARGETS, np.cumsum(~new) <= LISTED_TARGETS // 2)
    page.table(list(TARGET_COLUMNS.values()), zip(*(targets[name][listed] for name in TARGET_COLUMNS), strict=True))
    if not listed.all():
        page.paragraph(f"{(~listed).sum()} lower-ranked targets are not listed here.")


def _add_importance(page: Page, findings: Findings) -> None:
    page.heading("What the map rests on")
    names, falls = zip(*findings.ranked_layers()[:LISTED_LAYERS], strict=True)
    figure = new_figure(7.5, 0.9 + 0.21 * len(names))
    axes = figure.subplots()
    axes.barh(range(len(names)), falls, color=[ACCENT if fall > 0 else MUTED for fall in falls])
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Fall in score", ylim=(len(names) - 0.4, -0.6))
    page.figure(
        figure,
        f"How far the score of {'hidden' if findings.skills else 'known'} deposits falls when one layer is swapped "
        "for ordinary ground. Layers that resemble each other share the credit.",
    )
