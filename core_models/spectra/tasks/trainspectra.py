"""A model that names minerals from their spectra."""

from ...engine import journal
from ...engine.errors import InputError
from ...learning.model_file import save_model
from ...specs.spectra import TrainSpectra
from ..cubes import Cube, sensor_bands
from ..learning import UNTESTED, TrainingSet
from ..reading import read_spectra


def run(job: TrainSpectra) -> dict[str, object]:
    if bool(job.library) == bool(job.cube) or bool(job.cube) != bool(job.sites):
        raise InputError("Give either a LIBRARY, or a CUBE with labelled SITES.")
    settings = job.training
    with journal.stage(0, 0.02):
        if job.cube and job.sites:
            from ..sites import library_at_sites  # The reader of vector files is slow to load.

            library = library_at_sites(Cube(job.cube, job.calibration), job.sites, job.class_field)
        else:
            library = read_spectra(str(job.library), job.encoding)
    instrument = sensor_bands(settings.sensor) if settings.sensor else library.bands if job.cube else None
    spectra, validated = TrainingSet.of(library, settings, instrument), 0.75 if settings.folds else 0.02
    with journal.stage(0.02, validated):
        held_out = spectra.cross_validate(settings.folds, with_baselines=bool(job.report))
    with journal.stage(validated, 1):
        model, curve = spectra.train()
    model.validation = held_out.confusion() if held_out else None
    save_model(job.model, model)
    verdict = held_out.verdict if held_out else UNTESTED
    verdict.announce()
    if job.report:
        from ..report import write_training_report

        write_training_report(job.report, job, model, held_out, verdict, curve)
    return {"verdict": verdict.text, **({"accuracy": model.validation.accuracy} if model.validation else {})}
