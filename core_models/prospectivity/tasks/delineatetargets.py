"""Ranked targets from a score raster."""

from ...engine.errors import InputError
from ...geo.rasters import Raster
from ...learning.model_file import load_model
from ...specs import defaults
from ...specs.prospectivity import DelineateTargets
from ..model import Model
from ..model_input import ModelInput
from ..targets.delineation import delineate
from ..targets.scrutiny import scrutinise


def run(job: DelineateTargets) -> dict[str, object]:
    if (job.model is None) != (job.evidence is None):
        raise InputError("To name what drives each target, give both the MODEL and its EVIDENCE stack.")
    spread, flags, stack = (None if own is None else Raster(own) for own in (job.uncertainty, job.flags, job.evidence))
    scores = Raster(job.input).keep_band(job.band)
    table = delineate(scores, job.targeting, job.deposits, job.samples, spread, flags, stack)
    if job.model and stack:
        model = load_model(job.model, Model, defaults.DEVICES[0])
        scrutinise(table, model, ModelInput(stack, model, job.check_values))
    table.save(job.output)
    return table.results()
