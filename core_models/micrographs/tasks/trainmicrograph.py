"""A model that names the minerals in photographs of polished sections."""

from dataclasses import replace

import numpy as np

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...formats.legends import read_legend
from ...learning.devices import choose_device
from ...learning.legend import Legend
from ...learning.model_file import load_model, save_model
from ...learning.pretrained import pretrained_weights
from ...learning.training import Budget
from ...reporting.classification import add_curves
from ...reporting.page import Page
from ...reporting.provenance import add_provenance
from ...specs import defaults
from .. import evaluation
from ..labelled_photographs import read_labelled
from ..learning import Course
from ..model import Segmenter
from ..photograph import Photograph
from ..skill_report import add_trials

WEAK_IOU = 0.6


def run(
    images: str,
    labels: str,
    model: str,
    legend: str | None = None,
    method: str = defaults.MICROGRAPH_METHODS[0],
    max_minutes: float = defaults.MAX_MINUTES,
    folds: int = 1,
    start_model: str | None = None,
    encoder: str = defaults.ENCODER,
    class_field: str = "",
    steps: int | None = None,
    device: str = defaults.DEVICES[0],
    seed: int = defaults.SEED,
    report: str | None = None,
    unpainted: str = defaults.UNPAINTED[0],
) -> dict[str, object]:
    budget = Budget(max_minutes, steps)
    require_choice("METHOD", method, defaults.MICROGRAPH_METHODS)
    place = choose_device(device)
    earlier = load_model(start_model, Segmenter, device, method) if start_model else None
    known = earlier.legend if earlier else Legend()
    with journal.recorded_problems() as problems:
        classes = known.with_entries_of(read_legend(legend))
        weights = pretrained_weights(encoder) if method != "published" and not earlier else {}
        with journal.stage(0, 0.03):
            photographs = read_labelled(images, labels, classes, class_field, unpainted)
        classes = _taught_classes(photographs, classes, len(known))
        course = Course(method, classes, weights, earlier, place, budget, seed)
        with journal.stage(0.03, 1):
            trained, trials = course.run(photographs, folds)
        save_model(model, trained)
        verdict, doubtful = _verdict(trials, classes)
        (journal.warn if doubtful else journal.info)(
            f"Trained for {sum(curve[-1][0] for curve in course.curves):,} steps. {verdict}"
        )
        if report:
            page = Page("Micrograph model")
            page.verdict(verdict, doubtful)
            if trials:
                page.paragraph(
                    "Each figure comes from a network that had not seen the photograph. The saved model went on to "
                    "learn from all of them. Photographs of the same section, or from the same day, flatter it."
                )
                add_trials(page, trials, classes)
            page.heading("Training")
            areas = np.array([photograph.areas(len(classes)) for photograph in photographs])
            rows = zip(
                classes.codes,
                classes.names,
                100 * areas.sum(axis=0) / areas.sum(),
                (areas > 0).sum(axis=0),
                strict=True,
            )
            page.table(["Code", "Class", "Of the labels (%)", "Photographs"], rows)
            add_curves(page, course.curves, "The loss of each network in turn. The last is the saved one.")
            page.problems(problems)
            files = {"images": images, "labels": labels, "legend": legend, "start_model": start_model}
            options = {"method": method, "max_minutes": max_minutes, "folds": folds, "steps": steps, "seed": seed}
            add_provenance(page, {**files, "encoder": encoder if weights else None, **options, "device": place})
            page.save(report)
    return {"verdict": verdict, **(evaluation.figures(trials) if trials else {})}


def _taught_classes(photographs: list[Photograph], legend: Legend, inherited: int) -> Legend:
    """The earlier model's classes and then the others that have labels, by code. The labels are renumbered to suit."""
    areas = np.sum([photograph.areas(len(legend)) for photograph in photographs], axis=0)
    new = sorted((place for place in range(inherited, len(legend)) if areas[place]), key=legend.codes.__getitem__)
    kept = [*range(inherited), *new]
    if len(kept) < 2:
        raise InputError(f"Only '{legend.names[kept[0]]}' is labelled. Label what surrounds it too, as 'other'.")
    if not any(legend.entries[place].is_background for place in kept):
        journal.warn(
            "Nothing is labelled as 'other', so every pixel will count as a mineral. If the sections have gangue or "
            "resin, give some that name in LEGEND, or paint some black over the photograph."
        )
    untaught = [legend.entries[place] for place in range(inherited, len(legend)) if not areas[place]]
    if absent := [entry.name for entry in untaught if not entry.is_background]:
        journal.warn(f"No label shows {journal.listing(absent)}, so the model will not know them.")
    if fading := [legend.names[place] for place in range(inherited) if not areas[place]]:
        journal.warn(
            f"No label shows {journal.listing(fading)}, so the model will forget them. Add photographs that do."
        )
    renumbered = np.full(len(legend) + 1, -1, np.int16)
    renumbered[kept] = range(len(kept))
    for number, photograph in enumerate(photographs):
        photographs[number] = replace(photograph, labels=renumbered[photograph.labels])
    return Legend([legend.entries[place] for place in kept])


def _verdict(trials: list[evaluation.Trial], legend: Legend) -> tuple[str, bool]:
    if not trials:
        return "No photograph was held out, so nothing is known of this model's skill.", True
    total = evaluation.pooled(trials)
    text = f"On {len(trials)} held-out photograph{'s' * (len(trials) > 1)}: {evaluation.summary(trials)}."
    weak = [name for name, iou in zip(legend.names, total.iou, strict=True) if iou < WEAK_IOU]
    untested = [name for name, area in zip(legend.names, total.actual, strict=True) if not area]
    text += f" It is unreliable for {journal.listing(weak)}." * bool(weak)
    text += f" None of them shows {journal.listing(untested)}." * bool(untested)
    return text, bool(weak or untested)
