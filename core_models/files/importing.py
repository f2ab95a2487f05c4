"""From a table as written to points with numeric columns, and a record of all that changed."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import shapely

from .. import defaults, journal
from ..errors import InputError, require_choice
from ..geochemistry.assays import decimal_mark, read_assay
from ..geochemistry.fields import measurement_names
from ..geochemistry.names import names_bookkeeping
from ..kriging.coverage import find_strays, group_means, merge_groups
from . import crs as systems
from . import vectors
from .csv_output import save_table
from .points import bounds_of
from .tables import Table

MARK_SAMPLE_ROWS = 300


@dataclass
class ImportedPoints:
    places: np.ndarray
    lines: np.ndarray
    columns: dict[str, np.ndarray]
    crs: str | None
    changes: list[tuple[str, str, int, str]] = field(default_factory=list)

    def note(self, column: str, change: str, count: int, detail: str = "") -> None:
        if count:
            self.changes.append((column, change, count, detail))

    def describe(self, rows: np.ndarray) -> str:
        """Rows by line number and by their first column of text, which is usually the sample's name."""
        names = next((column for column in self.columns.values() if column.dtype == object), None)
        texts = (f"line {self.lines[row]}" + ("" if names is None else f" ({names[row]})") for row in rows[:21])
        return ", ".join(texts) + " and more" * (len(rows) > 21)

    def keep(self, kept: np.ndarray) -> None:
        self.places, self.lines = self.places[kept], self.lines[kept]
        self.columns = {name: column[kept] for name, column in self.columns.items()}

    def drop_strays(self) -> None:
        strays = find_strays(systems.unwrapped(self.places, self.crs))
        self.note("", "out of place, left out", int(strays.sum()), self.describe(np.flatnonzero(strays)))
        self.keep(~strays)

    def merge_repeats(self, averaged: list[str]) -> None:
        """Samples at one place become the first of them, with the mean of their measurements."""
        places = systems.unwrapped(self.places, self.crs)
        groups = merge_groups(systems.transform(places, self.crs, systems.metric(self.crs, bounds_of(places))))
        first = np.zeros(len(groups), bool)
        first[np.unique(groups, return_index=True)[1]] = True
        self.note(
            "",
            "merged with an earlier sample at the same place",
            int((~first).sum()),
            self.describe(np.flatnonzero(~first)),
        )
        self.columns |= {name: group_means(groups, self.columns[name][None])[0][groups] for name in averaged}
        self.keep(first)

    def save(self, output: str, table: str | None) -> dict[str, int]:
        for column, change, count, detail in self.changes:
            journal.warn(f"{column}{': ' * bool(column)}{count:,} {change}{': ' * bool(detail)}{detail}.")
        vectors.save(output, shapely.points(self.places), "Point", self.columns, self.crs)
        save_table(table, ["field", "change", "count", "detail"], self.changes)
        return {"point_count": len(self.places)}


def import_points(table: Table, crs: str | None, negatives: str, decimal: str) -> tuple[ImportedPoints, list[str]]:
    """The points, and the names of their measured columns."""
    require_choice("DECIMAL_MARK", decimal, defaults.DECIMAL_MARKS)
    mark = {"point": ".", "comma": ","}.get(decimal) or _usual_mark(table)
    places = np.column_stack(
        [read_assay(name, table.columns[name], "values", mark).values for name in (table.x, table.y)]
    )
    placed = np.isfinite(places).all(axis=1)
    if not placed.any():
        raise InputError(
            f"No row has numbers in both '{table.x}' and '{table.y}'. Coordinates must be decimal numbers."
        )
    crs = systems.usable(crs or table.crs)
    if crs and systems.parse(crs).is_geographic and np.median(np.abs(places[placed, 1])) > 90:
        raise InputError(
            f"'{table.y}' is beyond 90, so it is not a latitude. Check the CRS, and that x and y are not swapped."
        )
    if crs is None:
        journal.warn("No CRS was given, so the points have none.")

    points = ImportedPoints(places, table.lines, table.columns, crs)
    points.note("", "without coordinates, left out", int((~placed).sum()), points.describe(np.flatnonzero(~placed)))
    points.keep(placed)
    others = {name: column for name, column in points.columns.items() if name not in (table.x, table.y)}
    measured = []
    for name in measurement_names(others, points.places):
        assay = read_assay(name, others[name], negatives, mark)
        if assay.is_numeric:
            measured.append(name)
            points.columns[name] = assay.values
            for change, count in assay.changes().items():
                points.note(name, change, count)
    points.columns |= {name: _plain(name, column, mark) for name, column in others.items() if name not in measured}
    points.columns |= {table.x: points.places[:, 0].copy(), table.y: points.places[:, 1].copy()}
    points.drop_strays()
    return points, measured


def _usual_mark(table: Table) -> str:
    """The decimal mark that the columns prove, if they agree."""
    samples = (column[:: 1 + len(column) // MARK_SAMPLE_ROWS] for column in table.columns.values())
    marks = Counter(decimal_mark(cell for cell in sample if isinstance(cell, str)) for sample in samples)
    return "." if marks["."] > 2 * marks[","] else "," if marks[","] > 2 * marks["."] else ""


def _plain(name: str, column: np.ndarray, mark: str) -> np.ndarray:
    """Numbers where that loses nothing, such as the zeros of an identifier; else text."""
    texts = {cell: "" if cell is None else str(cell).strip() for cell in set(column.tolist())}
    number = re.compile(rf"-?(0|[1-9]\d{{0,14}})({re.escape(mark or '.')}\d+|\.\d+)?|\*?")
    if any(texts.values()) and all(map(number.fullmatch, texts.values())):
        values = read_assay(name, column, "values", mark).values
        # Samples 12.1 and 12.10 must stay apart.
        if len(np.unique(values[~np.isnan(values)])) == len(set(texts.values()) - {"", "*"}) or not names_bookkeeping(
            name
        ):
            return values.astype(np.int64) if (values == np.round(values)).all() else values
    return np.array([texts[cell] or None for cell in column.tolist()], object)
