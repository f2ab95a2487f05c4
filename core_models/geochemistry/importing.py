"""From a table as written to points with numeric fields, and a record of all that changed."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from ..engine import journal
from ..formats.csv_output import save_table
from ..formats.headers import Table
from ..formats.locating import locate
from ..formats.naming import distinct
from ..formats.summary_rows import summary_rows
from ..geo import crs as systems
from ..geo import vectors
from ..geo.points import bounds_of
from ..kriging.coverage import find_strays, merge_groups
from ..specs import defaults
from . import repeats
from .cells import ABOVE, BELOW, decimal_mark, factorised, labels
from .changes import Change, changes_in
from .columns import CENSORED, Column, Conventions, Role, read_columns
from .names import DEPTH, Kind

CHANGE_COLUMNS = ["field", "change", "count", "detail"]
MARK_SAMPLE_ROWS = 300
MOST_NAMED = 1000
FARTHEST_OUTLIER_METRES = 300_000


@dataclass
class ImportedPoints:
    """`lines` gives each row's line in its file, or is empty where rows came from several files."""

    places: np.ndarray
    crs: str | None
    columns: list[Column]
    lines: np.ndarray
    changes: list[Change] = field(default_factory=list)

    def note_rows(self, change: str, rows: np.ndarray) -> None:
        if count := int(rows.sum()):
            self.changes.append(Change("", change, count, "; ".join(self.names(np.flatnonzero(rows)[:MOST_NAMED]))))

    def names(self, rows: np.ndarray) -> list[str]:
        """Rows by their sample number and their line."""
        numbers = [column for column in self.columns if column.role == Role.IDENTIFIER]
        numbers.sort(key=lambda column: not any(word.startswith("samp") for word in column.heading.words))
        names = labels(numbers[0].cells[rows]).tolist() if numbers else [""] * len(rows)
        if not self.lines.size:
            return list(names)
        return [f"line {self.lines[row]}" + f" ({name})" * bool(name) for row, name in zip(rows, names, strict=True)]

    def keep(self, kept: np.ndarray) -> None:
        if not kept.all():
            self.places, self.columns = self.places[kept], [column.take(kept) for column in self.columns]
            self.lines = self.lines[kept] if self.lines.size else self.lines

    def drop_strays(self) -> None:
        """Only those that cannot be right. An outlying sample may be a real one, and gridding can set it aside."""
        places = systems.unwrapped(self.places, self.crs)
        strays = find_strays(places)
        metres = 111_000 if self.crs and systems.parse(self.crs).is_geographic else 1
        is_remote = np.hypot(*(places - np.median(places, axis=0)).T) * metres > FARTHEST_OUTLIER_METRES
        misplaced = strays & (is_remote | ~places.any(axis=1))
        self.note_rows("row(s) far from the rest, kept", strays & ~misplaced)
        self.note_rows("row(s) out of place, left out", misplaced)
        self.keep(~misplaced)

    def note_values(self) -> None:
        for column, name in zip(self.columns, distinct(column.name for column in self.columns), strict=True):
            column.name = name
        self.changes += [change for column in self.columns for change in changes_in(column)]

    def settle_repeats(self, merge: bool) -> None:
        """Samples at one place are averaged, unless they disagree or differ in batch or in kind."""
        if not any(column.is_measured for column in self.columns):
            return
        places = systems.unwrapped(self.places, self.crs)
        sites = merge_groups(systems.transform(places, self.crs, systems.metric(self.crs, bounds_of(places))))
        sites = self._parted_by_depth(sites)
        concentrations = {column.name: column.cells for column in self.columns if column.role == Role.CONCENTRATION}
        if apart := repeats.disagreements(sites, concentrations):
            entries = [
                f"{' and '.join(self.names(np.flatnonzero(sites == site)[:4]))} have {difference}"
                for site, difference in list(apart.items())[:MOST_NAMED]
            ]
            self.changes.append(Change("", "place(s) whose repeats disagree, all kept", len(apart), "; ".join(entries)))
        if not merge:
            return
        alone = np.where(np.isin(sites, list(apart)), np.arange(len(sites)), -1)
        kinds = [labels(column.cells) for column in self.columns if _tells_batches_apart(column)]
        groups = factorised(zip(sites.tolist(), alone.tolist(), *kinds, strict=True))[1]
        is_first = np.zeros(len(groups), bool)
        is_first[np.unique(groups, return_index=True)[1]] = True
        self.note_rows("sample(s) averaged with an earlier one at the same place", ~is_first)
        self.columns = [repeats.averaged(column, groups) if column.is_measured else column for column in self.columns]
        self.keep(is_first)

    def _parted_by_depth(self, sites: np.ndarray) -> np.ndarray:
        """The intervals of one hole are different samples, and no repeats."""
        if sites.max() + 1 == len(sites):
            return sites
        depths = [column for column in self.columns if is_depth(column)] or repeats.intervals(sites, self.columns)
        if not depths:
            return sites
        parted = factorised(zip(sites.tolist(), *(labels(column.cells) for column in depths), strict=True))[1]
        first = np.unique(parted, return_index=True)[1]
        if holes := int((np.bincount(sites[first]) > 1).sum()):
            journal.warn(
                f"{holes:,} place(s) have samples at several depths, by {journal.listing(own.name for own in depths)}. "
                "All are kept. Kriging averages the samples at a place, so filter the layer first to map one depth."
            )
        return parted

    def fields(self) -> dict[str, np.ndarray]:
        columns = [(column.name, column.cells) for column in self.columns]
        if (censored := self._censored()) is not None:
            columns.append((CENSORED, censored))
        names = distinct(name for name, _ in columns)
        return {name: cells for name, (_, cells) in zip(names, columns, strict=True)}

    def save(self, output: str, table: str | None) -> dict[str, int]:
        vectors.save(output, shapely.points(self.places), "Point", self.fields(), self.crs)
        save_table(table, CHANGE_COLUMNS, self.changes)
        return {"point_count": len(self.places)}

    def _censored(self) -> np.ndarray | None:
        notes = np.full(len(self.places), "", object)
        for column in (column for column in self.columns if column.is_measured):
            for kind, sign in ((BELOW, "<"), (ABOVE, ">")):
                notes[column.kinds == kind] += f"; {sign}{column.name}"
        return np.array([note[2:] or None for note in notes], object) if notes.any() else None


def is_depth(column: Column) -> bool:
    return not column.is_measured and column.heading.has(DEPTH)


def _tells_batches_apart(column: Column) -> bool:
    words = set(column.heading.words)
    is_origin = bool(words & {"year", "lab", "laboratory", "method", "medium", "media", "type", "horizon", "fraction"})
    return column.heading.kind == Kind.BATCH or (is_origin and column.role in (Role.CATEGORY, Role.BOOKKEEPING))


def located_points(table: Table, x: str, y: str, crs: str | None, conventions: Conventions) -> ImportedPoints:
    """The rows that have a place, with their columns read."""
    placement = locate(table, x, y, crs, conventions.decimal)
    system = systems.parse(placement.crs).name if placement.crs else "no CRS"
    names = " and ".join(f"'{name}'" for name in dict.fromkeys((placement.x, placement.y)))
    journal.info(f"The places are in {names}, with {system}.")
    is_summary = summary_rows(table, placement.places, conventions.decimal)
    is_placed = np.isfinite(placement.places).all(axis=1) & ~is_summary
    # Rows of totals and repeated headers have no place, and must not sway what a column is taken for.
    placed, places = table.take(is_placed), placement.places[is_placed]
    columns = read_columns(placed.columns, conventions, places, placement.columns)
    points = ImportedPoints(places, placement.crs, columns, placed.lines)
    if not is_placed.all():
        written = [replace(own, role=read.role) for own, read in zip(table.columns, columns, strict=True)]
        whole = ImportedPoints(placement.places, placement.crs, written, table.lines, points.changes)
        whole.note_rows("row(s) without coordinates, left out", ~is_placed & ~is_summary)
        whole.note_rows("row(s) of means or totals, left out", is_summary)
    points.drop_strays()
    return points


def usual_mark(table: Table, decimal: str) -> str:
    """The decimal mark that DECIMAL_MARK sets, or else that the columns prove, if they agree."""
    if decimal != defaults.DECIMAL_MARKS[0]:
        return {"point": ".", "comma": ","}[decimal]
    samples = (column.cells[:: 1 + len(column.cells) // MARK_SAMPLE_ROWS] for column in table.columns)
    marks = Counter(decimal_mark(cell for cell in sample if isinstance(cell, str)) for sample in samples)
    return "." if marks["."] > 2 * marks[","] else "," if marks[","] > 2 * marks["."] else ""
