"""A photograph's even patches, and the uneven light across it that they reveal."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sparse
from scipy.sparse.linalg import spsolve

from ..geo.tiling import Bands, tiles

BLOCK = 8  # pixels
CELL = 16  # blocks
LAG = 8  # blocks
# Added before taking logarithms, so that noise in the blacks stays small.
PEDESTAL = 4.0
EVEN_SPREAD = 0.03
SAME_MINERAL = 0.08
# Without it, small errors of slope would add up across a mosaic.
RIDGE_PENALTY = 5e-4


def log_levels(pixels: np.ndarray) -> np.ndarray:
    """Exposure, white balance and shading all multiply the levels, so here they add."""
    return np.log(pixels + np.float32(PEDESTAL))


@dataclass
class Patches:
    """Square blocks of a photograph. `colours` is (3, row, column) in log levels, with the shading removed."""

    colours: np.ndarray
    even: np.ndarray
    shading: np.ndarray

    @classmethod
    def of(cls, picture: Bands) -> Patches:
        shape = -(-picture.shape[0] // BLOCK), -(-picture.shape[1] // BLOCK)
        colours, spread = np.empty((3, *shape), np.float32), np.empty(shape, np.float32)
        for part in tiles(shape, 256):
            logs = log_levels(picture.read(part.scaled(BLOCK))[:, ::2, ::2])
            side = BLOCK // 2
            pixels = np.stack([logs[:, row::side, column::side] for row, column in np.ndindex(side, side)])
            colours[:, *part.slices], spread[part.slices] = pixels.mean(axis=0), pixels[:, 1].std(axis=0)
        present = np.isfinite(spread)
        even = spread <= max(EVEN_SPREAD, float(np.median(spread[present]))) if present.any() else present
        shading = _shading(colours, even)
        colours -= upsample(shading, np.arange(shape[0]), np.arange(shape[1]), CELL)
        return cls(colours, even, shading)

    @property
    def is_grey(self) -> bool:
        return not (self.colours[0] - self.colours[2])[self.even].any()


def upsample(cells: np.ndarray, rows: np.ndarray, columns: np.ndarray, side: int = CELL * BLOCK) -> np.ndarray:
    """Bilinear values at these rows and columns, from cells of this side."""

    def weights(places: np.ndarray, count: int) -> np.ndarray:
        position = ((places + 0.5) / side - 0.5).clip(0, count - 1)
        return (1 - np.abs(position[:, None] - np.arange(count))).clip(0).astype(np.float32)

    return weights(rows, cells.shape[0]) @ cells @ weights(columns, cells.shape[1]).T


def _shading(colours: np.ndarray, even: np.ndarray) -> np.ndarray:
    """The smooth field whose slopes match those between nearby patches of one colour."""
    height, width = (-(-side // CELL) for side in even.shape)
    cells = np.arange(height * width).reshape(height, width)
    identity = sparse.eye_array(cells.size, format="csr")
    matrix, known = RIDGE_PENALTY * identity, np.zeros(cells.size)
    for values, usable, order in ((colours, even, cells), (colours.swapaxes(1, 2), even.T, cells.T)):
        if len(order) < 2:
            continue
        change = values[:, LAG:] - values[:, :-LAG]
        alike = usable[LAG:] & usable[:-LAG] & (np.abs(change).max(axis=0) < SAME_MINERAL)
        rows, columns = np.nonzero(alike)
        edges = ((rows + (LAG - CELL) // 2) // CELL).clip(0, len(order) - 2) * order.shape[1] + columns // CELL
        support = np.bincount(edges, minlength=order[1:].size) / CELL**2
        rises = np.bincount(edges, change.mean(axis=0)[alike], order[1:].size) / (CELL * LAG)
        slope = identity[order[1:].ravel()] - identity[order[:-1].ravel()]
        # Third differences, because vignetting is a dome and should cost nothing.
        roughness: sparse.csr_array = sum(
            weight * identity[order[k:][: max(len(order) - 3, 0)].ravel()] for k, weight in enumerate((1, -3, 3, -1))
        )
        matrix = matrix + slope.T @ sparse.diags_array(support) @ slope + roughness.T @ roughness
        known += slope.T @ rises
    return spsolve(matrix.tocsc(), known).reshape(height, width).astype(np.float32)
