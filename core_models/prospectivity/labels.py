"""What a model may learn from: deposits, barren sites and unlabelled ground."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geo.tiling import Tile, tiles

BACKGROUND_CELLS = 8_000
# On a larger grid, unlabelled ground is drawn from scattered squares, so that little of it has to be read.
SCATTER_ABOVE, SQUARE_SIDE, SQUARES = 4_000_000, 32, 500
MAX_BARREN_SHARE = 0.4


@dataclass(frozen=True)
class Labels:
    """Cells are (n, 2) rows and columns. `ground` is the mask of those that may carry a label."""

    deposits: np.ndarray
    weights: np.ndarray
    background: np.ndarray
    ground: np.ndarray
    barren: np.ndarray

    @cached_property
    def side(self) -> float:
        """That of a square with as many cells as the ground."""
        return math.sqrt(np.count_nonzero(self.ground))

    def with_deposits(self, kept: np.ndarray) -> Labels:
        return replace(self, deposits=self.deposits[kept], weights=self.weights[kept])

    def negatives(self, most: int = BACKGROUND_CELLS) -> tuple[np.ndarray, np.ndarray]:
        """Barren sites and at most this much background, with the chance of drawing each.

        A barren site weighs as much as a deposit, until together they make up `MAX_BARREN_SHARE`.
        """
        background = self.background[:most]
        share = min(len(self.barren) / (len(self.barren) + len(self.deposits)), MAX_BARREN_SHARE)
        chances = np.repeat(
            [share / max(len(self.barren), 1), (1 - share) / len(background)], [len(self.barren), len(background)]
        )
        return np.vstack([self.barren, background]), chances


def lookup(mask: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The mask at each cell, and False off the grid."""
    on_grid = Tile(0, 0, *mask.shape).holds(cells)
    return on_grid & mask[*(cells * on_grid[:, None]).T]


def draw_background(ground: np.ndarray, rng: np.random.Generator, count: int = BACKGROUND_CELLS) -> np.ndarray:
    """Cells of the mask, in random order."""
    if np.count_nonzero(ground) <= SCATTER_ABOVE:
        cells = np.argwhere(ground)
    else:
        squares = [
            square for square in tiles((ground.shape[0], ground.shape[1]), SQUARE_SIDE) if ground[square.slices].any()
        ]
        chosen = [squares[index] for index in rng.permutation(len(squares))[:SQUARES]]
        cells = np.vstack([np.argwhere(ground[square.slices]) + square[:2] for square in chosen])
    return cells[rng.choice(len(cells), min(count, len(cells)), replace=False)]


def make_labels(
    ground: np.ndarray,
    deposits: np.ndarray,
    seed: int,
    weights: np.ndarray | None = None,
    barren: np.ndarray | None = None,
) -> Labels:
    """Labels for deposits that lie on the `ground` mask.

    The background may include their cells. Sparing them would mark out each deposit that is later hidden.
    """
    return Labels(
        deposits,
        np.ones(len(deposits)) if weights is None else weights,
        draw_background(ground, np.random.default_rng(seed)),
        ground,
        np.empty((0, 2), np.int64) if barren is None else barren,
    )
