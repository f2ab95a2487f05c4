"""A stack and its labels, ready for training."""

import math
from dataclasses import dataclass

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..evidence.census import Census, take_census
from ..geo import vectors
from ..geo.alignment import Aligned, regular_view
from ..geo.rasters import Raster
from ..geochemistry.columns import Column, Conventions, read_measurement
from ..specs.defaults import NEW_BEYOND_ACROSS, WINDOW_METHODS
from ..specs.layer import Source
from ..specs.prospectivity import Labelling, Testing, Training
from .labels import Labels, make_labels
from .leakage import refuse_copied_bands
from .model_input import require_distinct_names
from .sites import area_mask, open_areas, open_samples, open_sites, place, site_points, usable_cells
from .validation.folds import Fold, block_side, make_folds

MAX_BLOCKS, REPEATS = 1_000_000, 2


@dataclass
class Study:
    evidence: Aligned
    census: Census
    labels: Labels
    samples: np.ndarray | None  # their fractional rows and columns

    def folds(self, testing: Testing, settings: Training) -> list[Fold]:
        cell, labels = self.evidence.grid.ground_cell, self.labels
        side = max(round(testing.block_size / cell), 1) if testing.block_size else 0
        side = side or block_side(labels.ground, labels.deposits)
        buffer = math.ceil(labels.side / NEW_BEYOND_ACROSS) if testing.buffer is None else round(testing.buffer / cell)
        if (testing.block_size or testing.buffer) and (labels.ground.size / side**2 > MAX_BLOCKS or buffer > 8 * side):
            raise InputError(f"Blocks of {side * cell:g} m are too small for this grid and buffer. Raise BLOCK_SIZE.")
        # The paper's network trains too slowly to be tested more than once.
        return make_folds(labels, side, buffer, 1 if settings.method in WINDOW_METHODS else REPEATS, settings.seed)


def open_study(
    stack: Source, deposits: Source, seed: int, labelling: Labelling, samples: Source | None = None
) -> Study:
    raster, known, sampled = Raster(stack).classify(), open_sites(deposits), open_samples(samples)
    area = open_areas(labelling.training_area, "TRAINING_AREA")
    barren = None if labelling.barren is None else open_sites(labelling.barren)
    require_distinct_names(raster)
    place(raster, known, area, barren, sampled)
    evidence = regular_view(raster)
    grid, census = evidence.grid, take_census(evidence, evidence.bands)
    needs, ground = {"on nodata": census.complete}, census.complete
    if area:
        ground = needs["outside the training area"] = area_mask(area, grid, census.complete)
    weights = _weights(known, labelling.weight_field) if labelling.weight_field else None
    cells, weights = usable_cells(known, grid, needs, weights)
    positions = grid.positions(site_points(known, grid)[0])
    refuse_copied_bands(evidence, evidence.bands, census.sample, known.name, cells, positions)
    barren_cells = None
    if barren:
        elsewhere = np.ones_like(ground)
        elsewhere[*cells.T] = False
        barren_cells = usable_cells(barren, grid, {**needs, "in a deposit's cell": elsewhere})[0]
    journal.info(f"Training on {len(cells)} deposit(s), {len(evidence.bands)} layer(s) and {ground.sum():,} cells.")
    labels = make_labels(ground, cells, seed, weights, barren_cells)
    return Study(evidence, census, labels, grid.positions(site_points(sampled, grid)[0]) if sampled else None)


def _weights(deposits: vectors.Features, field: str) -> np.ndarray:
    weights = read_measurement(Column(field, deposits.column(field)), Conventions("values")).cells
    if (weights < 0).any() or not (weights > 0).any():
        raise InputError(f"The weights in '{field}' must be numbers of zero or more, and some above zero.")
    if blank := np.isnan(weights).sum():
        journal.warn(f"{blank} deposit(s) have no weight in '{field}', and get the median.")
    return np.where(np.isnan(weights), np.median(weights[weights > 0]), weights)
