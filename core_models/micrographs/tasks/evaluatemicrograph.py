"""A micrograph model's answers against labelled photographs."""

from functools import partial

from ...engine import journal
from ...formats.csv_output import save_table
from ...formats.legends import read_legend
from ...learning.model_file import load_model
from ...reporting.classification import MEASURES, measure_rows
from ...reporting.page import Page
from ...reporting.provenance import add_provenance
from ...specs import defaults
from .. import evaluation
from ..labelled_photographs import read_labelled
from ..model import Segmenter
from ..skill_report import add_trials


def run(
    images: str,
    labels: str,
    model: str,
    output: str,
    legend: str | None = None,
    class_field: str = "",
    device: str = defaults.DEVICES[0],
    report: str | None = None,
    unpainted: str = defaults.UNPAINTED[0],
) -> dict[str, float]:
    trained = load_model(model, Segmenter, device)
    with journal.recorded_problems() as problems:
        classes = trained.legend.with_entries_of(read_legend(legend))
        with journal.stage(0, 0.2):
            photographs = read_labelled(images, labels, classes, class_field, unpainted)
        if seen := [photograph.name for photograph in photographs if photograph.fingerprint in trained.seen]:
            journal.warn(f"The model learned from {journal.listing(seen)}, so these figures overstate its skill.")
        with journal.stage(0.2, 1):
            trials = journal.staged_map(partial(evaluation.Trial.of, trained, classes=len(classes)), photographs)
        total, verdict = evaluation.pooled(trials), f"On {len(trials)} photograph(s): {evaluation.summary(trials)}."
        journal.info(verdict)
        counts = total.counts[total.actual + total.answered > 0]
        rows = [[*row, *answers] for row, answers in zip(measure_rows(total, classes.names), counts, strict=True)]
        save_table(output, ["mineral", "pixels", *MEASURES, *(f"as {name}" for name in classes.names)], rows)
        if report:
            page = Page("Evaluation of a micrograph model")
            page.verdict(verdict + f" The model learned from {len(seen)} of them." * bool(seen), bool(seen))
            add_trials(page, trials, classes)
            page.problems(problems)
            add_provenance(page, {"images": images, "labels": labels, "model": model})
            page.save(report)
    return evaluation.figures(trials)
