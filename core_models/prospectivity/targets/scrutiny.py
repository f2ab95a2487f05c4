"""What a model can add to its targets: how stable each is, and what drives it."""

import numpy as np

from ...geo import crs as systems
from ..lattice import Lattice
from ..methods.committee import Committee
from ..methods.scorer import MEMBERS, Channels
from ..model import Model
from ..model_input import ModelInput
from .choosing import smoothed, threshold, usual_cells
from .delineation import TargetTable
from .reasons import explain

EXPLAINED_TARGETS, COMPARED_CELLS = 300, 20_000


def scrutinise(table: TargetTable, model: Model, evidence: ModelInput) -> None:
    """Add `stability`, if the model has members that hid deposits, and `drivers`."""
    channels, scorer, grid = Channels(evidence, model.encoder), model.scorer, evidence.grid

    def in_stack(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stack's cells at the same places, if it has every layer there, and which do."""
        own = grid.cells(systems.transform(table.grid.centres(cells), table.grid.crs, grid.crs))
        complete = grid.whole.holds(own)
        if complete.any():
            complete[complete] = ~np.isnan(channels.raw_values(own[complete])).any(axis=1)
        return own[complete], complete

    lattice = Lattice.over(table.open_ground | (table.targets.ranks > 0))
    cells, complete = in_stack(lattice.cells)
    peaks, explained = in_stack(table.targets.peaks[:EXPLAINED_TARGETS])
    drivers = np.full(len(table.shapes), "", object)
    if len(cells) and len(peaks):
        if isinstance(scorer, Committee) and scorer.hiding:
            scores = np.full((scorer.hiding, len(complete)), np.nan, np.float32)
            scores[:, complete] = channels.score(scorer, cells)[MEMBERS]
            table.columns["stability"] = _stability(table, lattice, scores)
        compared = np.random.default_rng(0).permutation(cells)[:COMPARED_CELLS]
        drivers[np.flatnonzero(explained)] = explain(channels, scorer, peaks, compared)
    table.columns["drivers"] = drivers


def _stability(table: TargetTable, lattice: Lattice, scores: np.ndarray) -> np.ndarray:
    """The share of the members by whose own scores at least half of each target would be target ground."""
    cells = np.argwhere(table.targets.ranks)
    owners, nodes = table.targets.ranks[*cells.T] - 1, lattice.nodes(cells)
    is_new, survivals = lattice.image(table.open_ground[*lattice.cells.T], False), []
    for own in scores:
        surface = smoothed(lattice.image(own), usual_cells(len(own)))
        compared = surface[(is_new if is_new.any() else lattice.mask) & ~np.isnan(surface)]
        here = surface[*nodes.T]
        kept, scored = (
            np.bincount(owners, flags) for flags in (here >= threshold(compared, table.percent), ~np.isnan(here))
        )
        survivals.append((kept >= scored / 2) & (kept > 0))
    return np.mean(survivals, axis=0)
