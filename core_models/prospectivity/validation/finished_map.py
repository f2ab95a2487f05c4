"""Testing any score raster against any deposits."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...geo.rasters import Raster
from ...specs import defaults
from ...specs.layer import Source
from ..lattice import Lattice
from ..sites import area_mask, buffer_mask, open_areas, open_sites, place, usable_cells
from ..training_sites import training_sites
from .assessment import AS_NEAR, Assessment
from .folds import block_numbers, block_side
from .held_out import SHIFTS
from .matching import chance_variance, matched_percentiles, strata_of
from .skill import Skill, percentiles

NEARNESS = "distance to the deposits that trained it"


@dataclass
class MapTest:
    assessment: Assessment
    map_name: str
    deposits_name: str
    training_sites: int | None  # None if the map does not list them


def assess_map(source: Source, deposits: Source, band: int, area: Source | None, lower_is_better: bool) -> MapTest:
    raster, known, limits = Raster(source).keep_band(band), open_sites(deposits), open_areas(area, "AREA")
    place(raster, known, limits)
    grid, scores = raster.grid, raster.read(raster.grid.whole)[0] * (-1 if lower_is_better else 1)
    ground = ~np.isnan(scores)
    needs, advice = {"on nodata": ground}, "Check its CRS and extent."
    if limits:
        ground = needs["outside the area"] = area_mask(limits, grid, ground)
    if trained := training_sites(raster):
        reach = defaults.KNOWN_WITHIN_CELLS * max(trained.cell_size, grid.ground_cell)
        beside = buffer_mask(shapely.points(trained.places), grid, reach)
        ground = needs["at or beside a site that trained the map"] = ground & ~beside
        advice = "A map is tested by deposits that it never saw. Its own report has the skill on hidden ground."
    sites, _ = usable_cells(known, grid, needs, advice=advice)

    lattice, clusters = Lattice.over(ground), block_numbers(sites, block_side(ground, sites))
    cells, moved = np.vstack([sites, lattice.cells]), len(sites) + lattice.shifted(sites, SHIFTS)
    is_ground = np.arange(len(cells)) >= len(sites)

    def skill_of(ranks: np.ndarray) -> Skill:
        return Skill(ranks[: len(sites)], np.arange(len(sites)), clusters, 1, chance_variance(ranks[moved]))

    assessment = Assessment({raster.name: skill_of(percentiles(scores[*cells.T], scores[ground]))})
    if trained and len(trained.places):
        distances = KDTree(grid.positions(trained.places)).query(cells + 0.5)[0]
        assessment.plain[NEARNESS] = skill_of(percentiles(-distances, -distances[is_ground]))
        ranks = matched_percentiles(scores[*cells.T], strata_of(distances), is_ground)
        assessment.matched, assessment.matched_for = {raster.name: skill_of(ranks)}, AS_NEAR
    return MapTest(assessment, raster.name, known.name, len(trained.places) if trained else None)
