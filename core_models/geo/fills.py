"""Numbers that stand for a missing value, where the file does not say so."""

import numpy as np

NINES = [float(f"{'9' * digits}{decimals}") for digits in range(2, 11) for decimals in ("", ".9", ".99", ".999")]
INTEGER_ENDS = [-32768, -32767, 32767, 65535, -2147483648, -2147483647, 2147483647, 4294967295]
# 99 and 999 are ordinary readings too often to be on the list.
_WRITTEN = np.array([*(-value for value in NINES), *(value for value in NINES if value > 9000), *INTEGER_ENDS])
_ROUNDED = _WRITTEN.astype(np.float32).astype(float)
# A 32-bit float rounds 99999.999 to 100,000, which is an ordinary reading.
STOCK_FILLS = np.union1d(_WRITTEN, _ROUNDED[(_ROUNDED % 10 != 0) | (np.abs(_ROUNDED) > 1e7)])
# Dummies such as 1e30 and -1e32 are beyond any reading.
HUGE = 1e20


def is_stock_fill(values: np.ndarray) -> np.ndarray:
    """Which values are on the list, as written or as a 32-bit float holds them."""
    return STOCK_FILLS[np.searchsorted(STOCK_FILLS[:-1], values)] == values


def stands_apart(fill: float, lowest: float, highest: float) -> bool:
    """Whether a stock value lies too far from the other values, which span `lowest` to `highest`, to be one of them."""
    gap = lowest - fill if fill < lowest else fill - highest
    if fill < 0 <= lowest:
        # Concentrations and counts are never negative, however widely they range.
        return True
    return gap > 0.5 * (highest - lowest) and gap > 0


def fills_in(values: np.ndarray) -> np.ndarray:
    """Which of the values are huge, or are stock fills that stand apart from the rest."""
    stock, huge = is_stock_fill(values), np.abs(values) >= HUGE
    rest = values[~stock & ~huge & np.isfinite(values)]
    if not stock.any() or not rest.size:
        return stock | huge
    lowest, highest = float(rest.min()), float(rest.max())
    return huge | np.isin(values, [fill for fill in np.unique(values[stock]) if stands_apart(fill, lowest, highest)])
