"""Any score raster against any deposits."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...engine import journal
from ...formats.csv_output import save_table
from ...geo import ground as on_ground
from ...geo.grid import Grid
from ...geo.rasters import Raster
from ...reporting.page import Page
from ...reporting.provenance import add_provenance
from ...specs import defaults
from ...specs.layer import Source
from ..folds import block_numbers, block_side
from ..labels import draw_background
from ..sites import area_mask, buffer_mask, open_areas, open_sites, place, usable_cells
from ..skill import Skill, percentiles, verdict
from ..skill_report import add_skill
from ..training_sites import TrainingSites, training_sites

NEARNESS = "distance to the deposits that trained it"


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
        raster, known, limits = Raster(input).keep_band(band), open_sites(deposits), open_areas(area, "AREA")
        place(raster, known, limits)
        scores = raster.read(raster.grid.whole)[0] * (-1 if lower_is_better else 1)
        ground = ~np.isnan(scores)
        needs = {"on nodata": ground}
        if limits:
            ground = needs["outside the area"] = area_mask(limits, raster.grid, ground)
        if trained := training_sites(raster):
            ground = needs["at or beside a site that trained the map"] = ground & ~_trained_cells(trained, raster.grid)
            advice = "A map is tested by deposits that it never saw. Its own report has the skill on hidden ground."
            cells, _ = usable_cells(known, raster.grid, needs, advice=advice)
        else:
            cells, _ = usable_cells(known, raster.grid, needs)
    side = block_side(ground, cells)
    skill = Skill(percentiles(scores[*cells.T], scores[ground]), np.arange(len(cells)), block_numbers(cells, side))
    baselines = {}
    if trained and len(trained.places):
        baselines[NEARNESS] = replace(skill, ranks=_ranks_by_nearness(trained, raster.grid, cells, ground))
    words, doubtful = verdict(skill, baselines)
    journal.info(f"{skill}.")
    (journal.warn if doubtful else journal.info)(words)

    page = Page(f"Validation of {raster.name}")
    page.verdict(words, doubtful)
    page.paragraph(
        f"{len(cells)} deposit(s) of '{known.name}' are ranked among the scored ground. "
        + (
            f"The {len(trained.places)} site(s) on the map that trained it are left out, with the ground beside them."
            if trained
            else "The map does not say which deposits it was made from. This measures skill only if these played no "
            "part in it, and are not next to deposits that did."
        )
    )
    add_skill(page, {raster.name: skill, **baselines})
    page.problems(problems)
    add_provenance(page, {"input": raster.name, "band": band, "deposits": known.name, "area": limits and limits.name})
    page.save(output)
    save_table(curve, ["ground_percent", "deposits_percent"], [(p, 100 * skill.found(p)[0]) for p in range(101)])
    return {"verdict": words, **skill.results()}


def _trained_cells(trained: TrainingSites, grid: Grid) -> np.ndarray:
    reach = defaults.KNOWN_WITHIN_CELLS * max(trained.cell_size, grid.ground_cell)
    return buffer_mask(shapely.points(trained.places), grid, reach)


def _ranks_by_nearness(trained: TrainingSites, grid: Grid, cells: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Deposits lie in camps, so a map that only draws rings round the known ones also finds some."""
    places = grid.centres(np.vstack([cells, draw_background(ground, np.random.default_rng(0))]))
    sites, places = (on_ground.in_metres(points, grid.crs, grid.bounds) for points in (trained.places, places))
    return percentiles(*np.split(-KDTree(sites).query(places)[0], [len(cells)]))
