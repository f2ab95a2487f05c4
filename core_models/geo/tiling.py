"""Cutting a grid into tiles, and reading beyond its edges."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..engine import journal
from ..engine.runtime import THREADS, is_gpu_full

TILE_SIZE = 512
SMALLEST_SIDE = 32


class Tile(NamedTuple):
    """A rectangle of cells, which may reach outside the grid."""

    row: int
    column: int
    height: int
    width: int

    @classmethod
    def square(cls, corner: np.ndarray, side: int) -> Tile:
        return cls(int(corner[0]), int(corner[1]), int(side), int(side))

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.row, self.row + self.height), slice(self.column, self.column + self.width)

    def grown(self, halo: int) -> Tile:
        return Tile(self.row - halo, self.column - halo, self.height + 2 * halo, self.width + 2 * halo)

    def scaled(self, factor: int) -> Tile:
        return Tile(*(factor * part for part in self))

    def clipped(self, shape: tuple[int, int]) -> Tile:
        row, column = max(self.row, 0), max(self.column, 0)
        bottom, right = min(self.row + self.height, shape[0]), min(self.column + self.width, shape[1])
        return Tile(row, column, max(bottom - row, 0), max(right - column, 0))

    def within(self, outer: Tile) -> Tile:
        """The same cells, counted from the corner of `outer`."""
        return Tile(self.row - outer.row, self.column - outer.column, *self.shape)

    def holds(self, cells: np.ndarray) -> np.ndarray:
        """Which of the (row, column) pairs lie inside."""
        offsets = cells - (self.row, self.column)
        return np.logical_and.reduce((offsets >= 0) & (offsets < self.shape), axis=1)


class Bands(Protocol):
    """Anything that gives (band, row, column) float32 for a tile, with NaN where there is no value."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def read(self, tile: Tile) -> np.ndarray: ...


@dataclass
class ArrayBands:
    """Bands held in memory."""

    values: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[1], self.values.shape[2]

    def read(self, tile: Tile) -> np.ndarray:
        return read_padded(tile, self.shape, len(self.values), lambda inside: self.values[:, *inside.slices])


def tiles(shape: tuple[int, int], size: int = TILE_SIZE, width: int | None = None) -> list[Tile]:
    """Squares, unless they are given a width."""
    return [
        Tile(row, column, size, width or size).clipped(shape)
        for row in range(0, shape[0], size)
        for column in range(0, shape[1], width or size)
    ]


def shrinking[R](
    work: Callable[[Tile], R], parts: Iterable[Tile], step: int = SMALLEST_SIDE
) -> Iterator[tuple[Tile, R]]:
    """Tiles with their results. If the GPU's memory runs out, the rest are cut smaller, at multiples of `step`."""
    waiting, side = deque(parts), math.inf
    while waiting:
        if max((tile := waiting.popleft()).shape) > side:
            pieces = [
                Tile(tile.row + row, tile.column + column, *shape)
                for row, column, *shape in tiles(tile.shape, int(side))
            ]
            waiting.extendleft(reversed(pieces))
            continue
        try:
            yield tile, work(tile)
        except RuntimeError as error:
            if not is_gpu_full(error) or max(tile.shape) <= step:
                raise
            journal.warn("The GPU is short of memory, so it is given smaller tiles. The result is the same.")
            side = math.ceil(max(tile.shape) / 2 / step) * step
            waiting.appendleft(tile)


def read_padded(tile: Tile, shape: tuple[int, int], count: int, read: Callable[[Tile], np.ndarray]) -> np.ndarray:
    """What `read` gives for the part of the tile on the grid, with NaN around it."""
    inside = tile.clipped(shape)
    if inside == tile:
        return read(tile).astype(np.float32, copy=False)
    values = np.full((count, *tile.shape), np.nan, np.float32)
    if inside.height and inside.width:
        values[:, *inside.within(tile).slices] = read(inside)
    return values


def gather(
    bands: Bands,
    cells: np.ndarray,
    halo: int,
    take: Callable[[np.ndarray, np.ndarray], np.ndarray],
    size: int = TILE_SIZE,
) -> np.ndarray:
    """What `take(block, places)` gives for each of (n, 2) cells, reading only the ground around them.

    Each block has a rim of `halo` cells, and places count from inside it.
    """
    owners, result = (cells // size) @ (2**31, 1), None
    for owner in np.unique(owners):
        members = np.flatnonzero(owners == owner)
        corner = cells[members].min(axis=0)
        box = Tile(*corner.tolist(), *(np.ptp(cells[members], axis=0) + 1).tolist())
        part = take(bands.read(box.grown(halo)), cells[members] - corner)
        if result is None:
            result = np.empty((len(cells), *part.shape[1:]), part.dtype)
        result[members] = part
    return np.empty(0) if result is None else result


def values_at(block: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(n, band)."""
    return block[:, *cells.T].T


def thumbnail(read: Callable[[Tile], np.ndarray], shape: tuple[int, int], side: int = 700) -> np.ndarray:
    """Every so many cells of what `read` gives, so that neither side is longer than `side`."""
    step = -(-max(shape) // side)
    rows: dict[int, list[np.ndarray]] = {}
    for tile in tiles(shape, step * (2048 // step + 1)):
        rows.setdefault(tile.row, []).append(read(tile)[..., ::step, ::step].copy())
    return np.block(list(rows.values()))


def threaded[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Results in order, from all cores, with only a few held in memory at once."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(work, items, buffersize=2 * THREADS)
