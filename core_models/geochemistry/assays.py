"""What the numbers of a column mean: one unit, detection limits, and codes for a missing value."""

import re
from collections import Counter

import numpy as np

from ..engine.errors import InputError
from ..geo.fills import fills_in, is_stock_fill
from .cells import BELOW, CODE, PLAIN, UNDETECTED, Numbers
from .units import factor

# A laboratory has few limits. Many surveys together have more, but they are still few among the possible values.
FEW_LIMITS, MOST_LIMITS, MOST_LIMIT_DENSITY = 12, 100, 0.3
# A negative number this many times the high readings is a code, since no laboratory would use such a method.
CODE_ABOVE_READINGS = 10


def to_one_unit(name: str, numbers: Numbers, unit: str) -> str:
    """Convert the cells that state a unit of their own. Gives the unit that the column is then in."""
    stated = Counter(numbers.units[numbers.units != ""].tolist())
    if not stated:
        return unit
    if not unit:
        unit = stated.most_common(1)[0][0]
        if stated.total() < np.isfinite(numbers.values).sum() / 2:
            raise InputError(
                f"Some values of '{name}' are in {unit}, and the others have no unit. Import the table with UNIT set "
                f"to theirs, or put it in the column's name, as in '{name}_ppm'."
            )
    for own in stated:
        rows = numbers.units == own
        numbers.values[rows] = converted(numbers.values[rows], own, unit)
    return unit


def converted(values: np.ndarray, source: str, target: str) -> np.ndarray:
    """Rounded to 12 figures, so that 1.1% is exactly 11,000 ppm."""
    if factor(source, target) == 1:
        return values
    return np.array([float(f"{value:.12g}") for value in (values * factor(source, target)).tolist()])


def drop_fills(numbers: Numbers) -> None:
    _drop(numbers, fills_in(numbers.values))


def drop_limit_codes(numbers: Numbers) -> None:
    _drop(numbers, _limit_codes(numbers.values) & (numbers.kinds == PLAIN))


def _limit_codes(values: np.ndarray) -> np.ndarray:
    """Among negative limits, some are codes instead: -9, -99, -5555, or any that is far above the readings."""
    usual, high = np.quantile(values[values > 0], [0.5, 0.95]) if (values > 0).any() else (0, np.inf)
    # No method's limit is 9, unless limits vary from sample to sample and take the numbers round it too.
    nines = () if np.isin(values, (-6, -7, -8, -11, -12)).any() else (9, 9.9, 9.99)

    def is_code(size: float) -> bool:
        if round(size, 4) in nines:
            return True
        is_one_digit_over = size > usual and re.fullmatch(r"(\d)\1{2,}", f"{size:.10g}")
        return bool(size > CODE_ABOVE_READINGS * high or is_one_digit_over or is_stock_fill(np.array(-size)))

    return np.isin(-values, list(filter(is_code, np.unique(-values[values < 0]))))


def drop_impossible_ph(numbers: Numbers) -> None:
    """Surveys write 0 or 0.1 where pH was not measured. Acid drainage reaches such values only by way of others."""
    values = numbers.values
    _drop(numbers, (values > 14) | ((values < 1) & ~((values >= 1) & (values < 2.5)).any()))


def _drop(numbers: Numbers, rows: np.ndarray) -> None:
    numbers.values[rows], numbers.kinds[rows] = np.nan, CODE


def negatives_are_limits(values: np.ndarray) -> bool:
    """Limits are round or repeated, and few. Readings that pass through zero take every value on the way."""
    if len(np.unique(values[values < 0])) > MOST_LIMITS:
        return False
    limits, counts = np.unique(-values[(values < 0) & ~_limit_codes(values)], return_counts=True)
    if len(limits) <= 2:
        return True
    leading = np.round(limits / 10 ** np.floor(np.log10(limits) + 1e-6), 4)
    is_limit = np.isin(leading, [1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8]) | (counts > 1)
    if counts[is_limit].sum() < 0.9 * counts.sum():
        return False
    step = np.diff(np.unique(values[np.isfinite(values)].astype(np.float32))).min(initial=np.inf)
    is_sparse = len(limits) < MOST_LIMIT_DENSITY * limits[-1] / step and counts.sum() > 3 * len(limits)
    return bool(len(limits) <= FEW_LIMITS or is_sparse)


def is_one_small_limit(values: np.ndarray) -> bool:
    """Loss on ignition is negative where a sample gains weight. Only a small round value that repeats is a limit."""
    limits, counts = np.unique(-values[values < 0].round(6), return_counts=True)
    is_round = len(limits) == 1 and limits[0] in (0.01, 0.05, 0.1) and counts[0] > 2
    return bool(is_round and limits[0] <= values[values > 0].min(initial=np.inf) + 1e-6)


def halve_limits(numbers: Numbers, with_negatives: bool, stated_limit: float) -> None:
    """Values below detection become half their limit."""
    values, kinds = numbers.values, numbers.kinds
    if with_negatives:
        kinds[(values < 0) & (kinds == PLAIN)] = BELOW
    below = kinds == BELOW
    values[below] = np.abs(values[below]) / 2
    if (undetected := kinds == UNDETECTED).any() and (stated_limit > 0 or (values > 0).any()):
        # With no limit stated, the lowest one seen, or else the lowest reading, stands for it.
        if stated_limit > 0:
            values[undetected] = stated_limit / 2
        else:
            values[undetected] = values[below].min() if below.any() else values[values > 0].min() / 2
        kinds[undetected] = BELOW
