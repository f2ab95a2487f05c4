"""Dealing the ground into folds, in blocks, before anything is fitted."""

import math

import numpy as np

from .. import defaults
from .skill import FEW_DEPOSITS

BLOCKS_ACROSS = 6
BUFFER_SHARE = 1 / 8
MIN_BLOCK = 4
MIN_OCCUPIED = 3


def block_side(ground: np.ndarray, deposits: np.ndarray) -> int:
    """A sixth of the area's side, or less if that would put all the deposits in a block or two."""
    side = max(round(math.sqrt(np.count_nonzero(ground)) / BLOCKS_ACROSS), MIN_BLOCK)
    while side >= 2 * MIN_BLOCK and len(np.unique(deposits // side, axis=0)) < min(MIN_OCCUPIED, len(deposits)):
        side //= 2
    return side


def block_numbers(cells: np.ndarray, side: int) -> np.ndarray:
    return (cells // side) @ (2**31, 1)


class Folds:
    """Folds with about equal deposits and ground. With few deposits, each block that has any is left out in turn."""

    def __init__(
        self,
        shape: tuple[int, int],
        deposits: np.ndarray,
        background: np.ndarray,
        side: int,
        buffer: int | None,
        seed: int,
    ) -> None:
        self.side, self.buffer = side, math.ceil(side * BUFFER_SHARE) if buffer is None else buffer
        blocks = shape[0] // side + 1, shape[1] // side + 1
        holdings, ground = np.zeros(blocks, int), np.zeros(blocks, int)
        np.add.at(holdings, tuple((deposits // side).T), 1)
        np.add.at(ground, tuple((background // side).T), 1)
        occupied = int((holdings > 0).sum())
        self.count = occupied if len(deposits) <= FEW_DEPOSITS else min(occupied, defaults.FOLDS)
        self.blocks = np.zeros(blocks, int)
        held, covered = np.zeros(self.count), np.zeros(self.count)
        for block in np.lexsort((np.random.default_rng(seed).random(holdings.size), -holdings.ravel())):
            fold = self.blocks.flat[block] = (held if holdings.flat[block] else covered).argmin()
            held[fold] += holdings.flat[block]
            covered[fold] += ground.flat[block]

    def of(self, cells: np.ndarray) -> np.ndarray:
        return self.blocks[*(cells // self.side).clip(0, np.array(self.blocks.shape) - 1).T]

    def clear_of(self, fold: int, cells: np.ndarray) -> np.ndarray:
        """Whether each cell is outside the fold and its buffer."""
        offsets = np.unique(np.r_[np.arange(-self.buffer, self.buffer, self.side), self.buffer])
        return np.all(
            [self.of(cells + np.array([down, right])) != fold for down in offsets for right in offsets], axis=0
        )
