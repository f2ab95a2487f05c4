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
from .reasons import Places, explain

EXPLAINED_TARGETS = 300


def scrutinise(table: TargetTable, model: Model, evidence: ModelInput) -> None:
    """Add `stability`, if the model has members that hid deposits, and `drivers`."""
    channels, scorer, grid = Channels(evidence, model.encoder), model.scorer, evidence.grid

    def in_stack(cells: np.ndarray) -> tuple[Places, np.ndarray]:
        """The stack's cells at the same places where it has every layer, and which places those are."""
        own = grid.cells(systems.transform(table.grid.centres(cells), table.grid.crs, grid.crs))
        values, inside = np.full((len(own), len(model.encoder.bands)), np.nan, np.float32), grid.whole.holds(own)
        if inside.any():
            values[inside] = channels.raw_values(own[inside])
        complete = ~np.isnan(values).any(axis=1)
        return Places(own[complete], values[complete]), complete

    lattice = Lattice.over(table.open_ground | (table.targets.ranks > 0))
    ground, complete = in_stack(lattice.cells)
    peaks, explained = in_stack(table.targets.peaks[:EXPLAINED_TARGETS])
    drivers = np.full(len(table.shapes), "", object)
    if complete.any() and explained.any():
        if isinstance(scorer, Committee) and scorer.hiding:
            scores = np.full((scorer.hiding, len(complete)), np.nan, np.float32)
            scores[:, complete] = channels.score(scorer, ground.cells)[MEMBERS]
            table.columns["stability"] = _stability(table, lattice, scores)
        drivers[np.flatnonzero(explained)] = explain(channels, scorer, peaks, ground)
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
        survivals.append(np.where(scored > 0, kept >= scored / 2, np.nan))
    return np.mean(survivals, axis=0)
