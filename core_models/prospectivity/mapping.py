"""From a stack and deposits to a model, its maps, its targets and its report. The tasks and the chain share it."""

from dataclasses import dataclass
from tempfile import TemporaryDirectory

from ..engine import journal
from ..formats.csv_output import save_table
from ..geo.rasters import Raster
from ..learning.model_file import save_model
from ..specs.layer import Source
from ..specs.prospectivity import MapProspectivity, TrainProspectivity
from .contrasts import Contrast
from .model_input import ModelInput
from .prediction import predict, write_held_out
from .sites import open_areas, place
from .study import open_study
from .targets.delineation import delineate
from .targets.scrutiny import scrutinise
from .training import Fit


@dataclass
class Inputs:
    stack: Source
    deposits: Source
    samples: Source | None


def train(job: MapProspectivity | TrainProspectivity, inputs: Inputs) -> Fit:
    """Train and validate, and write the outputs that need no more than that."""
    with journal.stage(0, 0.05):
        study = open_study(inputs.stack, inputs.deposits, job.training.seed, job.labelling, inputs.samples)
    # These are not used until the end, so a fault in them would cost the whole training.
    limits = open_areas(job.targeting.permitted, "PERMITTED"), open_areas(job.targeting.excluded, "EXCLUDED")
    place(study.evidence.raster, *limits)
    is_validated = job.testing.validation == "spatial"
    with journal.stage(0.05, 0.4 if is_validated else 0.9):
        fit = Fit(study, job.training, job.testing, needs_folds=bool(job.held_out))
    if is_validated:
        with journal.stage(0.4, 0.9):
            fit.validate()
    fit.model.findings.verdict().announce()
    if job.held_out:
        with journal.stage(0.9, 1):
            write_held_out(fit.held_out, study.evidence.grid, job.held_out)
    if job.weights_table:
        save_table(job.weights_table, Contrast._fields, fit.contrasts)
    if job.model:
        save_model(job.model, fit.model)
    return fit


def map_and_report(
    job: MapProspectivity | TrainProspectivity,
    inputs: Inputs,
    fit: Fit,
    output: str | None = None,
    targets: str | None = None,
    uncertainty: str | None = None,
    flags: str | None = None,
    score_gaps: bool = False,
) -> dict[str, object]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        output = output or f"{scratch}/score.tif"
        if not (targets or job.report):
            predict(ModelInput(Raster(inputs.stack), fit.model), fit.model, output, uncertainty, flags, score_gaps)
            return {}
        uncertainty, flags = uncertainty or f"{scratch}/uncertainty.tif", flags or f"{scratch}/flags.tif"
        with journal.stage(0, 0.4):
            evidence = ModelInput(Raster(inputs.stack), fit.model)
            coverage = predict(evidence, fit.model, output, uncertainty, flags, score_gaps)
        with journal.stage(0.4, 0.8):
            scores, spread = Raster(output), Raster(uncertainty)
            table = delineate(scores, job.targeting, inputs.deposits, inputs.samples, spread, Raster(flags))
            scrutinise(table, fit.model, evidence)
        if targets:
            table.save(targets)
        if job.report:
            from .reports.prospectivity import write_report

            write_report(job.report, job, fit, table, scores, spread, coverage)
    return table.results()
