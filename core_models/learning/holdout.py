"""Holding out: whole photographs, specimens or blocks of ground are hidden from a model, and then test it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..engine import journal

NEVER_HIDDEN = -1


class Verdict(NamedTuple):
    """A model's held-out skill in words, and whether it is a reason for doubt."""

    text: str
    is_doubtful: bool

    def announce(self) -> None:
        (journal.warn if self.is_doubtful else journal.info)(self.text)


def assign_folds(amounts: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each row of (item, class) amounts, spreading every class as evenly as it allows.

    The only item that has some class is never hidden, since that would test a class that was never taught.
    """
    holders = np.count_nonzero(amounts, axis=0)
    shares = amounts / amounts.sum(axis=0).clip(1e-12)
    assigned, sizes = np.full(len(amounts), NEVER_HIDDEN), np.zeros(folds)
    loads, held = np.zeros((2, folds, amounts.shape[1]))
    order = np.random.default_rng(seed).permutation(len(amounts))
    rarest = np.where(amounts > 0, holders, len(amounts)).min(axis=1)
    for item in order[np.argsort(rarest[order], kind="stable")]:
        if rarest[item] > 1:
            takes_all = (held == holders - 1) @ (amounts[item] > 0)
            assigned[item] = fold = np.lexsort((sizes, loads @ shares[item] + sizes / len(amounts) ** 2, takes_all))[0]
            loads[fold] += shares[item]
            held[fold] += amounts[item] > 0
            sizes[fold] += 1
    return assigned


def held_out_groups(
    amounts: np.ndarray, folds: int, seed: int, already_seen: Sequence[bool] | None = None
) -> list[np.ndarray]:
    """The items of each fold that has any. Those that an earlier model learned from cannot test it, and are in none."""
    assigned = assign_folds(amounts, folds, seed)
    if already_seen is not None:
        assigned[np.array(already_seen, bool)] = NEVER_HIDDEN
    return [np.flatnonzero(assigned == fold) for fold in np.unique(assigned[assigned != NEVER_HIDDEN])]


def cross_validate[Fold, Model, Result](
    folds: Sequence[Fold],
    train: Callable[[Fold], Model],
    test: Callable[[Model, Fold], Result],
    training_share: float = 0.9,
) -> list[Result]:
    """For each fold in turn, train a model without it and test that model on it."""

    def tested(fold: Fold) -> Result:
        with journal.stage(0, training_share):
            model = train(fold)
        with journal.stage(training_share, 1):
            return test(model, fold)

    return journal.staged_map(tested, folds)
