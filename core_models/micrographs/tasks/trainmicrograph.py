"""A model that names the minerals in photographs of polished sections."""

from ...learning.devices import choose_device
from ...learning.model_file import save_model
from ...reporting.writing import training_report
from ...specs.micrographs import TrainMicrograph
from ..evaluation import figures
from ..skill_report import add_training
from ..training import train_segmenter


def run(job: TrainMicrograph) -> dict[str, object]:
    result = train_segmenter(job.images, job.labels, job.legend, job.training)
    save_model(job.model, result.model)
    if job.report:
        encoder, device = job.training.encoder if result.used_encoder else None, choose_device(job.training.device)
        with training_report(
            job.report, "Micrograph model", job, result.verdict, result.curves, encoder=encoder, device=device
        ) as page:
            add_training(page, result.trials, result.areas, result.model.legend)
    return {"verdict": result.verdict.text, **(figures(result.trials) if result.trials else {})}
