"""Finding the stock values that stand for gaps in a grid, where its file does not declare them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from ..engine import journal
from .fills import STOCK_FILLS, stands_apart

STOCK = STOCK_FILLS[STOCK_FILLS.astype(np.float32) == STOCK_FILLS].astype(np.float32)
# A real reading is no commoner than those around it. A fill outnumbers all within this share of it, several times over.
NEAR, OUTNUMBERS = 0.04, 4
LEAST_PLATEAU_CELLS = 100


def _extremes(values: np.ndarray) -> tuple[float, float]:
    """Infinite, and the wrong way round, if all are NaN."""
    return float(np.fmin.reduce(values, None, initial=np.inf)), float(np.fmax.reduce(values, None, initial=-np.inf))


def _stock_between(lowest: float, highest: float) -> list[float]:
    return list(STOCK[(lowest <= STOCK) & (highest >= STOCK)].tolist())


def _count_near(values: np.ndarray, fill: float) -> int:
    return int(np.count_nonzero((values >= fill * (1 + NEAR)) & (values <= fill * (1 - NEAR))))


def may_hold_fills(values: np.ndarray) -> bool:
    """A quick look at float32 cells. A positive stock value with other readings on both sides is never a fill."""
    lowest, highest = _extremes(values)
    for fill in _stock_between(lowest, highest):
        if fill in (lowest, highest):
            return True
        count = np.count_nonzero(values == fill) if fill < 0 else 0
        # Among millions of readings, one hits -99 exactly by chance. That is not worth a search.
        if count > 1 or (count == 1 and _count_near(values, fill) == 1):
            return True
    return False


class FillSearch:
    """Is shown all of a band, a part at a time, so that the answer does not depend on which tile is read first."""

    def __init__(self) -> None:
        self.counts: Counter[float] = Counter()
        self.near: Counter[float] = Counter()
        self.lowest, self.highest = math.inf, -math.inf

    def add(self, values: np.ndarray) -> None:
        """Float32 cells, with NaN for the gaps that are already known."""
        for fill in _stock_between(*_extremes(values)):
            if count := int(np.count_nonzero(here := values == fill)):
                self.counts[fill] += count
                values = np.where(here, np.nan, values)
        lowest, highest = _extremes(values)
        self.lowest, self.highest = min(self.lowest, lowest), max(self.highest, highest)
        for fill in _stock_between(lowest / (1 - NEAR), min(highest / (1 + NEAR), 0)):
            self.near[fill] += _count_near(values, fill)

    def fills(self, is_packed: bool = False) -> dict[float, int]:
        """Each fill, and how many cells hold it. A band packed into integers has real floors at their ends."""
        return {
            fill: count
            for fill, count in self.counts.items()
            if self.lowest > self.highest
            or stands_apart(fill, self.lowest, self.highest)
            or (not is_packed and self._is_plateau(fill))
        }

    def _is_plateau(self, fill: float) -> bool:
        """Such as -999 around a magnetic survey whose anomalies are as deep. Positive plateaus may be map units."""
        least = 2 if 0.9 * fill < self.lowest else LEAST_PLATEAU_CELLS
        return fill < 0 and self.counts[fill] >= max(least, OUTNUMBERS * self.near[fill])


def blank(values: np.ndarray, fills: Iterable[float]) -> None:
    for fill in fills:
        values[values == fill] = np.nan


def report_fills(name: str, counts: Mapping[float, int]) -> None:
    if counts:
        found = journal.listing(
            f"{np.format_float_positional(np.float32(fill), trim='-')} in {count:,} cell(s)"
            for fill, count in sorted(counts.items())
        )
        journal.warn(f"'{name}' has fill values that it does not declare, and they are taken as nodata: {found}.")
