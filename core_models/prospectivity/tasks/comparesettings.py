"""The paper's experiments in one run."""

from ...engine import journal
from ...engine.errors import InputError
from ...evidence.encoding import fit_encoder
from ...formats.csv_output import save_table
from ...geo import rasters
from ...geo.band import Band
from ...reporting.maps import Picture
from ...specs.prospectivity import CompareSettings, Labelling, Testing, Training
from ..experiments import Trial, conduct, plan
from ..reports.comparison import write_comparison
from ..study import open_study
from ..validation.assessment import MODEL, Assessment

PICTURE_SIDE = 400


def run(job: CompareSettings) -> None:
    base = Training(method=job.method, epochs=job.epochs, device=job.device, seed=job.seed)
    with journal.stage(0, 0.01):
        study = open_study(job.input, job.deposits, job.seed, Labelling(training_area=job.training_area))
    grid, bands, folds = study.evidence.grid, study.evidence.bands, study.folds(Testing(), base)
    if not folds:
        raise InputError("Settings cannot be compared: the deposits are too few or too close together to hide any.")
    channels = len(fit_encoder(bands, study.census, "minmax").channel_names)
    if not (planned := plan(job.experiments, base, bands, channels, grid.cell_size)):
        raise InputError("None of the chosen experiments can be run on this stack.")
    rows = [(name, setting, trial) for name, trials in planned.items() for setting, trial in trials.items()]
    results: dict[Trial, tuple[Assessment, Picture]] = {}
    names = [Band(f"{name} {setting}") for name, setting, _ in rows]
    with rasters.create(job.maps, grid, names) as write, journal.stage(0.01, 1):

        def record(trial: Trial) -> None:
            assessment, scores = conduct(trial, study, folds)
            step = 1 + max(grid.shape) // PICTURE_SIDE
            results[trial] = assessment, Picture(scores[::step, ::step].copy(), grid.bounds)
            for index, (name, setting, other) in enumerate(rows):
                if other == trial:
                    write(grid.whole, scores[None], index)
                    journal.info(f"{name} {setting}: {assessment.headline}.")

        journal.staged_map(record, list(dict.fromkeys(trial for *_, trial in rows)))
    table = []
    for name, setting, trial in rows:
        (auc, low, high), found = results[trial][0].headline.auc, results[trial][0].plain[MODEL].shares_found()
        table.append((name, setting, auc, *found.values(), low, high))
    save_table(job.table, ["experiment", "setting", "auc", *found, "auc_low", "auc_high"], table)
    shown = {name: {setting: results[trial] for setting, trial in trials.items()} for name, trials in planned.items()}
    write_comparison(job, shown, grid.centres(study.labels.deposits))
