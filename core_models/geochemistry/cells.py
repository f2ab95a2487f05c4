"""The cells of a laboratory's table as numbers: signs of censoring, units, words for missing, and decimal commas."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np

from .units import ANY_SPELLING, concentration_unit, plain

MISSING_WORDS = re.compile(r"[-–—*?.#/ ]*|#?n[./ ]?[ars]\.?|i[./]?s\.?|l\.?n\.?r\.?|snr|nss|nan|null|none|missing")
# Whatever words follow a < name the limit: <LOD, <L.D., < det. limit.
_UNDETECTED = r"b\.?d\.?l?\.?|n\.?d\.?|<(?:[^\W\d]|[. ])*|未检出"
UNDETECTED_WORDS = re.compile(_UNDETECTED)
_DIGITS = r"[-+]?(?:\d[\d.,' ’]*|[.,]\d+)"
NUMBER = re.compile(rf"([<>≤≥]?)=?\s*({_DIGITS}(?:e[-+]?\d+|d[-+]\d+)?)\s*({ANY_SPELLING})?")
# What laboratories write for a result, and its plain form. Elsewhere 5N may be a zone, and tr a rock.
_BELOW_IN_WORDS = (
    r"(?:below|under|less than|not|non|un)[- ]?(?:the )?(?:det|lim|quant|report|lo[dqr]|m?dl)[a-z. ]*|"
    r"b\.?l\.?[dq]\.?|l\.?l\.?d\.?|lo[dqr]|[lm]?dl|l[dq]|tr\.?|traces?|[nlu]|н/о|сл\.?"
)
_LIMIT = rf"(?P<number>{_DIGITS}(?:{ANY_SPELLING})?)"
SHORTHAND = [
    (re.compile(pattern), form)
    for pattern, form in (
        (rf"(?:{_UNDETECTED}|{_BELOW_IN_WORDS}|less than|lt)[\s:=(\[<@]*{_LIMIT}[)\]]?", r"<\g<number>"),
        (rf"{_LIMIT}\(?(?:[lnu<]|uj|nd|bdl)\)?", r"<\g<number>"),
        (rf"(?:g|gt|greater than|>\s*[a-z]+)[\s:=(\[]*{_LIMIT}[)\]]?", r">\g<number>"),
        (rf"{_LIMIT}\(?[g>]\)?", r">\g<number>"),
        (r"0[.0]*\s*[bh]", ""),
        (rf"(?P<sign><?){_LIMIT}\(?(?:j[-+]?|[u*])\)?", r"\g<sign>\g<number>"),
        (f"{_UNDETECTED}|{_BELOW_IN_WORDS}", "<"),
    )
]
_ONES = str.maketrans("23456789", "11111111")
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}

# What each cell was. From BLANK on, it has no value.
PLAIN, BELOW, ABOVE, ORE_GRADE, BLANK, CODE, UNREADABLE, UNDETECTED, AMBIGUOUS = range(9)


@dataclass
class Numbers:
    """`units` is empty unless some cell states its own."""

    values: np.ndarray
    kinds: np.ndarray
    units: np.ndarray

    @property
    def is_numeric(self) -> bool:
        """Whether numbers and signs of censoring outnumber other text."""
        counts = np.bincount(self.kinds, minlength=AMBIGUOUS + 1)
        return bool(len(self.kinds) - counts[BLANK] > 2 * counts[UNREADABLE])


def read_numbers(cells: np.ndarray, decimal: str = "", is_assay: bool = False, has_limit: bool = False) -> Numbers:
    """`decimal` is the mark to assume for text such as 1,234 when the cells themselves do not tell.

    An assay may be in a laboratory's shorthand. Under a header that has its limit, X is below that limit.
    """
    if cells.dtype.kind in "biuf" or decimal != ",":
        with suppress(TypeError, ValueError):
            values = cells.astype(float)
            return Numbers(values, np.where(np.isnan(values), BLANK, PLAIN).astype(np.int8), np.array([], str))
    distinct, inverse = factorised(cells)
    if is_assay:
        distinct = [without_shorthand(cell, has_limit) if isinstance(cell, str) else cell for cell in distinct]
    decimal = decimal_mark(cell for cell in distinct if isinstance(cell, str)) or decimal
    numbers, kinds, units = zip(*(_read_cell(cell, decimal) for cell in distinct), strict=True)
    stated = np.array(units)[inverse] if any(units) else np.array([], str)
    return Numbers(np.array(numbers)[inverse], np.array(kinds, np.int8)[inverse], stated)


def without_shorthand(cell: str, has_limit: bool = False) -> str:
    """5L, N(5) and ND<5 become <5, 1000G becomes >1000, and words for a result below detection become <."""
    if not cell.strip("0123456789.,-"):
        return cell
    text = plain(cell)
    if NUMBER.fullmatch(text) or MISSING_WORDS.fullmatch(text):
        return cell
    if text == "x" and has_limit:
        return "<"
    return next((found.expand(form) for pattern, form in SHORTHAND if (found := pattern.fullmatch(text))), cell)


def factorised(cells: Iterable[object]) -> tuple[list, np.ndarray]:
    """The distinct cells in the order that they come, and each cell's place among them."""
    listed = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
    codes = dict(zip(dict.fromkeys(listed), count()))
    return list(codes), np.fromiter(map(codes.__getitem__, listed), np.int64, len(listed))


def labels(cells: np.ndarray) -> np.ndarray:
    """Cells as trimmed text, blank where they are empty. A whole number has no decimals."""
    distinct, inverse = factorised([None if cell != cell else cell for cell in cells.tolist()])
    texts = ["" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in distinct]
    return np.array([text.strip() for text in texts], object)[inverse]


def decimal_mark(texts: Iterable[str]) -> str:
    """The decimal mark that these cells prove, or '' if they prove none or both."""
    # Only where the digits and the marks fall matters, and many cells share each such form.
    forms = {text.translate(_ONES) for text in texts}
    marks = {_proven_mark(match[2].strip()) for form in forms if (match := NUMBER.fullmatch(plain(form)))}
    marks.discard("")
    return marks.pop() if len(marks) == 1 else ""


def _proven_mark(digits: str) -> str:
    marks = re.findall("[.,]", digits)
    if len(set(marks)) == 2:
        return str(marks[-1])
    if len(marks) > 1:
        return {".": ",", ",": "."}[marks[0]] if GROUPED[marks[0]].fullmatch(digits) else ""
    return str(marks[0]) if marks and not GROUPED[marks[0]].fullmatch(digits) else ""


def _read_cell(cell: object, decimal: str) -> tuple[float, int, str]:
    if isinstance(cell, int | float):
        return float(cell), BLANK if math.isnan(cell) else PLAIN, ""
    if decimal != "," and isinstance(cell, str) and cell.replace(".", "", 1).isdecimal():
        return float(cell), PLAIN, ""
    text = plain(cell)
    match = NUMBER.fullmatch(text)
    if not match:
        kind = (
            BLANK if MISSING_WORDS.fullmatch(text) else UNDETECTED if UNDETECTED_WORDS.fullmatch(text) else UNREADABLE
        )
        return math.nan, kind, ""
    digits = re.sub(r"(?<=\d)[ '’](?=\d{3}(\D|$))", "", match[2].strip())
    mark = _proven_mark(digits) or decimal
    if not mark and "," in digits:
        return math.nan, AMBIGUOUS, ""
    digits = digits.replace(".", "").replace(",", ".") if mark == "," else digits.replace(",", "")
    kind = {"<": BELOW, "≤": BELOW, ">": ABOVE, "≥": ABOVE}.get(match[1], PLAIN)
    try:
        return float(digits.replace("d", "e")), kind, concentration_unit(match[3]) if match[3] else ""
    except ValueError:
        return math.nan, UNREADABLE, ""
