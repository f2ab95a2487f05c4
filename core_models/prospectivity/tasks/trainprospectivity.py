"""A prospectivity model from a stack and known deposits."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ...engine import journal
from ...engine.errors import require_choice
from ...geo.tiling import gather, values_at
from ...learning.model_file import save_model
from ...specs import defaults
from ...specs.layer import Source, as_layer
from ...specs.prospectivity import Training
from ..explanation import contributions
from ..findings import MODEL, Findings
from ..labels import draw_background
from ..learning import Learner
from ..model import Model, typical_values
from ..novelty import Novelty
from ..sites import open_areas, place
from ..study import Study, open_study
from ..training_ground import PROBES, TrainingGround
from ..validation import Validation, cross_validate

EXPLAINED_DEPOSITS = 60
NOVELTY_CELLS = 30_000


def run(
    input: Source,
    deposits: Source,
    model: str,
    training_area: Source | None = None,
    barren: Source | None = None,
    weight_field: str = "",
    validation: str = defaults.VALIDATIONS[0],
    block_size: float | None = None,
    buffer: float | None = None,
    report: str | None = None,
    area_percent: float = defaults.AREA_PERCENT,
    min_area: float = 0,
    permitted: Source | None = None,
    excluded: Source | None = None,
    mine_buffer: float = 0,
    **training: Any,
) -> dict[str, object]:
    require_choice("VALIDATION", validation, defaults.VALIDATIONS)
    settings = Training(**training)
    with journal.recorded_problems():
        with journal.stage(0, 0.05):
            study = open_study(input, deposits, settings.seed, training_area, barren, weight_field)
        # These are not used until the end, so a fault in them would cost the whole training.
        place(study.evidence.raster, open_areas(permitted, "PERMITTED"), open_areas(excluded, "EXCLUDED"))
        learner = Learner(study.evidence, study.evidence.bands, study.census, settings)
        checked = None
        if validation == "spatial":
            with journal.stage(0.05, 0.7):
                checked = cross_validate(learner, study.labels, study.folds(block_size, buffer, settings))
            if checked is None:
                journal.warn("The deposits are too few or too close together to hide some and learn from the others.")
        with journal.stage(0.7 if checked else 0.05, 0.9):
            trained = _train(study, learner, checked)
        save_model(model, trained)
        results = _announce(trained.findings)
        if report:
            from ..mapping import map_and_report

            given = {"training_area": training_area, "barren": barren, "permitted": permitted, "excluded": excluded}
            names = {
                name: as_layer(source).name
                for name, source in {"input": input, "deposits": deposits, **given}.items()
                if source
            }
            options = {
                "weight_field": weight_field,
                "validation": validation,
                "block_size": block_size,
                "buffer": buffer,
            }
            targeting: dict[str, Any] = {"area_percent": area_percent, "min_area": min_area, "mine_buffer": mine_buffer}
            with journal.stage(0.9, 1):
                map_and_report(
                    input,
                    trained,
                    deposits,
                    names | options | targeting | asdict(trained.settings),
                    report=report,
                    permitted=permitted,
                    excluded=excluded,
                    **targeting,
                )
    return results


def _train(study: Study, learner: Learner, checked: Validation | None) -> Model:
    labels, channels, grid = study.labels, learner.channels, study.evidence.grid
    scorer, bands = learner.fit(labels), channels.encoder.bands
    if checked and checked.importance is not None:
        importance = checked.importance
    else:
        explained = labels.deposits[:: 1 + len(labels.deposits) // EXPLAINED_DEPOSITS]
        importance = contributions(channels, scorer, explained, labels.background).mean(axis=0)
    findings = Findings(
        len(labels.deposits),
        {band.name: float(fall) for band, fall in zip(bands, importance, strict=True)},
        scorer.curve,
    )
    if checked:
        findings.skills = {MODEL: checked.model, **checked.baselines}
        findings.folds = [folds.count for folds in checked.deals]
        cell = grid.ground_cell
        findings.block_metres, findings.buffer_metres = checked.deals[0].side * cell, checked.deals[0].buffer * cell
    ground = draw_background(study.ground, np.random.default_rng(0), NOVELTY_CELLS)
    seen = gather(study.evidence, np.vstack([labels.deposits, ground]), 0, values_at).T
    novelty = Novelty.fit(seen, channels.encoder.numeric)
    probed = seen[:, len(labels.deposits) :][:, :PROBES]
    remembered = TrainingGround(grid.crs, grid.centres(labels.deposits), grid.centres(ground[:PROBES]), probed)
    typical = typical_values(seen, bands)
    return Model(learner.settings, grid.cell_size, channels.encoder, scorer, novelty, typical, findings, remembered)


def _announce(findings: Findings) -> dict[str, object]:
    for name, skill in findings.skills.items():
        journal.info(f"Held-out skill of {name}: {skill}.")
    journal.info(f"Layers by importance: {journal.listing(name for name, _ in findings.ranked_layers())}.")
    verdict, doubtful = findings.verdict()
    (journal.warn if doubtful else journal.info)(verdict)
    return {"verdict": verdict, **(findings.skills[MODEL].results() if findings.skills else {})}
