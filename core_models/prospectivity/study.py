"""A stack and its labels, ready for training."""

from dataclasses import dataclass

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..evidence.census import Census, take_census
from ..geo import vectors
from ..geo.alignment import Aligned, regular_view
from ..geo.rasters import Raster
from ..geochemistry.columns import Column, Conventions, read_measurement
from ..specs.defaults import DEALS, WINDOW_METHODS
from ..specs.layer import Source
from ..specs.prospectivity import Training
from .folds import Folds, block_side, deal_folds
from .labels import Labels, make_labels
from .leakage import refuse_copied_bands
from .model_input import require_distinct_names
from .sites import area_mask, open_areas, open_sites, place, site_points, usable_cells

MAX_BLOCKS = 1_000_000


@dataclass
class Study:
    evidence: Aligned
    census: Census
    ground: np.ndarray  # the cells that may carry labels
    labels: Labels

    def folds(self, block_size: float | None, buffer: float | None, settings: Training) -> list[Folds]:
        cell = self.evidence.grid.ground_cell
        side = max(round(block_size / cell), 1) if block_size else block_side(self.ground, self.labels.deposits)
        rim = None if buffer is None else round(buffer / cell)
        if self.ground.size / side**2 > MAX_BLOCKS or (rim or 0) > 4 * side:
            raise InputError(f"Blocks of {side * cell:g} m are too small for this grid and buffer. Raise BLOCK_SIZE.")
        # The paper's network trains too slowly to deal more than once.
        deals = 1 if settings.method in WINDOW_METHODS else DEALS
        return deal_folds(self.evidence.shape, self.labels, side, rim, deals, settings.seed)


def open_study(
    input: Source,
    deposits: Source,
    seed: int,
    training_area: Source | None = None,
    barren: Source | None = None,
    weight_field: str = "",
) -> Study:
    raster, known = Raster(input).classify(), open_sites(deposits)
    area, dry = open_areas(training_area, "TRAINING_AREA"), None if barren is None else open_sites(barren)
    require_distinct_names(raster)
    place(raster, known, area, dry)
    evidence = regular_view(raster)
    census = take_census(evidence, evidence.bands)
    needs, ground = {"on nodata": census.complete}, census.complete
    if area:
        ground = needs["outside the training area"] = area_mask(area, evidence.grid, census.complete)
    cells, weights = usable_cells(known, evidence.grid, needs, _weights(known, weight_field) if weight_field else None)
    positions = evidence.grid.positions(site_points(known, evidence.grid)[0])
    refuse_copied_bands(evidence, evidence.bands, census.sample, known.name, cells, positions)
    barren_cells = None
    if dry:
        elsewhere = np.ones_like(ground)
        elsewhere[*cells.T] = False
        barren_cells = usable_cells(dry, evidence.grid, {**needs, "in a deposit's cell": elsewhere})[0]
    journal.info(f"Training on {len(cells)} deposit(s), {len(evidence.bands)} layer(s) and {ground.sum():,} cells.")
    return Study(evidence, census, ground, make_labels(ground, cells, seed, weights, barren_cells))


def _weights(deposits: vectors.Features, field: str) -> np.ndarray:
    weights = read_measurement(Column(field, deposits.column(field)), Conventions("values")).cells
    if (weights < 0).any() or not (weights > 0).any():
        raise InputError(f"The weights in '{field}' must be numbers of zero or more, and some above zero.")
    if blank := np.isnan(weights).sum():
        journal.warn(f"{blank} deposit(s) have no weight in '{field}', and get the median.")
    return np.where(np.isnan(weights), np.median(weights[weights > 0]), weights)
