"""A micrograph model's predictions against labelled photographs."""

from ...formats.csv_output import save_table
from ...learning.model_file import load_model
from ...reporting.writing import writing
from ...specs.micrographs import EvaluateMicrograph
from ..evaluation import evaluate, figures, measure_table, pooled
from ..model import MicrographModel
from ..skill_report import add_trials


def run(job: EvaluateMicrograph) -> dict[str, float]:
    model = load_model(job.model, MicrographModel, job.device)
    trials, legend, verdict = evaluate(model, job.images, job.labels, job.legend, job.class_field, job.unpainted)
    save_table(job.output, *measure_table(pooled(trials), legend))
    if job.report:
        with writing(job.report, "Evaluation of a micrograph model", job) as page:
            page.verdict(*verdict)
            add_trials(page, trials, legend)
    return figures(trials)
