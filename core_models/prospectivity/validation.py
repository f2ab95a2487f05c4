"""Skill on ground and deposits that a model never saw, beside two baselines on the same folds."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from ..engine import journal
from .explanation import contributions
from .folds import Folds, block_numbers
from .labels import Labels
from .learning import MIN_BACKGROUND, Learner
from .scorer import Channels
from .skill import Skill, percentiles

FOREST, DISTANCE = "a random forest on single cells", "distance to the nearest known deposit"
# A coincidence among the deposits is learned in one fold and rewarded in another, which adds about half to the
# variance of the result.
REDUNDANCY = 1.5
EXPLAINED_PER_FOLD = 24


@dataclass
class Validation:
    model: Skill
    baselines: dict[str, Skill]
    importance: np.ndarray | None  # for each band, at held-out deposits
    deals: list[Folds]


def cross_validate(learner: Learner, labels: Labels, deals: list[Folds], thorough: bool = True) -> Validation | None:
    """Each deposit is ranked among the held-out ground of its own fold. None if no fold can be tested.

    `thorough` adds the baselines and the importance of the layers.
    """
    channels = learner.channels
    ranks = np.full((3, len(deals), len(labels.deposits)), np.nan)
    falls = []

    def test(turn: tuple[int, int]) -> None:
        deal, fold = turn
        folds = deals[deal]
        training = labels.within(partial(folds.clear_of, fold))
        hidden = folds.of(labels.deposits) == fold
        ground = labels.background[folds.of(labels.background) == fold]
        if not len(training.deposits) or min(len(training.background), len(ground)) < MIN_BACKGROUND:
            return
        with journal.stage(0, 0.8):
            scorer = learner.fit(training)
        cells = np.vstack([labels.deposits[hidden], ground])
        scores = [channels.score(scorer, cells)]
        if thorough:
            scores += [_forest_baseline(channels, training, cells), -KDTree(training.deposits).query(cells)[0]]
        if thorough and deal == 0:
            explained = labels.deposits[hidden][:: 1 + hidden.sum() // (EXPLAINED_PER_FOLD + 1)]
            falls.append(contributions(channels, scorer, explained, training.background))
        for row, values in zip(ranks[:, deal], scores, strict=False):
            row[hidden] = percentiles(*np.split(values, [hidden.sum()]))

    journal.staged_map(test, [(deal, fold) for deal, folds in enumerate(deals) for fold in range(folds.count)])
    tested = ~np.isnan(ranks[0])
    if not tested.any():
        return None
    if untested := (~tested.any(axis=0)).sum():
        journal.warn(f"{untested} deposit(s) could not be tested: hiding them left nothing to learn from.")
    deposits = np.nonzero(tested)[1]
    clusters = block_numbers(labels.deposits[deposits], deals[0].side)
    model, forest, distance = (Skill(row[tested], deposits, clusters, REDUNDANCY) for row in ranks)
    baselines = {FOREST: forest, DISTANCE: distance} if thorough else {}
    return Validation(model, baselines, np.vstack(falls).mean(axis=0) if falls else None, deals)


def _forest_baseline(channels: Channels, labels: Labels, cells: np.ndarray) -> np.ndarray:
    """The usual practice: scikit-learn's defaults, with as many random negatives as deposits."""
    from sklearn.ensemble import RandomForestClassifier

    sites = np.vstack([labels.deposits, labels.background[: len(labels.deposits)]])
    known, asked = np.split(channels.values(np.vstack([sites, cells])), [len(sites)])
    forest = RandomForestClassifier(random_state=0).fit(known, np.arange(len(sites)) < len(labels.deposits))
    return forest.predict_proba(asked)[:, 1]
