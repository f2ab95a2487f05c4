"""The weighted mean of a committee of CNNs and a committee of forests."""

from typing import cast

import numpy as np

from ....learning.arrays import Arrays, group
from ....specs.prospectivity import Training
from ..forest import Forest, patch_order
from ..pyramid import reach, widest_level
from ..scorer import Curve
from .context import Context


def holds_ensemble(arrays: Arrays) -> bool:
    return bool(group(arrays, "shares"))


class Ensemble:
    def __init__(self, arrays: Arrays, settings: Training) -> None:
        self._arrays, self.depth = arrays, widest_level(cast(int, settings.window))
        self.halo, self.sample_size = reach(self.depth), 11 * self.depth + 1
        self.shares = {name: float(share) for name, share in group(arrays, "shares").items()}
        self.curve: Curve = []
        if "forest" in self.shares:
            self.forest = Forest.restore(group(arrays, "forest"))
        if "cnn" in self.shares:
            from .network import Networks

            self.networks = Networks(group(arrays, "cnn"), settings.device)

    def describe(self, block: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return Context(block, self.depth).at(cells)

    def _blend(self, scores: dict[str, np.ndarray]) -> np.ndarray:
        """(score or spread, n) from each committee's (member, n) scores."""
        weights = np.concatenate([np.full(len(part), self.shares[name] / len(part)) for name, part in scores.items()])
        members = np.vstack(list(scores.values()))
        mean = np.einsum("m,mn->n", weights, members)
        return np.array([mean, np.sqrt(np.einsum("m,mn->n", weights, (members - mean) ** 2))])

    def score_samples(self, samples: np.ndarray) -> np.ndarray:
        summaries, taps = np.split(samples, [2 * self.depth + 1], axis=2)
        scores = {}
        if "cnn" in self.shares:
            windows = taps.reshape(*samples.shape[:2], self.depth, 3, 3).transpose(0, 2, 1, 3, 4)
            scores["cnn"] = self.networks.score_windows(np.ascontiguousarray(windows))
        if "forest" in self.shares:
            table = np.ascontiguousarray(summaries.reshape(len(samples), -1).T)
            scores["forest"] = self.forest.votes(table, np.arange(len(samples)))
        return self._blend(scores)

    def score_block(self, block: np.ndarray, with_spread: bool) -> np.ndarray:
        context, scores = Context(block, self.depth), {}
        height, width = context.summaries.shape[2:]
        if "cnn" in self.shares:
            scores["cnn"] = self.networks.score_context(context)
        if "forest" in self.shares:
            table = context.summaries.reshape(-1, height * width)
            scores["forest"] = self.forest.votes(table, patch_order(height, width))
        return self._blend(scores).reshape(2, height, width)

    def arrays(self) -> Arrays:
        return self._arrays
