"""Geosoft XYZ, and the dumps of instruments that imitate it."""

import re
from pathlib import Path

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geochemistry.columns import Column
from .geosoft import sidecar_crs
from .headers import Table, coordinate_pairs
from .tables import read_text

LINE_START = re.compile(
    r"(?:(?P<line>line|li|ln|l)|(?P<other>tie|ti|t|base|trend|test|special|random))(?:[\s:=]+|(?=\d)|$)(?P<number>\S*)",
    re.IGNORECASE,
)
FLIGHT_NOTE = re.compile(r"(flight|date)\s+\d\S*", re.IGNORECASE)
# A name keeps the unit that follows it in brackets.
NAME = re.compile(r"[^\s,(\[]+(?:\s*[(\[][^)\]]*[)\]])?")


def read_xyz(path: Path, x: str, y: str, encoding: str) -> Table:
    """Comments start with '/', and '*' is a dummy. The names are the last comment or row of words above the data."""
    values: list[str] = []
    headers, numbers, labels, label, width, line_count = [], [], [], "", 0, 0
    for number, line in enumerate(map(str.strip, read_text(path, encoding)), 1):
        is_worded = line[:1].isalpha()
        if is_worded and (start := LINE_START.fullmatch(line)):
            line_count += 1
            kind = "" if start["line"] else "Tie " if start["other"].lower() in "tie" else f"{start['other'].title()} "
            label = f"{kind}{start['number'] or line_count}"
        elif line.startswith(("/", "#")) or (is_worded and not width and not re.search(r"[\s,][-+]?\d[\d.]*$", line)):
            headers += [NAME.findall(line.lstrip("/#"))] * (not width)
        elif line and not (is_worded and FLIGHT_NOTE.fullmatch(line)):
            row = re.split(r"\s*,\s*", line) if "," in line else line.split()
            width = width or len(row)
            if len(row) != width:
                raise InputError(f"Line {number} of '{path.name}' has {len(row)} values, not {width}.")
            values += row
            numbers.append(number)
            labels.append(label)
    if not values:
        raise InputError(f"'{path.name}' holds no readings.")
    names = _names(path, headers, width, x, y)
    columns = list(map(Column, names, np.array(values, object).reshape(-1, width).T, strict=True))
    columns += [Column("line", np.array(labels, object))] if label else []
    return Table(path.name, columns, np.array(numbers), sidecar_crs(path))


def _names(path: Path, headers: list[list[str]], width: int, x: str, y: str) -> list[str]:
    worded = [words for words in headers if all(re.search(r"[^\W\d]", word) for word in words)]
    fitting = [words for words in worded if len(words) == width]
    if usable := [words for words in fitting if coordinate_pairs(words, x, y)] or fitting:
        return usable[-1]
    plain = ["X", "Y", *(f"Z{number}" for number in range(1, width - 1))][:width]
    if not (x and y):
        if misfit := next((words for words in worded if coordinate_pairs(words)), None):
            raise InputError(
                f"The header of '{path.name}' has {len(misfit)} names ({journal.listing(misfit)}) over {width} "
                f"columns. Correct it, or set X_FIELD and Y_FIELD to two of {journal.listing(plain)}, as the columns "
                "are called in their order."
            )
        journal.warn(f"'{path.name}' names no columns, so the first two are taken as X and Y.")
    return plain
