"""Training and validating a segmenter within the time given."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch

from ..engine import journal
from ..learning import training
from ..learning.arrays import Arrays
from ..learning.copies import same_views
from ..learning.holdout import assign_folds
from ..learning.legend import Legend
from ..learning.networks.starting import carry_over, load_encoder
from . import crops, recipes
from .evaluation import Trial, pooled
from .lighting import Standard
from .model import NETWORKS, Segmenter
from .photograph import Photograph

HOLD_OUT_ONE_IN = 6
# Of the time, for the networks that are tested. The last of them then learns from every photograph.
TESTED_SHARE, FOLDED_SHARE = 0.55, 0.75
# Training ends early after this many looks at each labelled pixel, which spares small jobs and fast machines.
MOST_LOOKS, LEAST_STEPS, MOST_STEPS = 150, 600, 40_000
LATER_RATE = 0.6
TESTING_SECONDS_PER_MEGAPIXEL = {"unet": 0.5, "published": 4.0}


@dataclass
class Course:
    method: str
    legend: Legend
    encoder: Arrays
    earlier: Segmenter | None
    device: torch.device
    budget: training.Budget
    seed: int
    curves: list[training.Curve] = field(default_factory=list)

    def run(self, photographs: Sequence[Photograph], folds: int) -> tuple[Segmenter, list[Trial]]:
        """With one fold, a sixth of the photographs is held out. With no folds, none is."""
        groups, trials, model = self._held_out(photographs, folds), [], None
        tested = 0 if not groups else TESTED_SHARE if len(groups) == 1 else FOLDED_SHARE
        for number, hidden in enumerate(groups):
            start, share = tested * number / len(groups), tested / len(groups)
            with journal.stage(start, start + 0.95 * share):
                taught = [photograph for index, photograph in enumerate(photographs) if index not in hidden]
                testing = (
                    sum(photographs[index].labels.size for index in hidden)
                    / 1e6
                    * TESTING_SECONDS_PER_MEGAPIXEL[self.method]
                )
                model = self._taught(self.earlier, taught, start, share, testing)
            with journal.stage(start + 0.95 * share, start + share):
                trials += journal.staged_map(
                    partial(Trial.of, model, classes=len(self.legend)), [photographs[index] for index in hidden]
                )
        with journal.stage(tested, 1):
            model = self._taught(model or self.earlier, photographs, tested, 1 - tested, 0)
        return replace(model, validation=pooled(trials) if trials else None), trials

    def _held_out(self, photographs: Sequence[Photograph], folds: int) -> list[list[int]]:
        if not folds:
            return []
        views = same_views([photograph.pixels[1] for photograph in photographs])
        areas = np.zeros((views.max() + 1, len(self.legend)))
        np.add.at(areas, views, [photograph.areas(len(self.legend)) for photograph in photographs])
        dealt = assign_folds(areas, HOLD_OUT_ONE_IN if folds == 1 else folds, self.seed)
        seen = self.earlier.seen if self.earlier else []
        dealt[views[[photograph.fingerprint in seen for photograph in photographs]]] = -1
        dealt = dealt[views]
        groups = [np.flatnonzero(dealt == fold).tolist() for fold in np.unique(dealt[dealt >= 0])]
        if not groups:
            journal.warn("The model is not validated: no photograph is both new to it and free to be hidden.")
        return groups[:folds]

    def _taught(
        self,
        start: Segmenter | None,
        photographs: Sequence[Photograph],
        done: float,
        share: float,
        spare: float,
    ) -> Segmenter:
        count, rng = len(self.legend), np.random.default_rng([self.seed, len(self.curves)])
        with training.seeded(self.seed):
            network = NETWORKS[self.method](count)
        if start:
            carry_over(start.network, network)
        elif self.encoder:
            load_encoder(network.encoder, self.encoder)
        network.to(self.device, memory_format=torch.channels_last)
        if self.method == "published":
            standard, most = None, recipes.PUBLISHED_STEPS
            teach = partial(
                recipes.train_published, network, crops.published_crops(photographs, recipes.PUBLISHED_PART, rng)
            )
        else:
            standard = Standard.fit(
                [photograph.palette for photograph in photographs], start.standard if start else None
            )
            lightings = [standard.lighting(photograph.patches, photograph.palette) for photograph in photographs]
            labelled = sum(photograph.areas(count).sum() for photograph in photographs)
            most = int(np.clip(MOST_LOOKS * labelled / (crops.BATCH * crops.SIDE**2), LEAST_STEPS, MOST_STEPS))
            batches = crops.balanced_crops(photographs, lightings, count, rng)
            teach = partial(recipes.train_default, network, batches, rate=recipes.RATE * (LATER_RATE if start else 1))
        self.curves.append(teach(*self.budget.allow(most * share, done, share, spare)))
        seen = {*(start.seen if start else []), *(photograph.fingerprint for photograph in photographs)}
        return Segmenter(self.method, self.legend, network, standard, sorted(seen))
