"""Training a fringe finder within the time given, and testing it beside the classical chain."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..formats.pairing import Batch
from ..learning.copies import same_views
from ..learning.devices import choose_device
from ..learning.holdout import Verdict, held_out_groups
from ..learning.model_file import load_model
from ..learning.pretrained import pretrained_weights
from ..learning.training import Budget, Curve, seeded
from ..specs import defaults
from ..specs.fringes import FringeTraining
from .coco import write_coco
from .evaluation import MODEL, evaluate, verdict_of
from .examples import Example, labelled_examples, simulated_examples
from .labelled_fringes import as_examples, read_labelled
from .matching import Agreement
from .model import FringeModel, new_finder

# The U-Net learns fringes just as well from random weights, so it needs no download.
ENCODERS = {"unet": "none", "mask_rcnn": defaults.ENCODER, "published": "timm/resnet101.a1_in1k"}
MOST_STEPS = {"unet": 4_000, "mask_rcnn": 20_000, "published": 48_000}
# Labelled images are few, so training on them ends after this many passes over their pixels.
MOST_EPOCHS, LEAST_STEPS = 200, 200
PIXELS_OF_A_STEP = {"unet": 110_000, "mask_rcnn": 18_000, "published": 50_000}
# The time is divided in these proportions among the stages that are needed.
SIMULATION_TIME, TRAINING_SET_TIME, ALL_IMAGES_TIME = 5, 3, 2
HOLD_OUT_ONE_IN, SIMULATED_TESTS = 5, 6
TESTING_SECONDS_PER_MEGAPIXEL = {"unet": 12, "mask_rcnn": 80, "published": 1000}
PUBLISHED_LEAST_ACCURACY = 0.8


@dataclass
class TrainingResult:
    """`agreements` are those of the model and the classical chain on `tests`, and are empty if there are none."""

    model: FringeModel
    verdict: Verdict
    tests: list[Example]
    agreements: dict[str, Agreement]
    curves: list[Curve]


def train_finder(
    images: Batch | None, labels: Batch | None, settings: FringeTraining, coco: str | None = None
) -> TrainingResult:
    """With no images it learns from simulation alone. `coco` is a folder to export the labels to."""
    budget = Budget(settings.max_minutes, settings.steps)
    if (images is None) != (labels is None):
        raise InputError("Give both IMAGES and LABELS, or neither to train on simulated images.")
    if coco and labels is None:
        raise InputError("COCO exports your labels, so it needs IMAGES and LABELS.")
    model = _starting_model(settings)
    labelled = [] if images is None or labels is None else read_labelled(images, labels, settings.pixel_size)
    examples = as_examples(labelled, settings.fringes == "bright", settings.check_lattice)
    if coco:
        write_coco(Path(coco), [(image.name, image.grey, lines) for image, lines in labelled])
    trainer = Trainer(model, budget, settings.seed)
    tests, agreements = trainer.run(examples, is_new=not settings.start_model)
    if model.method == "published" and agreements and agreements[MODEL].pixels.accuracy < PUBLISHED_LEAST_ACCURACY:
        journal.warn("The paper retrains a model whose accuracy is under 80%, as this one's is.")
    journal.info(f"Trained for {sum(curve[-1][0] for curve in trainer.curves):,} steps.")
    verdict = verdict_of(agreements, len(tests), bool(labelled))
    verdict.announce()
    model.verdict = verdict.text
    return TrainingResult(model, verdict, tests, agreements, trainer.curves)


def _starting_model(settings: FringeTraining) -> FringeModel:
    if settings.start_model:
        return load_model(settings.start_model, FringeModel, settings.device, settings.method)
    with seeded(settings.seed):
        finder = new_finder(settings.method, choose_device(settings.device))
    if weights := pretrained_weights(settings.encoder or ENCODERS[settings.method]):
        finder.start_from(weights)
    return FringeModel(settings.method, finder)


class Split(NamedTuple):
    """Images to score the model on, to choose its weights by, and to learn from."""

    test: list[Example]
    validation: list[Example]
    training: list[Example]


def split_images(labelled: Sequence[Example], model: FringeModel, seed: int) -> Split:
    """Tiles and copies of an image stay together. What the model has already learned from is never held out."""
    if not labelled:
        return Split([], [], [])
    views = same_views([example.field.values for example in labelled], [example.name for example in labelled])
    is_seen = np.bincount(views, [example.fingerprint in model.seen for example in labelled]) > 0
    folds = held_out_groups(np.ones((len(is_seen), 1)), HOLD_OUT_ONE_IN, seed, is_seen.tolist())
    is_test, is_validation = np.isin(views, folds[:1]), np.isin(views, folds[1:2])
    # Only the paper's recipe chooses among checkpoints, and only if an image is left to learn from.
    is_validation &= model.method == "published" and not (is_test | is_validation).all()
    return Split(*(list(compress(labelled, part)) for part in (is_test, is_validation, ~(is_test | is_validation))))


@dataclass
class Trainer:
    model: FringeModel
    budget: Budget
    seed: int
    curves: list[Curve] = field(default_factory=list)

    def run(self, labelled: Sequence[Example], is_new: bool) -> tuple[list[Example], dict[str, Agreement]]:
        """The images that the model was tested on, and the results.

        A new network starts on simulation. It learns from the held-out images last, after it is tested on them.
        """
        rng, split = np.random.default_rng(self.seed), split_images(labelled, self.model, self.seed)
        tests = split.test if labelled else self._simulated_tests()
        # A stage with no images is simulated.
        stages: list[tuple[Sequence[Example], int]] = [([], SIMULATION_TIME)] if is_new or not labelled else []
        if labelled:
            stages.append((split.training, TRAINING_SET_TIME))
        tested_stage = len(stages) - 1
        if split.test:
            stages.append((labelled, ALL_IMAGES_TIME))
        bounds = np.cumsum([0, *(time for _, time in stages)]) / sum(time for _, time in stages)
        megapixels = sum(test.labels.known.size for test in tests) / 1e6
        testing_seconds, agreements = megapixels * TESTING_SECONDS_PER_MEGAPIXEL[self.model.method], {}
        for number, (examples, _) in enumerate(stages):
            start, end = bounds[number : number + 2]
            steps, seconds = self.budget.allow(self._most_steps(examples), start, end - start, testing_seconds)
            stream = labelled_examples(examples, rng) if examples else simulated_examples(rng)
            is_fine_tuning, trained_at = number > 0 or not is_new, start + 0.97 * (end - start)
            with journal.stage(start, trained_at), seeded(self.seed):
                curve = self.model.finder.learn(stream, split.validation, steps, seconds, is_fine_tuning, rng)
            self.curves.append(curve)
            if tests and number == tested_stage:
                with journal.stage(trained_at, end):
                    agreements, testing_seconds = evaluate(self.model.finder.find, tests), 0
        self.model.seen = sorted({*self.model.seen, *(example.fingerprint for example in labelled)})
        return tests, agreements

    def _simulated_tests(self) -> list[Example]:
        """From random streams that training never draws on."""
        streams = (np.random.default_rng([self.seed, number]) for number in range(1, SIMULATED_TESTS + 1))
        return [next(simulated_examples(stream)) for stream in streams]

    def _most_steps(self, examples: Sequence[Example]) -> int:
        most, pixels = MOST_STEPS[self.model.method], MOST_EPOCHS * sum(own.labels.known.sum() for own in examples)
        return int(np.clip(pixels / PIXELS_OF_A_STEP[self.model.method], LEAST_STEPS, most)) if examples else most
