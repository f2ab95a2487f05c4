"""Randomised trees, each grown against its own draw of unlabelled ground."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import cycle, islice
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geo.tiling import threaded
from ..learning.arrays import Arrays
from ..specs.prospectivity import Training
from .context import Context, summaries_of, summary_levels
from .scorer import Curve
from .voting import PATCH, count_votes


class Recipe(NamedTuple):
    """How one kind of tree is grown."""

    splitter: Literal["random", "best"]
    candidates: Literal["sqrt"] | int  # features tried at each split
    leaf: int
    negatives: int  # for each deposit
    reach: float  # the widest level of context that it sees


WIDE = Recipe("random", "sqrt", 5, 3, np.inf)
LOCAL = (Recipe("random", "sqrt", 3, 3, 0), Recipe("random", "sqrt", 3, 3, 2))
DEEP = (Recipe("random", 2, 1, 1, np.inf), Recipe("best", 1, 1, 1, 0), Recipe("best", 1, 1, 1, 0))
# With fewer features than this a tree is left splitting on noise, so it is shown the next levels too.
MIN_FEATURES = 15
TREES_PER_MEMBER = 96
MIN_NEGATIVES = 20
BLOCK = 4_096


def recipes_for(deposits: int) -> list[Recipe]:
    """One member's trees. No one scale or depth suits every district, so there are several kinds.

    A few deposits cannot tell a wide setting from a coincidence, and only many can support deep trees.
    """
    local = round(TREES_PER_MEMBER * min(3 / deposits, 2 / 3))
    deep = round(TREES_PER_MEMBER * 0.75 * max(1 - 25 / deposits, 0) ** 2)
    return [*islice(cycle(LOCAL), local), *islice(cycle(DEEP), deep), *[WIDE] * (TREES_PER_MEMBER - local - deep)]


@dataclass
class Forest:
    """All trees' nodes in flat arrays. A leaf has no children, and its threshold is its vote."""

    roots: np.ndarray  # (member, tree)
    children: np.ndarray  # (node, 2); 0 at a leaf
    features: np.ndarray
    thresholds: np.ndarray

    @property
    def curve(self) -> Curve:
        return []

    @classmethod
    def fit(cls, samples: np.ndarray, depth: int, weights: np.ndarray, chances: np.ndarray, settings: Training) -> Self:
        """`samples` are the deposits, weighted (member, deposit), then the negatives, drawn by their `chances`."""
        table, rng = np.ascontiguousarray(summaries_of(samples, depth).T), np.random.default_rng(settings.seed)
        recipes = recipes_for(weights.shape[1])
        levels = summary_levels(samples.shape[1], depth)
        least = np.sort(levels)[:MIN_FEATURES][-1]
        grown = [
            _grow(recipe, table, np.flatnonzero(levels <= max(recipe.reach, least)), row, chances, rng)
            for row in journal.counted(weights)
            for recipe in recipes
        ]
        trees = [tree for tree, _ in grown]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        offsets = np.repeat(roots, [tree.node_count for tree in trees])
        thresholds = [np.where(tree.children_left < 0, tree.value[:, 0, 1], tree.threshold) for tree in trees]
        return cls(
            roots.reshape(len(weights), -1).astype(np.uint32),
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

    def score_samples(self, samples: np.ndarray, depth: int) -> np.ndarray:
        return self.votes(summaries_of(samples, depth), np.arange(len(samples)))

    def score_context(self, context: Context) -> np.ndarray:
        height, width = context.summaries.shape[2:]
        squares = (np.arange(height) // PATCH * width)[:, None] + np.arange(width) // PATCH
        return self.votes(context.summaries.reshape(-1, height * width), np.argsort(squares, None, kind="stable"))

    def arrays(self) -> Arrays:
        return asdict(self)

    @classmethod
    def restore(cls, arrays: Arrays, device: str) -> Self:
        forest = cls(**arrays)
        nodes = np.arange(len(forest.children))[:, None]
        # The compiled walk checks no bounds, and must end.
        is_leaf = forest.children[:, :1] == 0
        onwards = is_leaf | ((forest.children > nodes) & (forest.children < len(nodes)))
        sizes = {len(nodes), len(forest.features), len(forest.thresholds)}
        if not onwards.all() or len(sizes) > 1 or forest.roots.max() >= len(nodes):
            raise InputError("The model file is damaged: its trees are broken. Train it again.")
        return forest


def _grow(
    recipe: Recipe,
    table: np.ndarray,
    view: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    rng: np.random.Generator,
) -> tuple[Any, np.ndarray]:
    """A scikit-learn tree, grown on the `view` columns of the table, and that view."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    count = max(recipe.negatives * len(weights), MIN_NEGATIVES)
    rows = np.r_[: len(weights), len(weights) + rng.choice(len(chances), count, p=chances)]
    tree = DecisionTreeClassifier(
        splitter=recipe.splitter,
        max_features=recipe.candidates,
        min_samples_leaf=recipe.leaf,
        random_state=int(rng.integers(2**31)),
    )
    balance = np.r_[weights * count / weights.sum(), np.ones(count)]
    with config_context(skip_parameter_validation=True):
        tree.fit(table[rows].take(view, axis=1), rows < len(weights), balance, check_input=False)
    return tree.tree_, view
