"""A finder's skill on labelled images, beside the classical chain's."""

from collections.abc import Sequence
from functools import reduce
from operator import add

from ..engine import journal
from ..learning.holdout import Verdict
from .classical import classical_fringes
from .examples import Example
from .extraction import Find
from .field import PIXEL
from .lines import clipped, long_enough
from .matching import Agreement, compare

MODEL, CLASSICAL = "This model", "Classical chain"


def evaluate(find: Find, examples: Sequence[Example]) -> dict[str, Agreement]:
    with journal.stage(0, 0.8):
        model = _agreement(find, examples)
    with journal.stage(0.8, 1):
        return {MODEL: model, CLASSICAL: _agreement(classical_fringes, examples)}


def _agreement(find: Find, examples: Sequence[Example]) -> Agreement:
    def one(example: Example) -> Agreement:
        known, sets = example.labels.known, (find(example.field), example.labels.lines)
        found, labelled = (long_enough(clipped(lines, known), PIXEL) for lines in sets)
        return compare(found, labelled, known)[0]

    return reduce(add, journal.staged_map(one, examples))


def verdict_of(results: dict[str, Agreement], count: int, are_real: bool) -> Verdict:
    """A model is doubtful if it is untested, or worse than the classical chain."""
    if not results:
        return Verdict("No labelled image could be held out, so nothing is known of this model's skill.", True)
    ours, classical = (results[name].figures() for name in (MODEL, CLASSICAL))
    text = (
        f"On {count} {'held-out labelled' if are_real else 'simulated'} image(s), fringe by fringe, its precision is "
        f"{ours['fringe_precision']:.0%} and its recall {ours['fringe_recall']:.0%}; the classical chain's are "
        f"{classical['fringe_precision']:.0%} and {classical['fringe_recall']:.0%}."
    )
    is_worse = sum(ours[name] - classical[name] for name in ("fringe_precision", "fringe_recall")) < 0
    return Verdict(text + " That is not its skill on real images, so look at the lines." * (not are_real), is_worse)
