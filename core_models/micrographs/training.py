"""Training and validating a segmenter within the time given."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch

from ..engine import journal
from ..engine.errors import InputError
from ..formats.legends import LegendLike, read_legend
from ..formats.pairing import Batch
from ..learning.arrays import Arrays
from ..learning.copies import same_views
from ..learning.devices import choose_device
from ..learning.holdout import Verdict, cross_validate, held_out_groups
from ..learning.legend import Legend
from ..learning.model_file import load_model
from ..learning.networks.starting import carry_over, load_encoder
from ..learning.pretrained import pretrained_weights
from ..learning.training import Budget, Curve, seeded
from ..specs.micrographs import MicrographTraining
from . import crops, recipes
from .evaluation import Trial, pooled, summary
from .labelled_photographs import read_labelled
from .lighting import Standard
from .model import NETWORKS, MicrographModel
from .photograph import Photograph

HOLD_OUT_ONE_IN = 6
# The share of the time that goes to validation. The last fold's network then learns from every photograph.
ONE_FOLD_SHARE, MANY_FOLDS_SHARE = 0.55, 0.75
# Training ends early after this many passes over the labelled pixels, which spares small jobs and fast machines.
MOST_EPOCHS, LEAST_STEPS, MOST_STEPS = 150, 600, 40_000
FINE_TUNING_RATE_FACTOR = 0.6
TESTING_SECONDS_PER_MEGAPIXEL = {"unet": 0.5, "published": 4.0}
WEAK_IOU = 0.6


@dataclass
class TrainingResult:
    """`trials` are of the held-out photographs, and `areas` counts the labelled pixels by (photograph, class)."""

    model: MicrographModel
    verdict: Verdict
    trials: list[Trial]
    curves: list[Curve]
    areas: np.ndarray
    used_encoder: bool


def train_segmenter(images: Batch, labels: Batch, legend: LegendLike, settings: MicrographTraining) -> TrainingResult:
    budget, device = Budget(settings.max_minutes, settings.steps), choose_device(settings.device)
    earlier = None
    if settings.start_model:
        earlier = load_model(settings.start_model, MicrographModel, settings.device, settings.method)
    inherited = earlier.legend if earlier else Legend()
    classes = inherited.with_entries_of(read_legend(legend))
    encoder = pretrained_weights(settings.encoder) if settings.method != "published" and not earlier else {}
    with journal.stage(0, 0.03):
        photographs = read_labelled(images, labels, classes, settings.class_field, settings.unpainted)
    classes = _labelled_classes(photographs, classes, len(inherited))
    trainer = Trainer(settings, classes, encoder, earlier, device, budget)
    with journal.stage(0.03, 1):
        model, trials = trainer.run(photographs)
    journal.info(f"Trained for {sum(curve[-1][0] for curve in trainer.curves):,} steps.")
    verdict = _verdict(trials, classes)
    verdict.announce()
    areas = np.array([photograph.areas(len(classes)) for photograph in photographs])
    return TrainingResult(model, verdict, trials, trainer.curves, areas, bool(encoder))


def held_out_photographs(
    photographs: Sequence[Photograph], classes: int, folds: int, seed: int, seen: Sequence[str] = ()
) -> list[list[int]]:
    """The photographs of each fold. Copies stay together, and those whose fingerprints are `seen` are in no fold.

    `folds=1` holds out a sixth of the photographs, and `folds=0` turns validation off.
    """
    if not folds:
        return []
    views = same_views([photograph.pixels[1] for photograph in photographs])
    areas = np.zeros((views.max() + 1, classes))
    np.add.at(areas, views, [photograph.areas(classes) for photograph in photographs])
    is_seen = np.bincount(views, [photograph.fingerprint in seen for photograph in photographs]) > 0
    groups = held_out_groups(areas, HOLD_OUT_ONE_IN if folds == 1 else folds, seed, is_seen.tolist())
    if not groups:
        journal.warn(
            "The model is not validated. Each photograph either taught the starting model or is the only one that "
            "shows some mineral, so none can be held out."
        )
    return [np.flatnonzero(np.isin(views, group)).tolist() for group in groups[:folds]]


@dataclass
class Trainer:
    settings: MicrographTraining
    legend: Legend
    encoder: Arrays
    earlier: MicrographModel | None
    device: torch.device
    budget: Budget
    curves: list[Curve] = field(default_factory=list)

    def run(self, photographs: Sequence[Photograph]) -> tuple[MicrographModel, list[Trial]]:
        """The model that has learned from every photograph, and the tests of those that had some held out."""
        settings, latest = self.settings, self.earlier
        folds = held_out_photographs(
            photographs, len(self.legend), settings.folds, settings.seed, latest.seen if latest else ()
        )
        validation_share = 0 if not folds else ONE_FOLD_SHARE if len(folds) == 1 else MANY_FOLDS_SHARE

        def train_without(fold: list[int]) -> MicrographModel:
            nonlocal latest
            others = [photograph for index, photograph in enumerate(photographs) if index not in fold]
            megapixels = sum(photographs[index].labels.size for index in fold) / 1e6
            share, testing = validation_share / len(folds), megapixels * TESTING_SECONDS_PER_MEGAPIXEL[settings.method]
            latest = self._train(self.earlier, others, share * folds.index(fold), share, testing)
            return latest

        def test(model: MicrographModel, fold: list[int]) -> list[Trial]:
            return journal.staged_map(lambda index: Trial.of(model, photographs[index], len(self.legend)), fold)

        with journal.stage(0, validation_share):
            trials = [trial for tested in cross_validate(folds, train_without, test, 0.95) for trial in tested]
        with journal.stage(validation_share, 1):
            model = self._train(latest, photographs, validation_share, 1 - validation_share, 0)
        return replace(model, validation=pooled(trials) if trials else None), trials

    def _train(
        self,
        start: MicrographModel | None,
        photographs: Sequence[Photograph],
        share_spent: float,
        share: float,
        testing_seconds: float,
    ) -> MicrographModel:
        """A new network, from the weights of `start` if there is one, in this share of the budget."""
        method, seed = self.settings.method, self.settings.seed
        count, rng = len(self.legend), np.random.default_rng([seed, len(self.curves)])
        with seeded(seed):
            network = NETWORKS[method](count)
        if start:
            carry_over(start.network, network)
        elif self.encoder:
            load_encoder(network.encoder, self.encoder)
        network.to(self.device, memory_format=torch.channels_last)
        if method == "published":
            standard, steps = None, recipes.PUBLISHED_STEPS
            batches = crops.published_crops(photographs, recipes.PUBLISHED_PART, rng)
            recipe = partial(recipes.train_published, network, batches)
        else:
            palettes = [photograph.palette for photograph in photographs]
            standard = Standard.fit(palettes, start.standard if start else None)
            lightings = [standard.lighting(photograph.patches, photograph.palette) for photograph in photographs]
            labelled = sum(photograph.areas(count).sum() for photograph in photographs)
            steps = int(np.clip(MOST_EPOCHS * labelled / (crops.BATCH * crops.SIDE**2), LEAST_STEPS, MOST_STEPS))
            batches = crops.balanced_crops(photographs, lightings, count, rng)
            rate = recipes.RATE * (FINE_TUNING_RATE_FACTOR if start else 1)
            recipe = partial(recipes.train_default, network, batches, rate=rate)
        self.curves.append(recipe(*self.budget.allow(steps * share, share_spent, share, testing_seconds)))
        seen = {*(start.seen if start else []), *(photograph.fingerprint for photograph in photographs)}
        return MicrographModel(method, self.legend, network, standard, sorted(seen))


def _labelled_classes(photographs: list[Photograph], legend: Legend, inherited: int) -> Legend:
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
    unlabelled = [legend.entries[place] for place in range(inherited, len(legend)) if not areas[place]]
    if absent := [entry.name for entry in unlabelled if not entry.is_background]:
        journal.warn(f"No label shows {journal.listing(absent)}, so the model will not know them.")
    if forgotten := [legend.names[place] for place in range(inherited) if not areas[place]]:
        journal.warn(
            f"No label shows {journal.listing(forgotten)}, so the model will forget them. Add photographs that do."
        )
    renumbered = np.full(len(legend) + 1, -1, np.int16)
    renumbered[kept] = range(len(kept))
    for number, photograph in enumerate(photographs):
        photographs[number] = replace(photograph, labels=renumbered[photograph.labels])
    return Legend([legend.entries[place] for place in kept])


def _verdict(trials: list[Trial], legend: Legend) -> Verdict:
    if not trials:
        return Verdict("No photograph was held out, so nothing is known of this model's skill.", True)
    total = pooled(trials)
    text = f"On {len(trials)} held-out photograph{'s' * (len(trials) > 1)}: {summary(trials)}."
    weak = [name for name, iou in zip(legend.names, total.iou, strict=True) if iou < WEAK_IOU]
    untested = [name for name, area in zip(legend.names, total.actual, strict=True) if not area]
    text += f" It is unreliable for {journal.listing(weak)}." * bool(weak)
    text += f" None of them shows {journal.listing(untested)}." * bool(untested)
    return Verdict(text, bool(weak or untested))
