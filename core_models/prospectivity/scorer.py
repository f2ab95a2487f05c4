"""What every prospectivity method offers, and how each is fed from a stack of any size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..evidence.encoding import Encoder
from ..geo.tiling import TILE_SIZE, Bands, Tile, gather, shrinking, values_at
from ..learning.arrays import Arrays

Curve = list[tuple[int, float]]
Take = Callable[[np.ndarray, np.ndarray], np.ndarray]

TILE_VALUES = 2**23
MIN_TILE = 128
LARGEST_KEPT_SAMPLE = 100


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


def score_whole(scorer: Scorer, block: np.ndarray, with_spread: bool = False) -> np.ndarray:
    """What `score_block` gives, in parts if the GPU has no room for all of it."""
    inner = Tile(0, 0, *block.shape[1:]).grown(-scorer.halo)
    scores = np.empty((1 + with_spread, *inner.shape))
    parts = shrinking(lambda tile: scorer.score_block(block[:, *tile.grown(scorer.halo).slices], with_spread), [inner])
    for tile, part in parts:
        scores[:, *tile.within(inner).slices] = part[: len(scores)]
    return scores


@dataclass
class Channels:
    """A stack as one method sees it. Small descriptions are kept, since every fold asks for the same cells."""

    evidence: Bands
    encoder: Encoder
    kept: dict[int, dict[tuple[int, int], np.ndarray]] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        return self.evidence.shape

    @property
    def tile_size(self) -> int:
        return min(TILE_SIZE, max(math.isqrt(TILE_VALUES // len(self.encoder.channel_bands)) // 128 * 128, MIN_TILE))

    def read(self, tile: Tile) -> np.ndarray:
        return self.encoder(self.evidence.read(tile))

    def gather(self, cells: np.ndarray, halo: int, take: Take) -> np.ndarray:
        return gather(self, cells, halo, take, self.tile_size)

    def _remembered(self, cells: np.ndarray, halo: int, take: Take) -> np.ndarray:
        kept, asked = self.kept.setdefault(halo, {}), list(map(tuple, cells.tolist()))
        if new := [cell for cell in asked if cell not in kept]:
            kept.update(zip(new, self.gather(np.array(new), halo, take), strict=True))
        return np.array([kept[cell] for cell in asked])

    def describe(self, scorer: Scorer, cells: np.ndarray) -> np.ndarray:
        fetch = self._remembered if scorer.sample_size <= LARGEST_KEPT_SAMPLE else self.gather
        return fetch(cells, scorer.halo, scorer.describe)

    def score(self, scorer: Scorer, cells: np.ndarray) -> np.ndarray:
        if scorer.sample_size <= LARGEST_KEPT_SAMPLE:
            return scorer.score_samples(self.describe(scorer, cells))

        def take(block: np.ndarray, places: np.ndarray) -> np.ndarray:
            # Describing cells one by one only pays while the descriptions are smaller than a few blocks.
            if scorer.sample_size * len(places) < 4 * block[0].size:
                return scorer.score_samples(scorer.describe(block, places))
            return score_whole(scorer, block)[0][*places.T]

        return self.gather(cells, scorer.halo, take)

    def values(self, cells: np.ndarray) -> np.ndarray:
        """(n, channel) at the cells themselves."""
        return self._remembered(cells, 0, values_at)
