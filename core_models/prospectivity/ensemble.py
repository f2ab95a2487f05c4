"""The methods that learn from a cell's context: `cnn`, `forest`, and `ensemble`, which is both."""

from typing import Protocol, Self

import numpy as np

from .. import journal
from ..arrays import Arrays, group, grouped
from ..defaults import Training
from .context import Context, depth_for
from .labels import Labels
from .scorer import Channels, Curve, squash

MEMBERS = 8
# Each committee's share of the score.
PARTS = {"ensemble": {"cnn": 0.4, "forest": 0.6}, "cnn": {"cnn": 1.0}, "forest": {"forest": 1.0}}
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
    """Each committee's scores are standardised over the training ground before they are blended."""

    def __init__(self, settings: Training) -> None:
        assert settings.window
        self.depth = depth_for(settings.window)
        self.halo, self.sample_size = 2**self.depth - 1, 11 * self.depth + 1
        self.committees: dict[str, Committee] = {}
        self.calibration: Arrays = {}  # mean, deviation and share
        self.curve: Curve = []

    @classmethod
    def fit(cls, channels: Channels, labels: Labels, settings: Training) -> Self:
        self = cls(settings)
        negatives, chances = labels.negatives()
        samples = channels.describe(self, np.vstack([labels.deposits, negatives]))
        ground = samples[-min(CALIBRATION_CELLS, len(labels.background)) :]
        shares = np.random.default_rng(settings.seed).gamma(WEIGHT_SHAPE, size=(MEMBERS, len(labels.deposits)))
        weights = labels.weights * shares / shares.mean(axis=0)

        parts = PARTS[settings.method]

        def add(name: str) -> None:
            committee = self.committees[name] = _committee(name).fit(samples, self.depth, weights, chances, settings)
            scores = committee.score_samples(ground, self.depth).mean(axis=0)
            self.calibration[name] = np.array([scores.mean(), scores.std() or 1, parts[name]], np.float32)
            self.curve = self.curve or committee.curve

        journal.staged_map(add, list(parts))
        return self

    def describe(self, block: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return Context(block, self.depth).describe(cells)

    def _blend(self, scores: dict[str, np.ndarray]) -> np.ndarray:
        """(score or spread, n)."""
        members, shares = [], []
        for name, part in scores.items():
            mean, deviation, share = self.calibration[name]
            members.append((part - mean) / deviation)
            shares.append(np.full(len(part), share / len(part)))
        weights, standard = np.concatenate(shares), np.vstack(members)
        each = squash(standard)
        return np.array([squash(weights @ standard), np.sqrt(weights @ (each - weights @ each) ** 2)])

    def score_samples(self, samples: np.ndarray) -> np.ndarray:
        return self._blend({name: part.score_samples(samples, self.depth) for name, part in self.committees.items()})[0]

    def score_block(self, block: np.ndarray, with_spread: bool) -> np.ndarray:
        context = Context(block, self.depth)
        blended = self._blend({name: part.score_context(context) for name, part in self.committees.items()})
        return blended.reshape(2, *context.summaries.shape[2:])

    def arrays(self) -> Arrays:
        return grouped(calibration=self.calibration, **{name: part.arrays() for name, part in self.committees.items()})

    @classmethod
    def restore(cls, arrays: Arrays, settings: Training) -> Self:
        self = cls(settings)
        self.calibration = group(arrays, "calibration")
        for name in sorted(self.calibration):
            self.committees[name] = _committee(name).restore(group(arrays, name), settings.device)
        return self
