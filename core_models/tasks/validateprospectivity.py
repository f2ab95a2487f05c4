"""Any score raster against any deposits."""

import numpy as np

from .. import journal
from ..files import crs as systems
from ..files import vectors
from ..files.csv_output import save_table
from ..files.layer import Source
from ..files.rasters import Raster
from ..files.sites import usable_cells
from ..prospectivity.folds import block_numbers, block_side
from ..prospectivity.skill import Skill, percentiles, verdict
from ..reports.page import Page
from ..reports.provenance import add_provenance
from ..reports.skill import add_skill


def run(
    input: Source,
    deposits: Source,
    output: str,
    band: int = 1,
    area: Source | None = None,
    lower_is_better: bool = False,
    curve: str | None = None,
) -> dict[str, object]:
    with journal.recorded_problems() as problems:
        raster, known, limits = Raster(input).keep_band(band), vectors.Features(deposits), vectors.optional(area)
        systems.share(raster, known, limits)
        scores = raster.read(raster.grid.whole)[0] * (-1 if lower_is_better else 1)
        ground = ~np.isnan(scores)
        needs = {"on nodata": ground}
        if limits:
            ground = needs["outside the area"] = ground & limits.mask(raster.grid)
        cells, _ = usable_cells(known, raster.grid, needs)
    side = block_side(ground, cells)
    skill = Skill(percentiles(scores[*cells.T], scores[ground]), np.arange(len(cells)), block_numbers(cells, side))
    words, doubtful = verdict(skill, {})
    journal.info(f"{skill}.")
    (journal.warn if doubtful else journal.info)(words)

    page = Page(f"Validation of {raster.name}")
    page.verdict(words, doubtful)
    page.paragraph(
        f"{len(cells)} deposit(s) of '{known.name}' are ranked among all the scored ground. This measures skill only "
        "if they played no part in making the map, and are not next to deposits that did."
    )
    add_skill(page, {raster.name: skill})
    page.problems(problems)
    add_provenance(page, {"input": raster.name, "band": band, "deposits": known.name, "area": limits and limits.name})
    page.save(output)
    save_table(curve, ["ground_percent", "deposits_percent"], [(p, 100 * skill.found(p)[0]) for p in range(101)])
    return {"verdict": words, **skill.results()}
