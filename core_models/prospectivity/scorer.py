"""What every prospectivity method offers, and how each is fed from a stack of any size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Arrays
from ..evidence.encoding import Encoder
from ..tiling import TILE_SIZE, Bands, Tile, gather, values_at

Curve = list[tuple[int, float]]

TILE_VALUES = 2**23
MIN_TILE = 128


class Scorer(Protocol):
    """A block is (channel, row, column), with a rim of `halo` cells around those that it is about."""

    halo: int
    sample_size: int  # values that describe one channel of one cell
    curve: Curve

    def describe(self, block: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """(n, channel, ...): all that the score of each cell depends on. Cells count from inside the rim."""
        ...

    def score_samples(self, samples: np.ndarray) -> np.ndarray: ...

    def score_block(self, block: np.ndarray, with_spread: bool) -> np.ndarray:
        """(score or spread, row, column). The spread may be left out unless asked for."""
        ...

    def arrays(self) -> Arrays: ...


def squash(values: np.ndarray) -> np.ndarray:
    """Onto 0 to 1. A sigmoid would round the best cells to exactly 1, and lose their order."""
    return 0.5 + 0.5 * values / np.sqrt(4 + values**2)


@dataclass
class Channels:
    """A stack as a model sees it."""

    evidence: Bands
    encoder: Encoder

    @property
    def shape(self) -> tuple[int, int]:
        return self.evidence.shape

    @property
    def tile_size(self) -> int:
        return min(TILE_SIZE, max(math.isqrt(TILE_VALUES // len(self.encoder.channel_bands)) // 128 * 128, MIN_TILE))

    def read(self, tile: Tile) -> np.ndarray:
        return self.encoder(self.evidence.read(tile))

    def gather(self, cells: np.ndarray, halo: int, take: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        return gather(self, cells, halo, take, self.tile_size)

    def describe(self, scorer: Scorer, cells: np.ndarray) -> np.ndarray:
        return self.gather(cells, scorer.halo, scorer.describe)

    def score(self, scorer: Scorer, cells: np.ndarray) -> np.ndarray:
        def take(block: np.ndarray, places: np.ndarray) -> np.ndarray:
            # Describing cells one by one only pays while the descriptions are smaller than a few blocks.
            if scorer.sample_size * len(places) < 4 * block[0].size:
                return scorer.score_samples(scorer.describe(block, places))
            return scorer.score_block(block, False)[0][*places.T]

        return self.gather(cells, scorer.halo, take)

    def values(self, cells: np.ndarray) -> np.ndarray:
        """(n, channel) at the cells themselves."""
        return self.gather(cells, 0, values_at)
