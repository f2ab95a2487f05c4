"""A score for every cell of a stack."""

from ...engine import journal
from ...geo.rasters import Raster
from ...learning.model_file import load_model
from ...specs.prospectivity import PredictProspectivity
from ..model import Model
from ..model_input import ModelInput
from ..prediction import predict


def run(job: PredictProspectivity) -> None:
    model = load_model(job.model, Model, job.device)
    evidence = ModelInput(Raster(job.input), model, job.check_values)
    if remark := predict(evidence, model, job.output, job.uncertainty, job.flags, job.score_gaps):
        journal.info(remark)
