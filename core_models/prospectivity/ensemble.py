"""The methods that learn from a cell's context: `cnn`, `forest`, and `ensemble`, which is both."""

from typing import Protocol, Self

import numpy as np

from .. import journal
from ..arrays import Arrays, group, grouped
from ..defaults import Training
from .context import WINDOW, Context, depth_for
from .labels import Labels
from .scorer import Channels, Curve, score_and_spread, squash

MEMBERS = 8
PARTS = {"ensemble": ("cnn", "forest"), "cnn": ("cnn",), "forest": ("forest",)}
# Members weigh the deposits by a gamma of this shape, so their spread shows what rests on single deposits.
WEIGHT_SHAPE = 3.0
CALIBRATION_CELLS = 2_000


class Committee(Protocol):
    """Scores are (member, n)."""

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
    """Each committee's scores are standardised over the training ground, so that they count equally."""

    def __init__(self, settings: Training) -> None:
        self.depth = depth_for(settings.window or WINDOW)
        self.halo, self.sample_size = 2**self.depth - 1, 11 * self.depth + 1
        self.committees: dict[str, Committee] = {}
        self.calibration: Arrays = {}
        self.curve: Curve = []

    @classmethod
    def fit(cls, channels: Channels, labels: Labels, settings: Training) -> Self:
        self = cls(settings)
        negatives, chances = labels.negatives()
        samples = channels.describe(self, np.vstack([labels.deposits, negatives]))
        ground = samples[-min(CALIBRATION_CELLS, len(labels.background)) :]
        shares = np.random.default_rng(settings.seed).gamma(WEIGHT_SHAPE, size=(MEMBERS, len(labels.deposits)))
        weights = labels.weights * shares / shares.mean(axis=0)

        def add(name: str) -> None:
            committee = self.committees[name] = _committee(name).fit(samples, self.depth, weights, chances, settings)
            scores = committee.score_samples(ground, self.depth).mean(axis=0)
            self.calibration[name] = np.array([scores.mean(), scores.std() or 1], np.float32)
            self.curve = self.curve or committee.curve

        journal.staged_map(add, PARTS[settings.method])
        return self

    def describe(self, block: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return Context(block, self.depth).describe(cells)

    def _members(self, scores: list[np.ndarray]) -> np.ndarray:
        scales = [self.calibration[name] for name in self.committees]
        return np.vstack([(part - mean) / spread for part, (mean, spread) in zip(scores, scales, strict=True)])

    def score_samples(self, samples: np.ndarray) -> np.ndarray:
        members = self._members([part.score_samples(samples, self.depth) for part in self.committees.values()])
        return squash(members.mean(axis=0))

    def score_block(self, block: np.ndarray, with_spread: bool) -> np.ndarray:
        context = Context(block, self.depth)
        members = self._members([part.score_context(context) for part in self.committees.values()])
        return score_and_spread(members).reshape(2, *context.summaries.shape[2:])

    def arrays(self) -> Arrays:
        return grouped(calibration=self.calibration, **{name: part.arrays() for name, part in self.committees.items()})

    @classmethod
    def restore(cls, arrays: Arrays, settings: Training) -> Self:
        self = cls(settings)
        self.calibration = group(arrays, "calibration")
        for name in PARTS[settings.method]:
            self.committees[name] = _committee(name).restore(group(arrays, name), settings.device)
        return self
