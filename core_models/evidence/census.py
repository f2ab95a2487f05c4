"""One pass over a stack: where it is complete, and what values it holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import journal
from ..errors import InputError
from ..tiling import Bands, tiles
from .band import Band

SAMPLE_CELLS = 200_000


@dataclass
class Census:
    complete: np.ndarray  # (row, column): every band has a value
    sample: np.ndarray  # (band, n): complete cells drawn at random, or all of them
    extremes: np.ndarray  # (band, 2): minimum and maximum over the complete cells


class Gaps:
    """Counts the ground that each band lacks while others have it."""

    def __init__(self, bands: Sequence[Band]) -> None:
        self.bands, self.lacking, self.partial, self.covered = bands, np.zeros(len(bands), np.int64), 0, 0

    def add(self, values: np.ndarray) -> np.ndarray:
        """Count a tile, and give its complete cells."""
        present = ~np.isnan(values)
        complete, covered = present.all(axis=0), int(present.any(axis=0).sum())
        self.lacking += [covered - np.count_nonzero(band) for band in present]
        self.partial += covered - int(complete.sum())
        self.covered += covered
        return complete

    def report(self) -> None:
        worst = self.bands[int(self.lacking.argmax())].name
        if not self.covered:
            raise InputError("The layers have no values on this grid. Check their extents and CRS.")
        if self.partial == self.covered:
            raise InputError(f"No cell has a value in every layer; '{worst}' covers least. Check its extent and CRS.")
        if self.partial:
            journal.warn(
                f"{self.partial:,} cells ({self.partial / self.covered:.1%} of the covered ground) lack a layer. "
                f"'{worst}' costs most: {self.lacking.max():,} cells."
            )


def take_census(evidence: Bands, bands: Sequence[Band]) -> Census:
    rng, gaps = np.random.default_rng(0), Gaps(bands)
    complete = np.zeros(evidence.shape, bool)
    sample, lots = np.empty((len(bands), 0), np.float32), np.empty(0)
    extremes = np.tile([np.inf, -np.inf], (len(bands), 1))
    for tile in journal.counted(tiles(evidence.shape)):
        values = evidence.read(tile)
        complete[tile.slices] = here = gaps.add(values)
        if not here.any():
            continue
        values = values.reshape(len(bands), -1) if here.all() else values[:, here]
        extremes[:, 0] = np.minimum(extremes[:, 0], values.min(axis=1))
        extremes[:, 1] = np.maximum(extremes[:, 1], values.max(axis=1))
        # The cells with the lowest lots so far are a fair sample of all seen.
        drawn = rng.random(int(values.shape[1]))
        entering = drawn < (lots.max() if len(lots) == SAMPLE_CELLS else 1)
        sample, lots = np.hstack([sample, values[:, entering]]), np.r_[lots, drawn[entering]]
        if len(lots) > SAMPLE_CELLS:
            kept = np.argpartition(lots, SAMPLE_CELLS)[:SAMPLE_CELLS]
            sample, lots = sample[:, kept], lots[kept]
    gaps.report()
    return Census(complete, sample, extremes)
