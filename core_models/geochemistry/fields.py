"""Choosing the fields to krige, and the scale to krige each on."""

import math
from collections.abc import Mapping

import numpy as np

from .names import coordinate_axis, names_an_analyte, names_bookkeeping

MIN_SKEW = 0.5


def measurement_names(columns: Mapping[str, np.ndarray], points: np.ndarray) -> list[str]:
    """The columns that are neither identifiers nor coordinates, by their names and their values."""
    has_x = any(_plain_axis(name) == "x" for name in columns)
    return [
        name
        for name, column in columns.items()
        if column.dtype.kind not in "Mmb"
        and not names_bookkeeping(name)
        and not _is_coordinate(name, column, points, has_x)
        and not (_is_serial(column) and not names_an_analyte(name))
    ]


def _plain_axis(name: str) -> str:
    return "" if names_an_analyte(name) else coordinate_axis(name)


def _is_coordinate(name: str, column: np.ndarray, points: np.ndarray, has_x: bool) -> bool:
    if _plain_axis(name):
        return True
    try:
        values = column.astype(float)
    except TypeError, ValueError:
        return bool(coordinate_axis(name)) and has_x
    known = np.isfinite(values)
    if known.sum() < 3 or not np.ptp(values[known]):
        return False
    if coordinate_axis(name):
        # Y is a northing rather than yttrium when it follows the samples' position, in any CRS.
        with np.errstate(invalid="ignore", divide="ignore"):
            return bool((np.abs(np.corrcoef(values[known], points[known].T)[0, 1:]) > 0.98).any())
    return bool(np.isclose(values[known, None], points[known], rtol=1e-7, atol=0).all(axis=0).any())


def _is_serial(column: np.ndarray) -> bool:
    return column.dtype.kind in "iuf" and len(column) > 5 and bool((np.diff(np.sort(column)) == 1).all())


def logarithms(values: np.ndarray) -> np.ndarray:
    """log10, with zeros at half the smallest positive value."""
    return np.log10(np.where(values == 0, np.min(values[values > 0]) / 2, values))


def _skew(values: np.ndarray) -> float:
    return float(np.mean((values - values.mean()) ** 3) / max(values.std() ** 3, 1e-300))


def is_concentration(name: str, values: np.ndarray) -> bool:
    """Whether a field cannot be negative: it never is, and is named or skewed like an assay."""
    return bool(values.min() >= 0) and (names_an_analyte(name) or _skew(values) > MIN_SKEW)


def wants_log(values: np.ndarray, given_sill: float | None = None) -> bool:
    """Whether values are best kriged as logarithms. A given sill tells by the variance that it is nearer to."""
    values = values[np.isfinite(values)]
    if values.min() < 0:
        return False
    logs = logarithms(values)
    if given_sill:
        return abs(math.log(logs.var() / given_sill)) < abs(math.log(values.var() / given_sill))
    return _skew(values) > max(MIN_SKEW, abs(_skew(logs)))
