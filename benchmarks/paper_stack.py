"""Arrays of the paper's size, for benchmarks that must run without files."""

import time
from collections.abc import Callable

import numpy as np

from gossan.core_models.evidence.census import take_census
from gossan.core_models.geo.band import Band
from gossan.core_models.geo.tiling import ArrayBands, Tile
from gossan.core_models.prospectivity.methods.learner import Learner
from gossan.core_models.prospectivity.methods.scorer import Scorer
from gossan.core_models.specs.prospectivity import Training

SHAPE, CELL_METRES = (316, 432), 100


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The shortest of the runs in seconds, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def learner_for(values: np.ndarray, settings: Training) -> Learner:
    evidence, bands = ArrayBands(values), [Band(f"layer_{number}") for number in range(len(values))]
    return Learner(evidence, bands, take_census(evidence, bands), CELL_METRES, settings)


def whole_block(learner: Learner, scorer: Scorer) -> np.ndarray:
    return learner.channels.read(Tile(0, 0, *SHAPE).grown(scorer.halo))
