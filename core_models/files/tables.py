"""Finding the table in a CSV or XLSX file as laboratories and surveys save them."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from .. import defaults, journal
from ..errors import InputError
from ..geochemistry.names import coordinate_axis, names_an_analyte
from .naming import distinct

DELIMITERS = (",", ";", "\t", "|", " ")
HEADER_WITHIN = 100

Row = list[object]


@dataclass
class Table:
    """Columns as they were written. `lines` numbers each row as an editor or spreadsheet shows it."""

    columns: dict[str, np.ndarray]
    lines: np.ndarray
    x: str
    y: str
    crs: str | None = None


def read_text(path: Path, encoding: str) -> list[str]:
    try:
        with path.open(encoding=encoding) as file:
            return list(file)
    except UnicodeError as error:
        raise InputError(
            f"'{path.name}' is not {encoding.removesuffix('-sig')} text. Save it as 'CSV UTF-8', or set ENCODING "
            "where the algorithm has it (cp1252 for Western Windows, gb18030 for Chinese, utf-16 for Excel's "
            "'Unicode text')."
        ) from error
    except LookupError as error:
        raise InputError(f"'{encoding}' is not a known ENCODING.") from error
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}.") from error


def coordinate_columns(names: list[str], x: str, y: str) -> tuple[int, int] | None:
    """The positions of the named columns, or of those that look like coordinates if none is named."""

    def find(wanted: str, axis: str) -> list[int]:
        if wanted:
            exact = [n for n, name in enumerate(names) if name == wanted]
            loose = [n for n, name in enumerate(names) if _key(name) == _key(wanted)]
            return (
                exact
                or loose
                or [n for n, name in enumerate(names) if _key(re.split(r"[(\[]", name)[0]) == _key(wanted)]
            )
        found = [n for n, name in enumerate(names) if len(name) < 30 and coordinate_axis(name) == axis]
        return [n for n in found if not names_an_analyte(names[n])] or found

    across, up = find(x, "x"), find(y, "y")
    if not across or not up or across == up:
        return None
    if len(across) > 1 and not x:
        raise InputError(f"Set X_FIELD and Y_FIELD: x could be any of {journal.listing(names[n] for n in across)}.")
    return across[0], min(up, key=lambda n: abs(n - across[0] - 1))


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def layouts(path: Path, encoding: str, sheet: str = "") -> Iterator[Iterator[tuple[int, Row]]]:
    """Each way to read the file as numbered rows, the likeliest first."""
    if path.suffix.lower() in (".xls", ".ods", ".xlsb"):
        raise InputError(f"Save '{path.name}' as .xlsx or CSV, which Gossan can read.")
    return _sheets(path, sheet) if path.suffix.lower() in (".xlsx", ".xlsm") else _splittings(path, encoding)


def text_rows(rows: Iterator[tuple[int, Row]]) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, as trimmed text."""
    for line, row in rows:
        if any(texts := ["" if cell is None else str(cell).strip() for cell in row]):
            yield line, texts


def headed_rows(
    path: Path, headings: Mapping[str, tuple[str, ...]], encoding: str = defaults.ENCODING
) -> list[tuple[int, dict[str, str]]] | None:
    """Numbered rows of text, under the first row that has two of the headings. Each key lists its spellings."""
    for rows in layouts(path, encoding):
        texts = text_rows(rows)
        for _, row in texts:
            header = [cell.casefold() for cell in row]
            places = {
                key: header.index(name) for key, names in headings.items() for name in names[::-1] if name in header
            }
            if len(places) > 1:
                return [(line, {key: row[at] for key, at in places.items() if at < len(row)}) for line, row in texts]
    return None


def read_table(path: Path, x: str, y: str, encoding: str, sheet: str = "") -> Table:
    """The rows under the first one that names both coordinates."""
    widest: list[str] = []
    for rows in layouts(path, encoding, sheet):
        for _, (_, row) in zip(range(HEADER_WITHIN), rows, strict=False):
            names = [" ".join(str("" if cell is None else cell).replace("\ufeff", "").split()) for cell in row]
            widest = max(widest, list(filter(None, names)), key=len)
            if found := coordinate_columns(names, x, y):
                return _table(path, names, found, rows)
    if not widest:
        raise InputError(f"'{path.name}' is empty.")
    wanted = f"'{x}' and '{y}'" if x and y else "the coordinates. Set X_FIELD and Y_FIELD"
    raise InputError(f"No row of '{path.name}' names {wanted}. Its columns seem to be: {journal.listing(widest, 20)}.")


def _splittings(path: Path, encoding: str) -> Iterator[Iterator[tuple[int, Row]]]:
    """The file cut at each delimiter, starting with the one that gives the most columns. Spaces come last."""
    lines = read_text(path, encoding)

    def rows(delimiter: str) -> Iterator[tuple[int, Row]]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            for row in reader:
                spanning = row if delimiter != " " and "\n" in "".join(row) else ()
                if any("\n" in cell and cell.count(delimiter) >= max(len(row), 3) for cell in spanning):
                    raise csv.Error("a quotation mark is never closed")
                yield reader.line_num, list(row)
        except csv.Error as error:
            raise InputError(f"'{path.name}' is damaged by line {reader.line_num}: {error}.") from error

    def steady_width(delimiter: str) -> float:
        counts = [line.count(delimiter) for line in lines[: 2 * HEADER_WITHIN] if line.strip()]
        return max((count * counts.count(count) for count in counts), default=0)

    return map(rows, [*sorted(filter(steady_width, DELIMITERS[:-1]), key=steady_width, reverse=True), " "])


def _sheets(path: Path, wanted: str) -> Iterator[Iterator[tuple[int, Row]]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (BadZipFile, KeyError, OSError) as error:
        raise InputError(f"'{path.name}' cannot be read as an Excel workbook: {error}") from error
    if wanted and wanted not in book.sheetnames:
        raise InputError(f"'{path.name}' has no sheet '{wanted}'. It has: {journal.listing(book.sheetnames)}.")
    for sheet in [book[wanted]] if wanted else book.worksheets:
        sheet.reset_dimensions()
        if len(book.worksheets) > 1 and not wanted:
            journal.info(f"Looking in the sheet '{sheet.title}', one of {len(book.worksheets)}. SHEET chooses another.")
        yield enumerate(map(list, sheet.iter_rows(values_only=True)), 1)


def _table(path: Path, names: list[str], coordinates: tuple[int, int], rows: Iterator[tuple[int, Row]]) -> Table:
    # One flat list, since the garbage collector would search a million short ones again and again.
    body: Row = []
    lines, width = [], len(names)
    for line, row in rows:
        if (
            len(row) > width
            and any(cell not in (None, "") for cell in row[width:])
            and path.suffix.lower()[:4] != ".xls"
        ):
            raise InputError(
                f"Line {line} of '{path.name}' has {len(row)} values under {width} column names. "
                "Is there a comma in a number or a name that is not in quotes?"
            )
        if any(cell not in (None, "") for cell in row):
            body += row[:width] + [None] * (width - len(row))
            lines.append(line)
    cells = np.array(body, object).reshape(len(lines), width)
    columns: dict[str, np.ndarray] = {}
    names = distinct(name or f"column_{number}" for number, name in enumerate(names, 1))
    for position, name in enumerate(names):
        if name != f"column_{position + 1}" or any(cell not in (None, "") for cell in cells[:, position]):
            columns[name] = cells[:, position]
    return Table(columns, np.array(lines), names[coordinates[0]], names[coordinates[1]])
