"""The table of weights of evidence: how much more often deposits lie on each pattern than chance would put them."""

from typing import NamedTuple

import numpy as np

from ..geo.band import Band
from .methods.weights_of_evidence import CUTS

# Stands in for a count of zero, whose weight would be infinite.
LEAST_COUNT = 0.5


class Contrast(NamedTuple):
    layer: str
    pattern: str
    ground_percent: float
    deposits: int
    w_plus: float
    w_minus: float
    contrast: float
    studentised: float


def contrast_table(bands: list[Band], at_deposits: np.ndarray, ground: np.ndarray, cells: int) -> list[Contrast]:
    """From (band, n) values at the deposits and on a sample of so many `cells` of ground. The strongest come first.

    A number gets the one cut with the highest studentised contrast, and a map a row for each unit that has a deposit.
    """
    table = []
    for band, found, values in zip(bands, at_deposits, ground, strict=True):
        if band.is_category:
            patterns = [(band.label(code), found == code, values == code) for code in np.unique(found).tolist()]
        else:
            cuts = np.unique(np.quantile(values, CUTS, method="lower"))
            patterns = [(f"above {cut:.4g}", found > cut, values > cut) for cut in cuts]
            patterns += [(f"{cut:.4g} or less", found <= cut, values <= cut) for cut in cuts]
        rows = [
            _contrast(band.name, name, inside, float(area.mean()), cells)
            for name, inside, area in patterns
            if inside.any() and 0 < area.mean() < 1
        ]
        table += rows if band.is_category else sorted(rows, key=lambda row: -row.studentised)[:1]
    return sorted(table, key=lambda row: -row.studentised)


def _contrast(layer: str, pattern: str, inside: np.ndarray, share: float, cells: int) -> Contrast:
    """W = ln(P(pattern | deposit) / P(pattern | no deposit)), with a cell as the unit area (Bonham-Carter, 1994)."""
    counts = np.array([inside.sum(), (~inside).sum()])
    deposits = np.maximum(counts, LEAST_COUNT)
    barren = np.maximum(cells * np.array([share, 1 - share]) - counts, LEAST_COUNT)
    plus, minus = np.log(deposits / deposits.sum() / (barren / barren.sum())).tolist()
    spread = float(np.sqrt((1 / deposits + 1 / barren).sum()))
    return Contrast(layer, pattern, 100 * share, int(counts[0]), plus, minus, plus - minus, (plus - minus) / spread)
