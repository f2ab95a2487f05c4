"""The rows of a CSV or XLSX file as laboratories and surveys save them."""

import bz2
import csv
import gzip
import lzma
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from zipfile import BadZipFile

from ..engine import journal
from ..engine.errors import InputError
from ..specs import defaults
from ..specs.layer import TABLE_ENDINGS
from .number_formats import has_telling_formats, shown

DELIMITERS = (",", ";", "\t", "|", " ")
HEADER_WITHIN = 100
OPENERS: dict[str, Callable] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}

Row = list[object]


def read_text(path: Path, encoding: str) -> list[str]:
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as file:
            lines = list(file)
    except UnicodeError as error:
        raise InputError(
            f"'{path.name}' is not {encoding.removesuffix('-sig')} text. Save it as 'CSV UTF-8', or set ENCODING "
            "where the algorithm has it (cp1252 for Western Windows, gb18030 for Chinese, utf-16 for Excel's "
            "'Unicode text')."
        ) from error
    except LookupError as error:
        raise InputError(f"'{encoding}' is not a known ENCODING.") from error
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise InputError(f"'{path}' cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    # DOS programs end a file with Ctrl-Z.
    return lines[:-1] + [line.replace("\x1a", "") for line in lines[-1:]]


def ending(path: Path) -> str:
    """The suffix that tells the format, under any that tells the compression."""
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def is_table(path: Path) -> bool:
    return ending(path) in TABLE_ENDINGS


def layouts(path: Path, encoding: str, sheet: str = "", as_shown: bool = False) -> Iterator[Iterator[tuple[int, Row]]]:
    """Each way to read the file as numbered rows, the likeliest first.

    With `as_shown`, a workbook's numbers come with any <, > or unit that their cells' formats show.
    """
    if path.suffix.lower() in (".xls", ".ods", ".xlsb"):
        raise InputError(f"Save '{path.name}' as .xlsx or CSV, which Gossan can read.")
    return _sheets(path, sheet, as_shown) if path.suffix.lower() in (".xlsx", ".xlsm") else _splittings(path, encoding)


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


def _sheets(path: Path, wanted: str, as_shown: bool) -> Iterator[Iterator[tuple[int, Row]]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (BadZipFile, KeyError, OSError) as error:
        raise InputError(f"'{path.name}' cannot be read as an Excel workbook: {error}") from error
    if wanted and wanted not in book.sheetnames:
        raise InputError(f"'{path.name}' has no sheet '{wanted}'. It has: {journal.listing(book.sheetnames)}.")
    has_signs = as_shown and has_telling_formats(path)
    for sheet in [book[wanted]] if wanted else book.worksheets:
        sheet.reset_dimensions()
        if len(book.worksheets) > 1 and not wanted:
            journal.info(f"Looking in the sheet '{sheet.title}', one of {len(book.worksheets)}.")
        if has_signs:
            yield enumerate(([shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()), 1)
        else:
            yield enumerate(map(list, sheet.iter_rows(values_only=True)), 1)
