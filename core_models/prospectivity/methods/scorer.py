"""What every prospectivity method offers, and how each is fed from a stack of any size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ...evidence.encoding import Encoder
from ...geo.tiling import TILE_SIZE, ArrayBands, Bands, Tile, gather, shrinking, values_at
from ...learning.arrays import Arrays

Curve = list[tuple[int, float]]
Take = Callable[[np.ndarray, np.ndarray], np.ndarray]

TILE_VALUES = 2**23
MIN_TILE = 128
KEPT_VALUES = 2**25
SCORE, SPREAD, MEMBERS = 0, 1, slice(2, None)


class Scorer(Protocol):
    """A block is (channel, row, column), with a rim of `halo` cells around those that it is about.

    Scores come in rows: the SCORE, its SPREAD, and then that of each of the MEMBERS which hid some deposits.
    """

    @property
    def halo(self) -> int: ...

    @property
    def sample_size(self) -> int:
        """How many values describe one channel of one cell."""
        ...

    def describe(self, block: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """(n, channel, ...): all that the score of each cell depends on. Cells count from inside the rim."""
        ...

    def score_samples(self, samples: np.ndarray) -> np.ndarray:
        """(row of scores, n). The spread may be left at zero."""
        ...

    def score_block(self, block: np.ndarray, with_spread: bool) -> np.ndarray:
        """(row of scores, row, column). The spread may be left at zero unless asked for."""
        ...


class StoredScorer(Scorer, Protocol):
    @property
    def curve(self) -> Curve: ...

    def arrays(self) -> Arrays: ...


def without_spread(scores: np.ndarray) -> np.ndarray:
    return np.array([scores, np.zeros_like(scores)])


def squash(values: np.ndarray) -> np.ndarray:
    """Onto 0 to 1. A sigmoid would round the best cells to exactly 1, and lose their order."""
    return 0.5 + 0.5 * values / np.sqrt(4 + values**2)


def score_whole(scorer: Scorer, block: np.ndarray, with_spread: bool = False) -> np.ndarray:
    """What `score_block` gives, in parts if the GPU has no room for all of it."""
    inner = Tile(0, 0, *block.shape[1:]).grown(-scorer.halo)
    parts = list(
        shrinking(lambda tile: scorer.score_block(block[:, *tile.grown(scorer.halo).slices], with_spread), [inner])
    )
    scores = np.empty((len(parts[0][1]), *inner.shape), np.float32)
    for tile, part in parts:
        scores[:, *tile.within(inner).slices] = part
    return scores


def tile_size_for(channels: int) -> int:
    return min(TILE_SIZE, max(math.isqrt(TILE_VALUES // channels) // 128 * 128, MIN_TILE))


@dataclass
class Channels:
    """A stack as one method sees it."""

    evidence: Bands
    encoder: Encoder

    @property
    def shape(self) -> tuple[int, int]:
        return self.evidence.shape

    @property
    def tile_size(self) -> int:
        return tile_size_for(len(self.encoder.channel_bands))

    @cached_property
    def _whole(self) -> ArrayBands | None:
        """A small stack is encoded once, since training and testing read it many times."""
        is_small = math.prod(self.shape) * len(self.encoder.channel_bands) <= KEPT_VALUES
        return ArrayBands(self.encoder(self.evidence.read(Tile(0, 0, *self.shape)))) if is_small else None

    def read(self, tile: Tile) -> np.ndarray:
        return self._whole.read(tile) if self._whole else self.encoder(self.evidence.read(tile))

    def gather(self, cells: np.ndarray, halo: int, take: Take) -> np.ndarray:
        return gather(self, cells, halo, take, self.tile_size)

    def describe(self, scorer: Scorer, cells: np.ndarray) -> np.ndarray:
        return self.gather(cells, scorer.halo, scorer.describe)

    def score(self, scorer: Scorer, cells: np.ndarray) -> np.ndarray:
        """(row of scores, n)."""

        def take(block: np.ndarray, places: np.ndarray) -> np.ndarray:
            # Describing cells one by one only pays while the descriptions are smaller than a few blocks.
            if scorer.sample_size * len(places) < 4 * block[0].size:
                return scorer.score_samples(scorer.describe(block, places)).T
            return values_at(score_whole(scorer, block), places)

        return self.gather(cells, scorer.halo, take).T

    def values(self, cells: np.ndarray) -> np.ndarray:
        """(n, channel) at the cells themselves."""
        return self.gather(cells, 0, values_at)

    def raw_values(self, cells: np.ndarray) -> np.ndarray:
        """(n, band) in the layers' own units."""
        return gather(self.evidence, cells, 0, values_at)
