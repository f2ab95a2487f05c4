"""Laboratory values as numbers: detection limits, missing-value codes and decimal commas."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from .. import defaults
from ..errors import InputError, require_choice
from .names import names_an_analyte

MISSING_CODES = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -99999.9, -99999.99, -999999, -9999999)
MISSING_WORDS = re.compile(r"[-–—*?.#/ ]*|#?n[./ ]?[ars]\.?|i[./]?s\.?|l\.?n\.?r\.?|snr|nss|nan|null|none|missing")
UNDETECTED_WORDS = re.compile(r"b\.?d\.?l?\.?|n\.?d\.?|<\s*(dl|lod|ld|lor|loq|mdl)|未检出")
NUMBER = re.compile(r"([<>≤≥]?)=?\s*([-+]?(?:\d[\d.,' ’]*|[.,]\d+)(?:e[-+]?\d+)?)\s*(%|pp[mb]|g/t|[mμu]g/kg)?")
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
# Negatives are detection limits when they take no more values than this, as a laboratory has few limits.
MAX_LIMITS = 6

PLAIN, BELOW, ABOVE, BLANK, UNDETECTED, UNREADABLE = range(6)


@dataclass
class Assay:
    """One column as numbers, NaN where missing, with a count of each change."""

    name: str
    values: np.ndarray
    below_limit: int = 0
    above_limit: int = 0
    missing: int = 0
    unreadable: int = 0
    example: str = ""  # of the unreadable text

    @property
    def is_numeric(self) -> bool:
        return len(self.values) - self.missing > self.unreadable

    def changes(self) -> dict[str, int]:
        counts = {
            "below detection, set to half the limit": self.below_limit,
            "above the upper limit, set to it": self.above_limit,
            "missing": self.missing - self.unreadable,
            f"not numbers (such as '{self.example}'), taken as missing": self.unreadable,
        }
        return {what: count for what, count in counts.items() if count}


def read_assay(name: str, column: np.ndarray, negatives: str = defaults.NEGATIVES[0], decimal: str = "") -> Assay:
    """`decimal` is the mark to assume for text such as 1,234 when the column itself does not tell."""
    require_choice("NEGATIVES", negatives, defaults.NEGATIVES)
    example = ""
    if column.dtype.kind in "biuf":
        values, kinds = column.astype(float), np.full(len(column), PLAIN)
    else:
        values, kinds, example = _parse_column(name, column, decimal)
    dummies = np.isclose(values[:, None], MISSING_CODES, rtol=1e-7, atol=0).any(axis=1) if (values < -998).any() else 0
    if np.any(dummies) and not _limits_like(values[~dummies], name):
        # -999 can be a real reading, in a field whose other values come near it.
        dummies &= values < 1.5 * np.nanmin(values[~dummies], initial=0)
    values[np.asarray(dummies, bool) | ~(np.abs(values) < 1e30)] = np.nan

    if negatives == "detection_limit" or (negatives == "auto" and _limits_like(values, name)):
        kinds[(values < 0) & (kinds == PLAIN)] = BELOW
    below = kinds == BELOW
    values[below] = np.abs(values[below]) / 2
    if (undetected := kinds == UNDETECTED).any() and (values > 0).any():
        # With no limit stated, the lowest one seen, or else the lowest reading, stands for it.
        values[undetected] = values[below].min() if below.any() else values[values > 0].min() / 2
    missing = np.isnan(values)
    counts = (below | undetected) & ~missing, kinds == ABOVE, missing, kinds == UNREADABLE
    below_limit, above_limit, gaps, unreadable = (int(mask.sum()) for mask in counts)
    return Assay(name, values, below_limit, above_limit, gaps, unreadable, example)


def _limits_like(values: np.ndarray, name: str) -> bool:
    negatives = values[values < 0]
    limits = len(np.unique(negatives))
    return names_an_analyte(name) and limits <= MAX_LIMITS and (limits <= 2 or len(negatives) >= 2 * limits)


def _tidy(cell: object) -> str:
    return "" if cell is None else unicodedata.normalize("NFKC", str(cell)).replace("−", "-").strip().lower()


def decimal_mark(texts: Iterable[str]) -> str:
    """The decimal mark that these cells prove, or '' if they prove none or both."""
    marks = {_proven_mark(match[2].strip()) for text in texts if (match := NUMBER.fullmatch(_tidy(text)))}
    marks.discard("")
    return marks.pop() if len(marks) == 1 else ""


def _proven_mark(digits: str) -> str:
    marks = re.findall("[.,]", digits)
    if len(set(marks)) == 2:
        return str(marks[-1])
    if len(marks) > 1:
        return {".": ",", ",": "."}[marks[0]] if GROUPED[marks[0]].fullmatch(digits) else ""
    return str(marks[0]) if marks and not GROUPED[marks[0]].fullmatch(digits) else ""


def _parse_column(name: str, column: np.ndarray, decimal: str) -> tuple[np.ndarray, np.ndarray, str]:
    if decimal != ",":
        with suppress(TypeError, ValueError):
            return column.astype(float), np.full(len(column), PLAIN), ""
    codes: dict[object, int] = {}
    inverse = np.fromiter((codes.setdefault(cell, len(codes)) for cell in column.tolist()), np.int64, len(column))
    cells = np.array(list(codes), object)
    decimal = decimal_mark(cell for cell in cells if isinstance(cell, str)) or decimal
    parsed = [_parse_cell(name, cell, decimal) for cell in cells]
    values, kinds = np.array([value for value, _ in parsed], float), np.array([kind for _, kind in parsed], int)
    example = next((str(cell) for cell in cells[kinds == UNREADABLE]), "")
    return values[inverse], kinds[inverse], example


def _parse_cell(name: str, cell: object, decimal: str) -> tuple[float, int]:
    if isinstance(cell, int | float):
        return float(cell), PLAIN
    text = _tidy(cell)
    match = NUMBER.fullmatch(text)
    if not match:
        kind = (
            BLANK if MISSING_WORDS.fullmatch(text) else UNDETECTED if UNDETECTED_WORDS.fullmatch(text) else UNREADABLE
        )
        return math.nan, kind
    digits = re.sub(r"(?<=\d)[ '’](?=\d{3}(\D|$))", "", match[2].strip())
    mark = _proven_mark(digits) or decimal
    if not mark and "," in digits:
        raise InputError(
            f"'{name}' holds '{cell}', where the comma could be a decimal mark or mark thousands. "
            "Import the table with DECIMAL_MARK set to 'comma' or 'point'."
        )
    digits = digits.replace(".", "").replace(",", ".") if mark == "," else digits.replace(",", "")
    try:
        return float(digits), {"<": BELOW, "≤": BELOW, ">": ABOVE, "≥": ABOVE}.get(match[1], PLAIN)
    except ValueError:
        return math.nan, UNREADABLE
