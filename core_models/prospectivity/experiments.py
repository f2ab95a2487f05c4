"""The settings that the paper compares, fitted to the stack in hand."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..engine import journal
from ..evidence.census import take_census
from ..evidence.components import is_geochemistry
from ..geo.alignment import Aligned
from ..geo.band import Band
from ..geo.tiling import tiles
from ..specs import defaults
from ..specs.prospectivity import Training
from .labels import Labels
from .methods.learner import Learner
from .methods.scorer import SCORE, score_whole
from .study import Study
from .validation.assessment import Assessment
from .validation.folds import Fold, deposits_seen
from .validation.held_out import HeldOut

WINDOWS, KERNELS, STRIDES, BATCHES = (12, 24, 48), (24, 48, 64), (1, 2, 3), (32, 64, 128)
WHOLE_COMPONENTS, GROUP_COMPONENTS = (24, 16), ((14, 2), (6, 2))


@dataclass(frozen=True)
class Trial:
    settings: Training
    bands: tuple[int, ...]
    refinement: int = 1  # cells along the side of one of the stack's


def plan(
    experiments: Sequence[str], base: Training, bands: Sequence[Band], channels: int, cell: float
) -> dict[str, dict[str, Trial]]:
    """For each experiment, its trials by name. Equal trials recur, and need running only once."""
    everything = tuple(range(len(bands)))
    elements = tuple(
        index for index in everything if is_geochemistry(bands[index].name) and not bands[index].is_category
    )
    others = tuple(index for index in everything if index not in elements)
    base = replace(
        base, window=defaults.PUBLISHED_WINDOW, kernels=defaults.PUBLISHED_KERNELS, batch_size=defaults.PUBLISHED_BATCH
    )
    usual = Trial(base, everything)
    variants = {
        "window": {size: replace(base, window=size) for size in WINDOWS},
        "kernels": {count: replace(base, kernels=count) for count in KERNELS},
        "stride": {step: replace(base, stride=step) for step in STRIDES},
        "batch": {size: replace(base, batch_size=size) for size in BATCHES},
    }
    trials = {
        name: {str(value): Trial(settings, everything) for value, settings in row.items()}
        for name, row in variants.items()
    }
    counts = [str(min(count, channels)) for count in WHOLE_COMPONENTS]
    if elements and others:
        counts += [f"{min(first, len(elements))}+{min(second, len(others))}" for first, second in GROUP_COMPONENTS]
        trials["inputs"] = {"geochemistry": Trial(base, elements), "other layers": Trial(base, others), "all": usual}
    trials["components"] = {count: Trial(replace(base, components=count), everything) for count in counts} | {
        counts[0]: usual
    }
    trials["cell"] = {f"{cell / 2:g} m": Trial(base, everything, 2), f"{cell:g} m": usual}
    for name in experiments:
        if name not in trials:
            journal.warn("Inputs are not compared: that needs bands named as elements, and other bands too.")
    return {name: trials[name] for name in experiments if name in trials}


def conduct(trial: Trial, study: Study, folds: list[Fold]) -> tuple[Assessment, np.ndarray]:
    """Held-out skill, and the map from all the deposits on the stack's own grid."""
    factor, grid, own = trial.refinement, study.evidence.grid, study.labels
    shape = grid.whole.scaled(factor).shape
    finer = replace(grid, transform=grid.transform @ grid.transform.scale(1 / factor), shape=shape)
    evidence = Aligned(copy.copy(study.evidence.raster).keep(trial.bands), finer)
    with journal.stage(0, 0.01):
        census = take_census(evidence, evidence.bands)
    ground = own.ground.repeat(factor, axis=0).repeat(factor, axis=1)
    labels = Labels(own.deposits * factor, own.weights, own.background * factor, ground, own.barren)
    learner = Learner(evidence, evidence.bands, census, finer.ground_cell, trial.settings)
    folds = [fold.refined(factor) for fold in folds]
    with journal.stage(0.01, 0.2):
        scorer = learner.fit(labels)
    with journal.stage(0.2, 0.9):
        members = learner.with_members(scorer, labels, deposits_seen(folds, labels.deposits))
    with journal.stage(0.9, 1):
        assessment = HeldOut(learner.channels, members, labels, folds).assess(with_baselines=False)
    scores = np.empty(finer.shape, np.float32)
    for tile in tiles(finer.shape, learner.channels.tile_size):
        scores[tile.slices] = score_whole(scorer, learner.channels.read(tile.grown(scorer.halo)))[SCORE]
    return assessment, np.where(study.census.complete, scores[::factor, ::factor], np.nan)
