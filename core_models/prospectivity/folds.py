"""Dealing the ground into folds, in blocks, before anything is fitted."""

import math
from dataclasses import dataclass

import numpy as np

from .labels import Labels
from .skill import FEW_DEPOSITS

FOLDS = 5
BLOCKS_ACROSS = 10
BUFFER_SHARE = 1 / 8
MIN_BLOCK = 4
MIN_OCCUPIED = 3


def block_side(ground: np.ndarray, deposits: np.ndarray) -> int:
    """A tenth of the area's side, or less if that would put all the deposits in a block or two."""
    side = max(round(math.sqrt(np.count_nonzero(ground)) / BLOCKS_ACROSS), MIN_BLOCK)
    while side >= 2 * MIN_BLOCK and len(np.unique(deposits // side, axis=0)) < min(MIN_OCCUPIED, len(deposits)):
        side //= 2
    return side


def block_numbers(cells: np.ndarray, side: int) -> np.ndarray:
    return (cells // side) @ (2**31, 1)


@dataclass(frozen=True)
class Folds:
    """`blocks` holds each block's fold. The blocks start `shift` cells before the grid does."""

    blocks: np.ndarray
    side: int
    shift: int
    buffer: int

    @property
    def count(self) -> int:
        return int(self.blocks.max()) + 1

    def of(self, cells: np.ndarray) -> np.ndarray:
        return self.blocks[*((cells + self.shift) // self.side).clip(0, np.array(self.blocks.shape) - 1).T]

    def clear_of(self, fold: int, cells: np.ndarray) -> np.ndarray:
        """Whether each cell is outside the fold and its buffer."""
        offsets = np.unique(np.r_[np.arange(-self.buffer, self.buffer, self.side), self.buffer])
        return np.all(
            [self.of(cells + np.array([down, right])) != fold for down in offsets for right in offsets], axis=0
        )

    def refined(self, factor: int) -> Folds:
        """The same ground on cells this many times smaller."""
        return Folds(self.blocks, self.side * factor, self.shift * factor, self.buffer * factor)


def deal_folds(
    shape: tuple[int, int], labels: Labels, side: int, buffer: int | None, deals: int, seed: int
) -> list[Folds]:
    """Folds with about equal deposits and ground, dealt several times with the blocks' edges in different places.

    With few deposits, each block that has any is left out in turn.
    """
    rng, dealt = np.random.default_rng(seed), []
    for shift in (side * deal // deals for deal in range(deals)):
        holdings, ground, blocks = np.zeros((3, shape[0] // side + 2, shape[1] // side + 2), int)
        np.add.at(holdings, tuple(((labels.deposits + shift) // side).T), 1)
        np.add.at(ground, tuple(((labels.background + shift) // side).T), 1)
        occupied = int((holdings > 0).sum())
        held, covered = np.zeros((2, occupied if len(labels.deposits) <= FEW_DEPOSITS else min(occupied, FOLDS)))
        for block in np.lexsort((rng.random(holdings.size), -holdings.ravel())):
            fold = blocks.flat[block] = (held if holdings.flat[block] else covered).argmin()
            held[fold] += holdings.flat[block]
            covered[fold] += ground.flat[block]
        dealt.append(Folds(blocks, side, shift, math.ceil(side * BUFFER_SHARE) if buffer is None else buffer))
    return dealt
