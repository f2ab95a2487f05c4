"""The methods that learn from a cell's context: `cnn`, `forest`, and `ensemble`, which is both."""

from typing import Protocol, Self, cast

import numpy as np

from ..engine import journal
from ..learning.arrays import Arrays, group, grouped
from ..specs.prospectivity import Training
from .context import Context, depth_for, describe
from .labels import Labels
from .scorer import Channels, Curve

MEMBERS = 8
# Each committee's share of the score.
SHARES = {"ensemble": {"cnn": 0.25, "forest": 0.75}, "cnn": {"cnn": 1.0}, "forest": {"forest": 1.0}}
# Members weigh the deposits by a gamma of this shape, so their spread shows what rests on single deposits.
WEIGHT_SHAPE = 3.0


class Committee(Protocol):
    """Scores are (member, n), from 0 to 1."""

    @property
    def curve(self) -> Curve: ...

    @classmethod
    def fit(
        cls, samples: np.ndarray, depth: int, weights: np.ndarray, chances: np.ndarray, settings: Training
    ) -> Self: ...

    @classmethod
    def restore(cls, arrays: Arrays, device: str) -> Self: ...

    def score_samples(self, samples: np.ndarray, depth: int) -> np.ndarray: ...

    def score_context(self, context: Context) -> np.ndarray: ...

    def arrays(self) -> Arrays: ...


def _committee(name: str) -> type[Committee]:
    """Imported on demand: one needs torch, the other numba."""
    if name == "cnn":
        from .context_network import NetworkCommittee

        return NetworkCommittee
    from .forest import Forest

    return Forest


class Ensemble:
    """The weighted mean of its committees' members."""

    def __init__(self, settings: Training, shares: dict[str, float]) -> None:
        self.depth, self.shares = depth_for(cast(int, settings.window)), shares
        self.halo, self.sample_size = 2**self.depth - 1, 11 * self.depth + 1
        self.committees: dict[str, Committee] = {}
        self.curve: Curve = []

    @classmethod
    def fit(cls, channels: Channels, labels: Labels, settings: Training) -> Self:
        self = cls(settings, SHARES[settings.method])
        negatives, chances = labels.negatives()
        samples = channels.describe(self, np.vstack([labels.deposits, negatives]))
        luck = np.random.default_rng(settings.seed).gamma(WEIGHT_SHAPE, size=(MEMBERS, len(labels.deposits)))
        weights = labels.weights * luck / luck.mean(axis=0)

        def add(name: str) -> None:
            self.committees[name] = _committee(name).fit(samples, self.depth, weights, chances, settings)
            self.curve = self.curve or self.committees[name].curve

        journal.staged_map(add, list(self.shares))
        return self

    def describe(self, block: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return describe(block, cells, self.depth)

    def _blend(self, scores: dict[str, np.ndarray]) -> np.ndarray:
        """(score or spread, n)."""
        weights = np.concatenate([np.full(len(part), self.shares[name] / len(part)) for name, part in scores.items()])
        members = np.vstack(list(scores.values()))
        mean = np.einsum("m,mn->n", weights, members)
        return np.array([mean, np.sqrt(np.einsum("m,mn->n", weights, (members - mean) ** 2))])

    def score_samples(self, samples: np.ndarray) -> np.ndarray:
        return self._blend({name: part.score_samples(samples, self.depth) for name, part in self.committees.items()})[0]

    def score_block(self, block: np.ndarray, with_spread: bool) -> np.ndarray:
        context = Context(block, self.depth)
        blended = self._blend({name: part.score_context(context) for name, part in self.committees.items()})
        return blended.reshape(2, *context.summaries.shape[2:])

    def arrays(self) -> Arrays:
        shares = {name: np.array(share) for name, share in self.shares.items()}
        return grouped(shares=shares, **{name: part.arrays() for name, part in self.committees.items()})

    @classmethod
    def restore(cls, arrays: Arrays, settings: Training) -> Self:
        self = cls(settings, {name: float(share) for name, share in sorted(group(arrays, "shares").items())})
        self.committees = {name: _committee(name).restore(group(arrays, name), settings.device) for name in self.shares}
        return self
