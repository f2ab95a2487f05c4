"""Finding a table among a file's rows: its names, the rows of units, methods and limits around them, and its body."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geochemistry.axes import EXACT, Pair, axis_of, named_pairs
from ..geochemistry.cells import NUMBER, read_numbers
from ..geochemistry.columns import Column
from ..geochemistry.names import heading
from ..geochemistry.units import is_unit, plain
from .coordinates import is_written_place
from .tables import HEADER_WITHIN, Row, ending, layouts

# Laboratories start each row of a certificate's header with its subject.
HEADER_ROWS = {
    "unit": r"units?( symbol)?|单位",
    "method": r"(analysis |analytical )?(method|scheme)s?( code)?",
    "limit": r"(lower )?(detection( limits?)?|limit)|[lm]?dl|lod|lor|lld|ldetection|检出限",
    "other": r"upper( detection)?( limits?)?|udl|udetection|digest(ion)?|analytical finish|description|comments?",
}
# A certificate may label its row of names, in the column of the sample numbers or the one beside it.
ROW_LABEL = re.compile(r"(analyte|element)s?( symbol)?:?")

type NumberedRows = Iterator[tuple[int, Row]]
# For a row of names, the columns that must hold numbers in a row of data. It is empty if the names are no header.
type HeaderTest = Callable[[list[str]], list[int]]


@dataclass
class Table:
    """`lines` numbers each row as an editor or spreadsheet shows it. `crs` is the one that the file states."""

    name: str
    columns: list[Column]
    lines: np.ndarray
    crs: str | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def take(self, rows: np.ndarray) -> Table:
        return Table(self.name, [column.take(rows) for column in self.columns], self.lines[rows], self.crs)


def positions_named(names: Sequence[str], wanted: str) -> list[int]:
    """Exactly; else without regard to case and punctuation; else also without a unit in brackets."""

    def key(name: str) -> str:
        return re.sub(r"[\W_]+", "", name).casefold()

    for form in (str, key, lambda name: key(re.split(r"[(\[]", name)[0])):
        if found := [place for place, name in enumerate(names) if name and form(name) == form(wanted)]:
            return found
    return []


def coordinate_pairs(names: Sequence[str], x: str = "", y: str = "") -> list[Pair]:
    """The pairs that the names allow, or those that the user named. One name is enough if it has a partner."""
    pairs = named_pairs(names)
    across, up = positions_named(names, x), positions_named(names, y)
    if not (x and y):
        return [pair for pair in pairs if (not x or pair.east in across) and (not y or pair.north in up)]
    degrees = {frozenset((pair.east, pair.north)) for pair in pairs if pair.names_degrees}
    degrees |= {frozenset((east, north)) for east in across for north in up if _names_degrees(names[east])}
    return [Pair(east, north, EXACT, {east, north} in degrees) for east in across for north in up if east != north]


def _names_degrees(name: str) -> bool:
    return bool((axis := axis_of(name)) and axis.spelling == "degrees")


def read_located_table(path: Path, x: str, y: str, encoding: str, sheet: str = "") -> Table:
    """The table whose header names a pair of coordinates, or else the first table, whose values may show them."""

    def coordinates(names: list[str]) -> list[int]:
        return [place for pair in coordinate_pairs(names, x, y) for place in (pair.east, pair.north)]

    wanted = f"'{x}' and '{y}'" if x and y else "the coordinates. Set X_FIELD and Y_FIELD"
    advice = ", or give SITES if the file is a laboratory's certificate" * (not x and not y)
    return _read_table(path, coordinates, wanted + advice, encoding, sheet, takes_any=not (x or y))


def read_certificate(path: Path, encoding: str, sheet: str = "") -> Table:
    """The table whose header names assays, or the columns of a long table."""

    def assays(names: list[str]) -> list[int]:
        headings = [heading(name) for name in names]
        is_long = any({"value", "result", "assay", "grade"} & set(named.words) for named in headings)
        found = [place for place, named in enumerate(headings) if named.analyte or (is_long and named.words)]
        return found if sum(map(bool, names)) > 1 and not any(map(_is_number, names)) else []

    return _read_table(path, assays, "an element", encoding, sheet)


def _read_table(path: Path, test: HeaderTest, wanted: str, encoding: str, sheet: str, takes_any: bool = False) -> Table:
    widest: list[str] = []
    unnamed = None
    for rows in layouts(path, encoding, sheet, as_shown=True):
        first = list(islice(rows, HEADER_WITHIN))
        texts = [[" ".join(str("" if cell is None else cell).replace("\ufeff", "").split()) for cell in row]
                 for _, row in first]  # fmt: skip
        if found := _header_and_start(texts, test):
            at, start = found
            columns = _described_columns(texts[:start], at)
            return _with_body(path, columns, chain(first[start:], rows))
        if takes_any and not unnamed and (found := _header_and_start(texts, _any_names)):
            unnamed = _described_columns(texts[: found[1]], found[0]), chain(first[found[1] :], rows)
        widest = max([widest, *(list(filter(None, row)) for row in texts)], key=len)
    if unnamed:
        # Such a file is seldom the one that was meant, and its other faults matter less than the missing coordinates.
        with suppress(InputError):
            return _with_body(path, *unnamed)
    if not widest:
        raise InputError(f"'{path.name}' is empty.")
    raise InputError(f"No row of '{path.name}' names {wanted}. Its columns seem to be: {journal.listing(widest, 20)}.")


def _any_names(names: list[str]) -> list[int]:
    is_header = sum(map(bool, names)) > 1 and not any(map(_is_data, names))
    return list(range(len(names))) if is_header else []


def _is_data(text: str) -> bool:
    return _is_number(text) or (is_written_place(text) and not heading(text).analyte)


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(plain(text)))


def _subject(row: list[str]) -> str:
    label = plain(next(filter(None, row[:3]), "")).rstrip(":. ")
    return next((subject for subject, labels in HEADER_ROWS.items() if re.fullmatch(labels, label)), "")


def _header_and_start(rows: list[list[str]], test: HeaderTest) -> tuple[int, int] | None:
    """Of the rows above the data that could be the header, the one that names most. A title may name X and Y too."""
    at, keys, best = None, list[int](), (False, 0, 0)
    for number, row in enumerate(rows):
        if at is not None and not _subject(row) and any(_is_data(row[key]) for key in keys if key < len(row)):
            break
        if (found := test(row)) and _subject(row) != "method":
            named = [heading(name) for name in row if name]
            # A row of methods, such as Au-AA23, names elements too, but less plainly.
            score = (
                not row[0].startswith("#"),
                len(named),
                sum(bool(each.analyte) and len(each.words) == 1 for each in named),
            )
            if score >= best:
                at, keys, best = number, found, score
    if at is None:
        return None
    start = at + 1
    for row in rows[start:]:
        if not (_subject(row) or not any(row) or _holds_units(row) or _names_the_rest(row, rows[at])):
            break
        start += 1
    return at, start


def _names_the_rest(row: list[str], header: list[str]) -> bool:
    """Whether a row names the columns that the header leaves blank or uses for its label, as 'Sample,Type' does."""
    above = [name for name, text in zip(header, row, strict=False) if text]
    is_free = all(not name or ROW_LABEL.fullmatch(name.lower()) for name in above)
    return bool(above) and is_free and not any(re.search(r"\d", text) for text in row)


def _holds_units(row: list[str]) -> bool:
    return any(map(is_unit, row)) and not any(map(_is_number, row))


def _described_columns(header: list[list[str]], at: int) -> list[Column]:
    columns = [Column(name, np.empty(0)) for name in header[at]]
    columns[0].name = columns[0].name.lstrip("#/ ") or columns[0].name
    for number, row in enumerate(header):
        subject = "unit" if _holds_units(row) and sum(map(is_unit, row)) >= sum(map(bool, row)) / 2 else _subject(row)
        if number > at and not subject and _names_the_rest(row, header[at]):
            for column, text in zip(columns, row, strict=False):
                column.name = text or column.name
        is_full = sum(map(bool, row)) > max(1, len(columns) / 2)
        subject = subject or ("method" if number == at - 1 and is_full else "")
        for column, text in zip(columns, row, strict=False) if number != at else ():
            if subject == "unit" and is_unit(text):
                column.unit = text
            elif subject == "method":
                column.method = text
            elif subject == "limit":
                column.limit = read_numbers(np.array([text], object)).values[0]
    return columns


def _with_body(path: Path, columns: list[Column], rows: NumberedRows) -> Table:
    # One flat list, since the garbage collector would search a million short ones again and again.
    body: Row = []
    lines, width, is_text = [], len(columns), not ending(path).startswith(".xls")
    for line, row in rows:
        if len(row) > width and is_text and any(row[width:]) and not str(row[0]).startswith("#"):
            raise InputError(
                f"Line {line} of '{path.name}' has {len(row)} values under {width} column names. "
                "Is there a comma in a number or a name that is not in quotes?"
            )
        if any(row) or any(cell == 0 for cell in row):
            body += row[:width] + [None] * (width - len(row))
            lines.append(line)
    kept = []
    for number, (column, cells) in enumerate(zip(columns, np.array(body, object).reshape(-1, width).T, strict=True), 1):
        if column.name or any(cell not in (None, "") for cell in cells):
            column.name, column.cells = column.name or f"column_{number}", cells
            kept.append(column)
    return Table(path.name, kept, np.array(lines, int))
