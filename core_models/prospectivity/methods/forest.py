"""Randomised trees, each grown against its own draw of unlabelled ground."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...engine.errors import InputError
from ...geo.tiling import threaded
from ...learning.arrays import Arrays
from .features import FEATURES, NEAR_MEAN, WIDE_MEAN
from .training_set import TrainingSet
from .voting import PATCH, count_votes

TREES_PER_MEMBER = 40
NEGATIVES_PER_DEPOSIT, MIN_NEGATIVES = 4, 20
# A leaf holds at least this many times the root of the number of sites.
LEAF_SIZE = 0.5
BLOCK = 4_096

# A scikit-learn tree, and the features that its columns stand for.
type Tree = tuple[Any, np.ndarray]


def patch_order(height: int, width: int) -> np.ndarray:
    """The cells of a grid, square by square."""
    return np.argsort((np.arange(height) // PATCH * width)[:, None] + np.arange(width) // PATCH, None, kind="stable")


@dataclass
class Forest:
    """All trees' nodes in flat arrays. A leaf has no children, and its threshold is its vote."""

    roots: np.ndarray  # (member, tree)
    children: np.ndarray  # (node, 2); 0 at a leaf
    features: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def grow(cls, lessons: TrainingSet, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        # A map has so many indicators that, with all their features, they would crowd out the other layers.
        shown = ~lessons.is_indicator | np.isin(np.arange(len(lessons.is_indicator)) % FEATURES, (NEAR_MEAN, WIDE_MEAN))
        return cls.of(
            [
                _grow_trees(lessons, weights, np.flatnonzero(usable & shown), rng)
                for weights, usable in zip(lessons.weights, lessons.usable, strict=True)
            ]
        )

    @classmethod
    def of(cls, members: Sequence[Sequence[Tree]]) -> Self:
        grown = [tree for member in members for tree in member]
        trees = [tree for tree, _ in grown]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        offsets = np.repeat(roots, [tree.node_count for tree in trees])
        thresholds = [np.where(tree.children_left < 0, tree.value[:, 0, -1], tree.threshold) for tree in trees]
        return cls(
            roots.reshape(len(members), -1).astype(np.uint32),
            np.where(children < 0, 0, children + offsets[:, None]).astype(np.uint32),
            np.concatenate([view[tree.feature.clip(0)] for tree, view in grown]).astype(np.uint32),
            np.concatenate(thresholds),
        )

    def votes(self, table: np.ndarray, order: np.ndarray) -> np.ndarray:
        """(member, n) mean votes for (feature, n) values. It is quickest if `order` keeps like cells together."""
        if self.features.max() >= len(table):
            raise InputError("The model file is damaged: its trees do not fit its layers. Train it again.")
        votes = np.empty((len(self.roots), table.shape[1]), np.float32)
        trees = self.roots, self.children, self.features, self._cuts
        blocks = np.split(order, range(BLOCK, len(order), BLOCK))
        list(threaded(lambda cells: count_votes(table, cells, *trees, votes), blocks))
        return votes / self.roots.shape[1]

    @cached_property
    def _cuts(self) -> np.ndarray:
        """The thresholds rounded down to float32, which parts float32 values just as they do."""
        cuts = self.thresholds.astype(np.float32)
        return np.where(cuts > self.thresholds, np.nextafter(cuts, -np.inf), cuts)

    def arrays(self) -> Arrays:
        return asdict(self)

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        forest = cls(**arrays)
        nodes = np.arange(len(forest.children))[:, None]
        # The compiled walk checks no bounds, and must end.
        is_leaf = forest.children[:, :1] == 0
        onwards = is_leaf | ((forest.children > nodes) & (forest.children < len(nodes)))
        sizes = {len(nodes), len(forest.features), len(forest.thresholds)}
        if not onwards.all() or len(sizes) > 1 or forest.roots.max() >= len(nodes):
            raise InputError("The model file is damaged: its trees are broken. Train it again.")
        return forest


def _grow_trees(lessons: TrainingSet, weights: np.ndarray, view: np.ndarray, rng: np.random.Generator) -> list[Tree]:
    """One member's trees, which see only the features in `view`."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier

    deposits, table = np.flatnonzero(weights), lessons.table.take(view, axis=1)
    count = max(NEGATIVES_PER_DEPOSIT * len(deposits), MIN_NEGATIVES)
    balance = np.r_[weights[deposits] * count, np.ones(count)]
    leaf, trees = max(int(LEAF_SIZE * len(balance) ** 0.5), 2), []
    with config_context(skip_parameter_validation=True):
        for negatives in rng.choice(len(lessons.chances), (TREES_PER_MEMBER, count), p=lessons.chances):
            rows = np.r_[deposits, lessons.deposit_count + negatives]
            tree = ExtraTreeClassifier(min_samples_leaf=leaf, random_state=int(rng.integers(2**31)))
            trees.append((tree.fit(table[rows], rows < lessons.deposit_count, balance, check_input=False).tree_, view))
    return trees
