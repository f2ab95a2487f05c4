"""One pass over a stack: where it is complete, and what values it holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..engine import journal
from ..geo.band import Band
from ..geo.tiling import Bands, tiles
from .gaps import Gaps

SAMPLE_CELLS = 200_000


@dataclass
class Census:
    complete: np.ndarray  # (row, column): every band has a value
    sample: np.ndarray  # (band, n): complete cells drawn at random, or all of them
    extremes: np.ndarray  # (band, 2): minimum and maximum over the complete cells


def take_census(evidence: Bands, bands: Sequence[Band]) -> Census:
    rng, gaps = np.random.default_rng(0), Gaps(bands)
    complete = np.zeros(evidence.shape, bool)
    sample, keys = np.empty((len(bands), 0), np.float32), np.empty(0)
    extremes = np.tile([np.inf, -np.inf], (len(bands), 1))
    for tile in journal.counted(tiles(evidence.shape)):
        values = evidence.read(tile)
        complete[tile.slices] = here = gaps.add(values)
        if not here.any():
            continue
        values = values.reshape(len(bands), -1) if here.all() else values[:, here]
        extremes[:, 0] = np.minimum(extremes[:, 0], values.min(axis=1))
        extremes[:, 1] = np.maximum(extremes[:, 1], values.max(axis=1))
        # Each cell gets a random key, and those with the lowest keys so far are a fair sample of all seen.
        drawn = rng.random(int(values.shape[1]))
        entering = drawn < (keys.max() if len(keys) == SAMPLE_CELLS else 1)
        sample, keys = np.hstack([sample, values[:, entering]]), np.r_[keys, drawn[entering]]
        if len(keys) > SAMPLE_CELLS:
            kept = np.argpartition(keys, SAMPLE_CELLS)[:SAMPLE_CELLS]
            sample, keys = sample[:, kept], keys[kept]
    gaps.report()
    return Census(complete, sample, extremes)
