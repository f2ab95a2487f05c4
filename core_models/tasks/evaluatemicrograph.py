"""A micrograph model's answers against labelled photographs."""

from functools import partial

from .. import defaults, journal
from ..files.csv_output import save_table
from ..files.labelled_photographs import read_labelled
from ..files.legends import read_legend
from ..files.models import load_model
from ..micrographs import evaluation
from ..micrographs.model import Segmenter
from ..reports.classification import MEASURES, measure_rows
from ..reports.page import Page
from ..reports.provenance import add_provenance
from ..reports.segmenter import add_trials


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
