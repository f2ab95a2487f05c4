"""Whether a column such as Cu_xyz or Nb_ech, whose name has a symbol and words of no known use, holds assays."""

from collections.abc import Sequence

import numpy as np

from .cells import ABOVE, BELOW, PLAIN, UNDETECTED, Numbers
from .names import Heading

FEW_CODES = 12
# Two methods for one element agree within this factor, once their units are allowed for.
METHODS_AGREE = 2
UNIT_FACTORS = np.array([1, 1e3, 1e-3, 1e4, 1e-4])


def holds_assays(own: Heading, numbers: Numbers, table: Sequence[tuple[Heading, Numbers]]) -> bool:
    """`table` has the columns of numbers whose names mention an analyte."""
    if not own.other_words or numbers.units.size or np.isin(numbers.kinds, (BELOW, ABOVE, UNDETECTED)).any():
        return True
    values = numbers.values[np.isfinite(numbers.values)]
    if own.unit:
        # A constant beside the element's assays is their limit.
        return len(np.unique(values)) > 1 or not _plainer(own, table)
    if plainer := _plainer(own, table):
        return any(_agree(numbers, other) for other in plainer)
    # One laboratory's columns share their words: lk_as beside lk_cu.
    alike = [named for named, _ in table if named.other_words == own.other_words and named.analyte]
    analytes = {named.analyte for named in alike}
    if len(analytes) > 2 or (len(analytes) == 2 and any(named.is_surely_analyte for named in alike)):
        return True
    return own.is_surely_analyte and not _are_codes(values)


def _plainer(own: Heading, table: Sequence[tuple[Heading, Numbers]]) -> list[Numbers]:
    """The columns that this one may only tell about, as Cu_incert does about Cu."""
    return [
        numbers
        for named, numbers in table
        if named.analyte == own.analyte and {*named.other_words} < {*own.other_words}
    ]


def _agree(first: Numbers, second: Numbers) -> bool:
    """Whether two columns give the same results, as two methods do. An error rises with its assay, but is smaller."""
    both = (first.values > 0) & (second.values > 0) & (first.kinds == PLAIN) & (second.kinds == PLAIN)
    if not both.any():
        # They share out the samples, or one repeats those that were over the limit.
        return not _are_codes(first.values[np.isfinite(first.values)])
    own, other = np.log(first.values[both]), np.log(second.values[both])
    offset = np.median(own - other)
    is_same_size = np.abs(offset - np.log(UNIT_FACTORS)).min() < np.log(METHODS_AGREE)
    return bool(is_same_size and (both.sum() < 5 or np.std(own - other) < 0.9 * np.std(other)))


def _are_codes(values: np.ndarray) -> bool:
    """A constant, a few small whole numbers that repeat, or a numbering of the rows."""
    distinct = np.unique(values)
    if len(values) < 6 or len(distinct) == 1:
        return len(values) >= 6
    if (distinct != np.round(distinct)).any():
        return False
    is_run = distinct[-1] - distinct[0] < 1.2 * len(distinct)
    return bool(is_run and (len(distinct) <= FEW_CODES or len(distinct) > 0.9 * len(values)))
