"""A model that finds lattice fringes."""

from ...learning.model_file import save_model
from ...reporting.writing import training_report
from ...specs.fringes import TrainFringes
from ..evaluation import MODEL
from ..report import add_agreement, add_overlay
from ..training import train_finder


def run(job: TrainFringes) -> dict[str, object]:
    result = train_finder(job.images, job.labels, job.training, job.coco)
    save_model(job.model, result.model)
    if job.report:
        with training_report(job.report, "Fringe model", job, result.verdict, result.curves) as page:
            if result.agreements:
                add_agreement(page, result.agreements)
                caption = "A test image, with its labels in yellow."
                caption += " The saved model went on to learn from it." * bool(job.labels)
                add_overlay(page, -result.tests[0].field.values, [result.tests[0].labels.lines], caption)
    figures = result.agreements[MODEL].figures() if result.agreements else {}
    return {
        "verdict": result.verdict.text,
        **{key: value for key, value in figures.items() if key.startswith("fringe")},
    }
