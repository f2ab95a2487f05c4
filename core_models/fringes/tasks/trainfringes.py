"""A model that finds lattice fringes."""

from pathlib import Path

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...formats.coco import write_coco
from ...learning.devices import choose_device
from ...learning.model_file import load_model, save_model
from ...learning.pretrained import pretrained_weights
from ...learning.training import Budget, seeded
from ...reporting.classification import add_curves
from ...reporting.page import Page
from ...reporting.provenance import add_provenance
from ...specs import defaults
from ..examples import Example
from ..labelled_fringes import as_example, read_labelled
from ..lattice import has_lattice
from ..learning import CLASSICAL, MODEL, Course
from ..matching import Agreement
from ..model import FringeModel, new_finder
from ..report import add_agreement, add_overlay

# The U-Net learns fringes just as well from nothing, so it needs no download.
ENCODERS = {"unet": "none", "mask_rcnn": defaults.ENCODER, "published": "timm/resnet101.a1_in1k"}
PUBLISHED_LEAST_ACCURACY = 0.8


def run(
    model: str,
    images: str | None = None,
    labels: str | None = None,
    pixel_size: float | None = None,
    fringes: str = defaults.POLARITIES[0],
    method: str = defaults.FRINGE_METHODS[0],
    max_minutes: float = defaults.MAX_MINUTES,
    start_model: str | None = None,
    encoder: str = "",
    steps: int | None = None,
    device: str = defaults.DEVICES[0],
    seed: int = defaults.SEED,
    coco: str | None = None,
    report: str | None = None,
    check_lattice: bool = True,
) -> dict[str, object]:
    budget = Budget(max_minutes, steps)
    require_choice("METHOD", method, defaults.FRINGE_METHODS)
    require_choice("FRINGES", fringes, defaults.POLARITIES)
    if bool(images) != bool(labels):
        raise InputError("Give both IMAGES and LABELS, or neither to train on simulated images.")
    if coco and not labels:
        raise InputError("COCO exports your labels, so it needs IMAGES and LABELS.")
    with journal.recorded_problems() as problems:
        trained = _starting_model(method, start_model, encoder, device, seed)
        labelled = read_labelled(images, labels, pixel_size) if images and labels else []
        examples = [as_example(image, lines, fringes == "bright") for image, lines in labelled]
        if check_lattice:
            _check_scales(examples, [image.known_pixel for image, _ in labelled])
        if coco:
            write_coco(Path(coco), [(image.name, image.grey, lines) for image, lines in labelled])
        course = Course(trained, budget, seed)
        tests, results = course.run(examples, is_new=not start_model)
        trained.verdict, doubtful = _verdict(results, len(tests), bool(labelled))
        if method == "published" and results and results[MODEL].pixels.accuracy < PUBLISHED_LEAST_ACCURACY:
            journal.warn("The paper retrains a model whose accuracy is under 80%, as this one's is.")
        save_model(model, trained)
        (journal.warn if doubtful else journal.info)(
            f"Trained for {sum(curve[-1][0] for curve in course.curves):,} steps. {trained.verdict}"
        )
        if report:
            page = Page("Fringe model")
            page.verdict(trained.verdict, doubtful)
            if results:
                add_agreement(page, results)
                caption = (
                    "A test image, with its labels in yellow."
                    + " The saved model went on to learn from it." * bool(labelled)
                )
                add_overlay(page, -tests[0].field.values, [tests[0].labels.lines], caption)
            add_curves(page, course.curves, "The loss through each stage of training.")
            page.problems(problems)
            files = {"images": images, "labels": labels, "start_model": start_model, "pixel_size": pixel_size}
            options = {"fringes": fringes, "method": method, "max_minutes": max_minutes, "steps": steps, "seed": seed}
            add_provenance(page, {**files, **options})
            page.save(report)
    figures = results[MODEL].figures() if results else {}
    return {"verdict": trained.verdict, **{name: value for name, value in figures.items() if name.startswith("fringe")}}


def _check_scales(examples: list[Example], pixels: list[float]) -> None:
    """An image may come as many small tiles, so the largest speaks for it. Its labels vouch for a faint lattice."""
    ranked = sorted(zip(examples, pixels, strict=True), key=lambda pair: pair[0].field.values.size)
    for name, (example, pixel) in {example.name: (example, pixel) for example, pixel in ranked}.items():
        has_lattice(example.field, name, pixel)


def _starting_model(method: str, start_model: str | None, encoder: str, device: str, seed: int) -> FringeModel:
    if start_model:
        return load_model(start_model, FringeModel, device, method)
    with seeded(seed):
        finder = new_finder(method, choose_device(device))
    if weights := pretrained_weights(encoder or ENCODERS[method]):
        finder.start_from(weights)
    return FringeModel(method, finder)


def _verdict(results: dict[str, Agreement], count: int, are_real: bool) -> tuple[str, bool]:
    if not results:
        return "No labelled image could be held out, so nothing is known of this model's skill.", True
    ours, classical = (results[name].figures() for name in (MODEL, CLASSICAL))
    text = (
        f"On {count} {'held-out labelled' if are_real else 'simulated'} image(s), fringe by fringe, its precision is "
        f"{ours['fringe_precision']:.0%} and its recall {ours['fringe_recall']:.0%}; the classical chain's are "
        f"{classical['fringe_precision']:.0%} and {classical['fringe_recall']:.0%}."
    )
    worse = sum(ours[name] - classical[name] for name in ("fringe_precision", "fringe_recall")) < 0
    return text + " That is not its skill on real images, so look at the lines." * (not are_real), worse
