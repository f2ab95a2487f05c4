"""Extremely randomised trees, each grown against its own draw of unlabelled ground."""

from dataclasses import asdict, dataclass

import numpy as np
from numba import njit

from .. import journal
from ..arrays import Arrays
from ..defaults import Training
from ..errors import InputError
from ..tiling import threaded
from .context import Context, summaries_of, summary_levels
from .scorer import Curve

TREES_PER_MEMBER = 72
NEGATIVES_PER_DEPOSIT, MIN_NEGATIVES, MIN_LEAF = 3, 20, 5
# A few deposits cannot tell a wide setting from a coincidence, so some trees see only these levels of context.
# Their share is this many over the number of deposits, up to a limit.
LOCAL_LEVELS, LOCAL_DEPOSITS, MAX_LOCAL_SHARE = (0, 2), 5, 2 / 3
CHUNK = 256
BLOCK = 32_768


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
    def fit(
        cls, samples: np.ndarray, depth: int, weights: np.ndarray, chances: np.ndarray, settings: Training
    ) -> "Forest":
        """`samples` are the deposits, weighted (member, deposit), then the negatives, drawn by their `chances`."""
        import sklearn
        from sklearn.tree import ExtraTreeClassifier

        table, rng = np.ascontiguousarray(summaries_of(samples, depth).T), np.random.default_rng(settings.seed)
        deposits = weights.shape[1]
        negatives = max(NEGATIVES_PER_DEPOSIT * deposits, MIN_NEGATIVES)
        is_deposit = np.arange(deposits + negatives) < deposits
        levels, local = summary_levels(samples.shape[1], depth), min(LOCAL_DEPOSITS / deposits, MAX_LOCAL_SHARE)
        trees, features = [], []
        for row in journal.counted(weights):
            balance = np.r_[row * negatives / row.sum(), np.ones(negatives)]
            for drawn in deposits + rng.choice(len(chances), (TREES_PER_MEMBER, negatives), p=chances):
                view = np.flatnonzero(levels <= (rng.choice(LOCAL_LEVELS) if rng.random() < local else depth))
                seen = table[np.r_[:deposits, drawn]].take(view, axis=1)
                tree = ExtraTreeClassifier(min_samples_leaf=MIN_LEAF, random_state=int(rng.integers(2**31)))
                with sklearn.config_context(skip_parameter_validation=True):
                    trees.append(tree.fit(seen, is_deposit, balance, check_input=False).tree_)
                features.append(view[trees[-1].feature.clip(0)])
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        offsets = np.repeat(roots, [tree.node_count for tree in trees])
        thresholds = [np.where(tree.children_left < 0, tree.value[:, 0, 1], tree.threshold) for tree in trees]
        return cls(
            roots.reshape(len(weights), -1).astype(np.uint32),
            np.where(children < 0, 0, children + offsets[:, None]).astype(np.uint32),
            np.concatenate(features).astype(np.uint32),
            np.concatenate(thresholds),
        )

    def votes(self, table: np.ndarray) -> np.ndarray:
        """(member, n) mean votes for (feature, n) values."""
        if self.features.max() >= len(table):
            raise InputError("The model file is damaged: its trees do not fit its layers. Train it again.")
        votes = np.zeros((len(self.roots), table.shape[1]), np.float32)

        def vote(start: int) -> None:
            end = min(start + BLOCK, table.shape[1])
            _vote(table, start, end, self.roots, self.children, self.features, self.thresholds, votes)

        list(threaded(vote, range(0, table.shape[1], BLOCK)))
        return votes / self.roots.shape[1]

    def score_samples(self, samples: np.ndarray, depth: int) -> np.ndarray:
        return self.votes(summaries_of(samples, depth))

    def score_context(self, context: Context) -> np.ndarray:
        return self.votes(context.summaries.reshape(-1, context.summaries[0, 0].size))

    def arrays(self) -> Arrays:
        return asdict(self)

    @classmethod
    def restore(cls, arrays: Arrays, device: str) -> "Forest":
        forest = cls(**arrays)
        nodes = np.arange(len(forest.children))[:, None]
        # The compiled walk checks no bounds, and must end.
        onwards = ((forest.children > nodes) & (forest.children < len(nodes))).all(axis=1) | (
            forest.children[:, 0] == 0
        )
        sizes = {len(nodes), len(forest.features), len(forest.thresholds)}
        if not onwards.all() or len(sizes) > 1 or forest.roots.max() >= len(nodes):
            raise InputError("The model file is damaged: its trees are broken. Train it again.")
        return forest


@njit(cache=True, nogil=True)
def _vote(
    table: np.ndarray,
    first: int,
    last: int,
    roots: np.ndarray,
    children: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    votes: np.ndarray,
) -> None:
    # Neighbouring cells take the same branches, so each tree runs over a chunk of them while it is in cache.
    for start in range(first, last, CHUNK):
        for member in range(roots.shape[0]):
            for root in roots[member]:
                for cell in range(np.uint64(start), np.uint64(min(start + CHUNK, last))):
                    node = root
                    while children[node, 0]:
                        if table[features[node], cell] > thresholds[node]:
                            node = children[node, 1]
                        else:
                            node = children[node, 0]
                    votes[member, cell] += thresholds[node]
