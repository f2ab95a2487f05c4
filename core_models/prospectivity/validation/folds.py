"""Cutting the ground into blocks, and the blocks into folds, before anything is fitted."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..labels import Labels

FOLDS, BLOCKS_ACROSS = 5, 8
MIN_BLOCK, MIN_OCCUPIED = 4, 3


def block_side(ground: np.ndarray, deposits: np.ndarray) -> int:
    """An eighth of the area's side, or less if that would put all the deposits in a block or two."""
    side = max(round(math.sqrt(np.count_nonzero(ground)) / BLOCKS_ACROSS), MIN_BLOCK)
    while side >= 2 * MIN_BLOCK and len(np.unique(deposits // side, axis=0)) < min(MIN_OCCUPIED, len(deposits)):
        side //= 2
    return side


def block_numbers(cells: np.ndarray, side: int) -> np.ndarray:
    return (cells // side) @ (2**31, 1)


@dataclass(frozen=True)
class Fold:
    """The `blocks` that are hidden together. They start `shift` cells before the grid does."""

    blocks: np.ndarray
    side: int
    shift: np.ndarray
    buffer: int

    def holds(self, cells: np.ndarray) -> np.ndarray:
        return self.blocks[*((cells + self.shift) // self.side).clip(0, np.array(self.blocks.shape) - 1).T]

    def is_clear(self, cells: np.ndarray) -> np.ndarray:
        """Whether each cell is outside the fold and its buffer."""
        offsets = np.unique(np.r_[np.arange(-self.buffer, self.buffer, self.side), self.buffer])
        return ~np.any([self.holds(cells + np.array([down, right])) for down in offsets for right in offsets], axis=0)

    def refined(self, factor: int) -> Fold:
        """The same ground on cells this many times smaller."""
        return replace(self, side=self.side * factor, shift=self.shift * factor, buffer=self.buffer * factor)


def make_folds(labels: Labels, side: int, buffer: int, repeats: int, seed: int) -> list[Fold]:
    """Folds with about equal deposits and ground, made several times with the blocks' edges in different places.

    A fold that would leave no deposit to learn from is left out.
    """
    rng, folds = np.random.default_rng(seed), []
    start = rng.integers(side, size=2)
    for shift in ((start + side * repeat // repeats) % side for repeat in range(repeats)):
        holdings, ground, owners = np.zeros((3, *np.array(labels.ground.shape) // side + 2), int)
        np.add.at(holdings, tuple(((labels.deposits + shift) // side).T), 1)
        np.add.at(ground, tuple(((labels.background + shift) // side).T), 1)
        held, covered = np.zeros((2, min(int(np.count_nonzero(holdings)), FOLDS)))
        for block in np.lexsort((rng.random(holdings.size), -holdings.ravel())):
            fold = owners.flat[block] = (held if holdings.flat[block] else covered).argmin()
            held[fold] += holdings.flat[block]
            covered[fold] += ground.flat[block]
        folds += [Fold(owners == fold, side, shift, buffer) for fold in range(len(held))]
    return [fold for fold in folds if fold.is_clear(labels.deposits).any()]


def deposits_seen(folds: list[Fold], deposits: np.ndarray) -> np.ndarray:
    """(fold, deposit): those that a model may learn from while each fold is hidden."""
    return np.array([fold.is_clear(deposits) for fold in folds], bool).reshape(len(folds), len(deposits))
