"""The report that compares settings."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..reporting.maps import Picture, side_by_side
from ..reporting.page import Page
from .skill import Skill
from .skill_report import SKILL_HEADER, skill_cells


def comparison_page(
    results: Mapping[str, Mapping[str, tuple[Skill, Picture]]], deposits: np.ndarray, problems: Sequence[str]
) -> Page:
    page = Page("Comparison of settings")
    page.paragraph(
        "One setting is changed at a time, and skill is measured on the same hidden blocks. Where the 95% intervals "
        "overlap widely, the difference may be luck. Picking the best row makes its figure optimistic."
    )
    for experiment, trials in results.items():
        page.heading(experiment.capitalize())
        page.table(["Setting", *SKILL_HEADER], [(name, *skill_cells(skill)) for name, (skill, _) in trials.items()])
        maps = {name: picture for name, (_, picture) in trials.items()}
        page.figure(side_by_side(maps, deposits), "Ground by rank, brightest best. Triangles are the known deposits.")
    page.problems(problems)
    return page
