"""The report that compares settings."""

from collections.abc import Mapping

import numpy as np

from ...reporting.maps import Picture, side_by_side
from ...reporting.writing import writing
from ...specs.prospectivity import CompareSettings
from ..validation.assessment import MODEL, Assessment
from .skill import skill_cells, skill_header


def write_comparison(
    job: CompareSettings, results: Mapping[str, Mapping[str, tuple[Assessment, Picture]]], deposits: np.ndarray
) -> None:
    with writing(job.output, "Comparison of settings", job) as page:
        page.paragraph(
            "One setting is changed at a time, and skill is measured on the same hidden blocks. Where the 95% "
            "intervals overlap widely, the difference may be chance. Picking the best row makes its figure optimistic."
        )
        for experiment, trials in results.items():
            page.heading(experiment.capitalize())
            header = skill_header(next(iter(trials.values()))[0])
            page.table(["Setting", *header], [(name, *skill_cells(own, MODEL)) for name, (own, _) in trials.items()])
            maps = side_by_side({name: picture for name, (_, picture) in trials.items()}, deposits)
            page.figure(maps, "Ground by rank, brightest best. Triangles are the known deposits.")
