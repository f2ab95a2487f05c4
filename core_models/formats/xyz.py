"""Geosoft XYZ, and the dumps of instruments that imitate it."""

import re
from dataclasses import replace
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
NUMBERED_NAME = re.compile(r"(?:col(?:umn)?|chan(?:nel)?|field)?[\s.#]*(\d+)[\s:=.)-]+([^\W\d].*)", re.IGNORECASE)


def read_xyz(path: Path, x: str, y: str, encoding: str) -> Table:
    """Comments start with '/', and '*' is a dummy. The names are the last comment or row of words above the data."""
    values: list[str] = []
    comments, numbers, labels, label, width, line_count = [], [], [], "", 0, 0
    for number, line in enumerate(map(str.strip, read_text(path, encoding)), 1):
        is_worded = line[:1].isalpha()
        if is_worded and (start := LINE_START.fullmatch(line)):
            line_count += 1
            label = _line_label(start, line_count)
        elif line.startswith(("/", "#")) or (is_worded and not width and not re.search(r"[\s,][-+]?\d[\d.]*$", line)):
            comments += [line.lstrip("/#").strip()] * (not width)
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
    names = _numbered_names(comments, width, x, y) or _names(path, list(map(NAME.findall, comments)), width, x, y)
    columns = list(map(Column, names, np.array(values, object).reshape(-1, width).T, strict=True))
    columns += [Column("line", np.array(labels, object))] if label else []
    return Table(path.name, columns, np.array(numbers), sidecar_crs(path))


def _line_label(start: re.Match[str], count: int) -> str:
    kind = "" if start["line"] else "Tie " if start["other"].lower() in "tie" else f"{start['other'].title()} "
    return f"{kind}{start['number'] or count}"


def with_line_headings(table: Table) -> Table:
    """Geosoft's CSV has the same headings and comments as its XYZ, in rows of their own."""
    if len(table.columns) < 3:
        return table
    first, second, third = (column.cells for column in table.columns[:3])
    starts, is_reading = dict[int, str](), np.ones(len(first), bool)
    for row in np.flatnonzero(np.equal(third, None) | (third == "")).tolist():  # type: ignore[call-overload]
        text = " ".join(str(cell).strip() for cell in (first[row], second[row]) if cell not in (None, ""))
        if any(column.cells[row] not in (None, "") for column in table.columns[3:]):
            continue
        if start := LINE_START.fullmatch(text):
            starts[row] = _line_label(start, len(starts) + 1)
        is_reading[row] = not (start or text.startswith("/") or FLIGHT_NOTE.fullmatch(text))
    if not starts:
        return table
    lines = np.array(["", *starts.values()], object)[np.searchsorted(list(starts), np.arange(len(first)), "right")]
    return replace(table, columns=[*table.columns, Column("line", lines)]).take(is_reading)


def _numbered_names(comments: list[str], width: int, x: str, y: str) -> list[str]:
    """From a comment for each column, such as 'Column 2: Easting (m)'. A description after the name is dropped."""
    found = (NUMBERED_NAME.fullmatch(part.strip()) for comment in comments for part in _listed(comment))
    named = {int(own[1]): re.split(r"\s{2,}|\t| - |[,;:=]", own[2])[0].strip() for own in found if own}
    first = 0 if 0 in named else 1
    names = [named.get(first + place, f"column_{place + 1}") for place in range(width)]
    return names if max(named, default=0) < first + width and coordinate_pairs(names, x, y) else []


def _listed(comment: str) -> list[str]:
    return re.split(r"(?i)[,;]\s*(?=(?:col\w*\s*)?\d+\s*[:=])", comment)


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
