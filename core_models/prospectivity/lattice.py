"""Evenly spaced cells that stand for all the ground, so that work on a large grid stays bounded."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

MOST_CELLS, MOST_WITH_GAPS = 160_000, 1_500_000
# How many times the points that a shift moved off the ground are shifted again together.
RETRIES = 12


@dataclass
class Lattice:
    """Every `step`th cell of a grid, from `corner`. `mask` says which of them are ground."""

    corner: np.ndarray
    step: int
    mask: np.ndarray

    @classmethod
    def over(cls, ground: np.ndarray) -> Self:
        rows, columns = (np.flatnonzero(ground.any(axis=axis)) for axis in (1, 0))
        box = ground[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        step = math.ceil(math.sqrt(max(np.count_nonzero(box) / MOST_CELLS, box.size / MOST_WITH_GAPS)))
        return cls(np.array([rows[0], columns[0]]), step, box[::step, ::step].copy())

    @cached_property
    def cells(self) -> np.ndarray:
        """(n, 2) cells of the grid. Values on the lattice are in this order."""
        return np.argwhere(self.mask) * self.step + self.corner

    def nodes(self, cells: np.ndarray) -> np.ndarray:
        """The row and column in `mask` that is nearest each of the grid's cells."""
        return ((cells - self.corner + self.step // 2) // self.step).clip(0, np.array(self.mask.shape) - 1)

    def image(self, values: np.ndarray, blank: float = np.nan) -> np.ndarray:
        picture = np.full(self.mask.shape, blank, values.dtype)
        picture[self.mask] = values
        return picture

    def shifted(self, cells: np.ndarray, count: int) -> np.ndarray:
        """(count, n) positions in `self.cells` of the same pattern, mirrored and moved at random.

        A pattern that leaves one side comes back on the other, so it keeps its clustering.
        """
        rng, index = np.random.default_rng(0), self.image(np.arange(len(self.cells)), -1)
        nodes, places = self.nodes(cells), np.full((count, len(cells)), -1)
        for _ in range(RETRIES):
            moved = nodes * rng.choice([-1, 1], (count, 1, 2)) + rng.integers(index.shape, size=(count, 1, 2))
            places = np.where(places < 0, index[*np.moveaxis(moved % index.shape, 2, 0)], places)
        return np.where(places < 0, rng.integers(len(self.cells), size=places.shape), places)
