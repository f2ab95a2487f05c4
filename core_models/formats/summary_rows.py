"""Rows of means, totals and the like, which a spreadsheet keeps below its samples."""

import re
from collections.abc import Callable

import numpy as np

from ..geochemistry.cells import labels, read_numbers
from ..geochemistry.names import Kind
from ..geochemistry.units import plain, unaccented
from .headers import Table

MEAN = re.compile(r"(?:\w+ )?(?:mean|average|avg|median|moyenne|promedio|mittelwert|keskiarvo|среднее|平均值?)\W*")
OTHER_SUMMARY = re.compile(r"(?:min|max)(?:im\w+)?\W*|(?:grand )?total\W*|sum\W*|count\W*|sd|st(?:d|andard)?\W*dev\w*")
LONGEST_FOOTER, FEWEST_SAMPLES, FEWEST_COLUMNS = 12, 5, 3
# Longer tables come from databases and instruments, which add no summaries.
LONGEST_SPREADSHEET = 100_000
# A summary may be rounded, by this share of the column's standard deviation.
ROUNDING = 0.02
# Not the least or the greatest, which the last sample of a regular survey may well be.
STATISTICS: tuple[Callable[[np.ndarray], float], ...] = (np.mean, np.median)


def summary_rows(table: Table, places: np.ndarray, decimal: str) -> np.ndarray:
    """Which rows are summaries, by their label or by holding the same statistic of every column."""
    found = np.zeros(len(places), bool)
    if len(places) > LONGEST_SPREADSHEET:
        return found
    tail = np.arange(len(places))[-LONGEST_FOOTER:]
    is_labelled = np.zeros(len(tail), bool)
    for place, column in enumerate(table.columns):
        if place and column.heading.kind != Kind.IDENTIFIER:
            continue
        # A word that many rows have is a category, such as a total digestion.
        texts = [unaccented(plain(text)) for text in labels(column.cells[-10 * LONGEST_FOOTER :])]
        is_labelled |= [
            bool(MEAN.fullmatch(text) or OTHER_SUMMARY.fullmatch(text)) and texts.count(text) == 1
            for text in texts[len(texts) - len(tail) :]
        ]
        if column.heading.kind == Kind.IDENTIFIER and column.cells.dtype.kind in "OU":
            subtotals = [cell for cell in set(column.cells.tolist()) if MEAN.fullmatch(str(cell).lower())]
            found |= np.isin(column.cells, subtotals) if subtotals else False
    is_placed = np.isfinite(places).all(axis=1)
    for start, first in enumerate(tail):
        body = np.flatnonzero(is_placed[:first])
        unexplained = tail[start:][~is_labelled[start:] & is_placed[first:]]
        if len(body) and all(_sums_up(table, places, body, row, decimal) for row in unexplained):
            found[first:] = True
            break
    return found & is_placed


def _sums_up(table: Table, places: np.ndarray, body: np.ndarray, row: int, decimal: str) -> bool:
    # A row that repeats a place is a sample.
    if len(body) < FEWEST_SAMPLES or (places[body] == places[row]).all(axis=1).any():
        return False

    def matches(values: np.ndarray, statistic: Callable[[np.ndarray], float]) -> bool | None:
        known = values[body][np.isfinite(values[body])]
        if not np.isfinite(values[row]) or not len(known) or not np.ptp(known):
            return None
        return bool(abs(values[row] - statistic(known)) <= ROUNDING * known.std())

    for statistic in STATISTICS:
        if all(matches(axis, statistic) for axis in places.T):
            votes = [matches(read_numbers(column.cells, decimal).values, statistic) for column in table.columns]
            if votes.count(True) >= max(FEWEST_COLUMNS, 2 * votes.count(False)):
                return True
    return False
