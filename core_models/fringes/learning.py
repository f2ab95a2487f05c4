"""Training a fringe finder within the time given, and testing it beside the classical chain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import compress
from operator import add

import numpy as np

from ..engine import journal
from ..learning import training
from ..learning.copies import same_views
from ..specs import defaults
from .classical import classical_fringes
from .examples import Example, labelled_examples, simulated_examples
from .field import PIXEL, Field
from .lines import Line, clipped, length
from .matching import Agreement, compare
from .model import FringeModel

MODEL, CLASSICAL = "This model", "Classical chain"
MOST_STEPS = {"unet": 4_000, "mask_rcnn": 20_000, "published": 48_000}
# Labelled images are few, so training on them ends after this many looks at each pixel.
MOST_LOOKS, LEAST_STEPS, PIXELS_OF_A_STEP = 200, 200, {"unet": 110_000, "mask_rcnn": 18_000, "published": 50_000}
HOLD_OUT_ONE_IN, SIMULATED_TESTS = 5, 6
TESTING_SECONDS_PER_MEGAPIXEL = {"unet": 12, "mask_rcnn": 80, "published": 1000}


def agreement(find: Callable[[Field], list[Line]], examples: Sequence[Example]) -> Agreement:
    def one(example: Example) -> Agreement:
        known = example.labels.known
        found, labelled = (
            [line for line in clipped(lines, known) if length(line) * PIXEL >= defaults.MIN_FRINGE]
            for lines in (find(example.field), example.labels.lines)
        )
        return compare(found, labelled, known)[0]

    return reduce(add, journal.staged_map(one, examples))


@dataclass
class Course:
    model: FringeModel
    budget: training.Budget
    seed: int
    curves: list[training.Curve] = field(default_factory=list)

    def run(self, labelled: Sequence[Example], is_new: bool) -> tuple[list[Example], dict[str, Agreement]]:
        """The images that it was tested on, and the results.

        A new network starts on simulation. It learns from the held-out images last, after it is tested on them.
        """
        rng = np.random.default_rng(self.seed)
        held_out, checks, kept = self._split(labelled, rng)
        tests = (
            held_out
            if labelled
            else [
                next(simulated_examples(np.random.default_rng([self.seed, number])))
                for number in range(1, SIMULATED_TESTS + 1)
            ]
        )
        stages: list[tuple[list[Example], float]] = (
            [([], 5.0)] * (is_new or not labelled)
            + [(kept, 3.0)] * bool(labelled)
            + [(list(labelled), 2.0)] * bool(held_out)
        )
        bounds, results = np.cumsum([0, *(weight for _, weight in stages)]) / sum(weight for _, weight in stages), {}
        spare = sum(test.labels.known.size for test in tests) / 1e6 * TESTING_SECONDS_PER_MEGAPIXEL[self.model.method]
        for number, (examples, _) in enumerate(stages):
            start, end = bounds[number : number + 2]
            with journal.stage(start, start + 0.97 * (end - start)):
                steps, seconds = self.budget.allow(self._most_steps(examples), start, end - start, spare)
                stream = labelled_examples(examples, rng) if examples else simulated_examples(rng)
                with training.seeded(self.seed):
                    gently = number > 0 or not is_new
                    self.curves.append(self.model.finder.learn(stream, checks, steps, seconds, gently, rng))
            if tests and number == len(stages) - 1 - bool(held_out):
                with journal.stage(start + 0.97 * (end - start), end):
                    results = {
                        MODEL: agreement(self.model.finder.find, tests),
                        CLASSICAL: agreement(classical_fringes, tests),
                    }
                spare = 0
        self.model.seen = sorted({*self.model.seen, *(example.fingerprint for example in labelled)})
        return tests, results

    def _split(self, labelled: Sequence[Example], rng: np.random.Generator) -> list[list[Example]]:
        """Images to test on, to choose weights by, and to learn from. Tiles and copies of an image stay together."""
        if not labelled:
            return [[], [], []]
        views = same_views([example.field.values for example in labelled], [example.name for example in labelled])
        unseen = np.setdiff1d(views, views[[example.fingerprint in self.model.seen for example in labelled]])
        count, order = views.max() + 1, rng.permutation(unseen)
        fifth = -(-count // HOLD_OUT_ONE_IN)
        tested = order[: min(fifth, count - 1)]
        # Only the paper's recipe chooses among checkpoints.
        checked = order[len(tested) :][: min(fifth, count - len(tested) - 1) * (self.model.method == "published")]
        parts = np.isin(views, tested), np.isin(views, checked), ~np.isin(views, [*tested, *checked])
        return [list(compress(labelled, part)) for part in parts]

    def _most_steps(self, examples: list[Example]) -> int:
        most, looks = MOST_STEPS[self.model.method], MOST_LOOKS * sum(own.labels.known.sum() for own in examples)
        return int(np.clip(looks / PIXELS_OF_A_STEP[self.model.method], LEAST_STEPS, most)) if examples else most
