"""The paper's experiments in one run."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...evidence.census import take_census
from ...evidence.encoding import fit_encoder
from ...formats.csv_output import save_table
from ...geo import rasters
from ...geo.alignment import Aligned
from ...geo.band import Band
from ...geo.tiling import tiles
from ...reporting.maps import Picture
from ...reporting.provenance import add_provenance
from ...specs import defaults
from ...specs.layer import Source
from ...specs.prospectivity import Training
from ..comparison_report import comparison_page
from ..experiments import Trial, plan
from ..folds import Folds
from ..learning import Learner
from ..scorer import score_whole
from ..skill import Skill
from ..study import Study, open_study
from ..validation import cross_validate

PICTURE_SIDE = 400


def run(
    input: Source,
    deposits: Source,
    output: str,
    training_area: Source | None = None,
    experiments: Sequence[str] = defaults.EXPERIMENTS,
    method: str = defaults.WINDOW_METHODS[0],
    table: str | None = None,
    maps: str | None = None,
    **training: Any,
) -> None:
    require_choice("METHOD", method, defaults.WINDOW_METHODS)
    base = Training(method=method, **training)
    with journal.recorded_problems() as problems:
        with journal.stage(0, 0.01):
            study = open_study(input, deposits, base.seed, training_area)
        grid, bands, folds = study.evidence.grid, study.evidence.bands, study.folds(None, None, base)
        channels = len(fit_encoder(bands, study.census, "minmax").channel_names)
        if not (planned := plan(experiments, base, bands, channels, grid.cell_size)):
            raise InputError("None of the chosen experiments can be run on this stack.")
        rows = [(name, setting, trial) for name, trials in planned.items() for setting, trial in trials.items()]
        results: dict[Trial, tuple[Skill, Picture]] = {}
        names = [Band(f"{name} {setting}") for name, setting, _ in rows]
        with rasters.create(maps, grid, names) as write, journal.stage(0.01, 1):

            def conduct(trial: Trial) -> None:
                skill, scores = _conduct(trial, study, folds)
                step = 1 + max(grid.shape) // PICTURE_SIDE
                results[trial] = skill, Picture(scores[::step, ::step].copy(), grid.bounds)
                for index, (name, setting, other) in enumerate(rows):
                    if other == trial:
                        write(grid.whole, scores[None], index)
                        journal.info(f"{name} {setting}: {skill}.")

            journal.staged_map(conduct, list(dict.fromkeys(trial for *_, trial in rows)))
    figures = [(name, setting, results[trial][0]) for name, setting, trial in rows]
    header = ["experiment", "setting", *figures[0][2].results(), "auc_low", "auc_high"]
    save_table(table, header, [(*row, *skill.results().values(), *skill.auc[1:]) for *row, skill in figures])
    shown = {name: {setting: results[trial] for setting, trial in trials.items()} for name, trials in planned.items()}
    page = comparison_page(shown, grid.centres(study.labels.deposits), problems)
    add_provenance(page, {"input": study.evidence.name, "method": method, "epochs": base.epochs, "seed": base.seed})
    page.save(output)


def _conduct(trial: Trial, study: Study, deals: list[Folds]) -> tuple[Skill, np.ndarray]:
    """Held-out skill, and the map from all the deposits on the stack's own grid."""
    factor, grid, labels = trial.refinement, study.evidence.grid, study.labels
    finer = replace(
        grid,
        transform=grid.transform @ grid.transform.scale(1 / factor),
        shape=(factor * grid.shape[0], factor * grid.shape[1]),
    )
    evidence = Aligned(copy.copy(study.evidence.raster).keep(trial.bands), finer)
    labels = replace(
        labels,
        deposits=labels.deposits * factor,
        background=labels.background * factor,
        allows=lambda cells: study.labels.allows(cells // factor),
    )
    with journal.stage(0, 0.01):
        learner = Learner(evidence, evidence.bands, take_census(evidence, evidence.bands), trial.settings)
    with journal.stage(0.01, 0.8):
        validation = cross_validate(learner, labels, [folds.refined(factor) for folds in deals], thorough=False)
    if validation is None:
        raise InputError("Settings cannot be compared: the deposits are too few or too close together to hide any.")
    with journal.stage(0.8, 1):
        scorer = learner.fit(labels)
    scores = np.empty(finer.shape, np.float32)
    for tile in tiles(finer.shape, learner.channels.tile_size):
        scores[tile.slices] = score_whole(scorer, learner.channels.read(tile.grown(scorer.halo)))[0]
    return validation.model, np.where(study.census.complete, scores[::factor, ::factor], np.nan)
