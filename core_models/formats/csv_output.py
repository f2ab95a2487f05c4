"""Tables for spreadsheets."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def save_table(path: str | Path | None, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With no path it writes nothing."""
    if path is None:
        return
    with open(path, "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([_inert(cell) for cell in row] for row in [header, *rows])


def unguarded(text: str) -> str:
    """A cell's text as it was before it was saved."""
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else cell
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
