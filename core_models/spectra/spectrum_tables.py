"""Tables with a spectrum in each row or in each column."""

import re
from collections import defaultdict
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..formats.csv_output import unguarded
from ..formats.naming import distinct
from ..formats.tables import layouts, text_rows
from .bands import LEAST_BANDS, LONGEST, SHORTEST, Bands, in_nanometres
from .library import Library
from .spectrum_columns import SPECIMEN_HEADINGS, heading_among, names_and_attributes, save_beside, with_decimal_points

HEADER_WITHIN = 100
UNIT = r"(?:nm|[uµμ]m|nanomet\w+|microns?|micromet\w+)"
WAVELENGTH = re.compile(
    rf"(?:([^\W\d_]{{1,12}})[ _(]{{0,2}})?(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)[ _(\[]{{0,2}}{UNIT}?[)\]]?", re.IGNORECASE
)
WAVELENGTH_HEADING = re.compile(
    rf"(?!.*\d\d)\W*(?:wave(?!.?n)|wvl|wl(?![a-z])|lambda|λ|波长|{UNIT}\W*$)", re.IGNORECASE
)
# What programs write beside a spectrum, in a column of its own.
NOT_REFLECTANCE = re.compile(
    r"(?:sd|std|st(?:d|andard)?[ ._]*dev\w*|sigma|err(?:ors?)?|uncertainty|fwhm|bbl|band|channel|index|no|radiance"
    r"|wave.?numbers?)\.?(?: ?\(.*\))?",
    re.IGNORECASE,
)
BLANKS = ("", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "-", "--")
# In nm. Sample numbers and depths may look like wavelengths, but seldom cover this much of the spectrum.
LEAST_REACH = 100

type Rows = list[tuple[int, list[str]]]


class Axis(NamedTuple):
    """Wavelengths at `places` along the row or the column `at`."""

    at: int
    places: list[int]
    centres: np.ndarray

    @property
    def reach(self) -> float:
        return float(np.ptp((self.centres * in_nanometres(self.centres)).clip(SHORTEST, LONGEST)))


def read_table(path: Path, encoding: str) -> Library:
    for rows in layouts(path, encoding):
        table = list(text_rows(rows))
        across, down = _wavelength_row(path, table), _wavelength_column(table)
        if down and (not across or _runs_down(path, table, across, down)):
            return _by_column(path, table, down)
        if across:
            return _by_row(path, table, across)
    raise InputError(
        f"'{path.name}' has no row or column of wavelengths, in nanometres or micrometres, each written like 2150.5."
    )


def save_library(path: str, library: Library) -> None:
    filled = np.isfinite(library.values).any(axis=0)
    header = [f"{centre:.10g}" for centre in library.bands.centres[filled]]
    save_beside(path, library, header, library.values[:, filled].astype(float).round(6).tolist())


def is_saved_library(path: Path) -> bool:
    with path.open("rb") as file:
        return b"mineral,specimen," in file.readline(20)


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _could_be_wavelengths(centres: np.ndarray) -> bool:
    """They mostly run one way, and are not band numbers."""
    if len(centres) < LEAST_BANDS:
        return False
    steady = np.abs(np.where(centres[1:] == centres[:-1], 0, np.where(centres[1:] > centres[:-1], 1, -1)).mean()) > 0.9
    return bool(
        steady and (centres.min() >= 150 or (centres.min() >= 0.15 and centres.max() < 100 and (centres % 1).any()))
    )


def wavelength_headings(name: str, header: list[str]) -> tuple[list[int], np.ndarray] | None:
    """The places and the wavelengths of the headings that are wavelengths.

    They are headed alike, which tells R2200 from Zone 55, Au1 and a scalar such as D2200.
    """
    families: dict[str, dict[int, float]] = defaultdict(dict)
    for place, cell in enumerate(header):
        if found := WAVELENGTH.fullmatch(cell):
            families[(found[1] or "").casefold()][place] = _number(found[2])
    most = max(map(len, families.values()), default=0)
    axes = {
        prefix: (list(family), centres)
        for prefix, family in families.items()
        if 2 * len(family) >= most and _could_be_wavelengths(centres := np.array(list(family.values())))
    }
    if len(axes) > 1 and not (axes := {key: axes[key] for key in axes if re.match("$|r$|refl", key)}):
        raise InputError(f"'{name}' has several sets of wavelength columns. Keep only those of reflectance.")
    return axes[min(axes)] if axes else None


def _wavelength_row(path: Path, table: Rows) -> Axis | None:
    for start, (_, header) in enumerate(table[:-1][:HEADER_WITHIN]):
        if found := wavelength_headings(path.name, header):
            return Axis(start, *found)
    return None


def _wavelength_column(table: Rows) -> Axis | None:
    """The first column, or any that is headed as wavelengths."""
    headed = [
        place for _, row in table[:HEADER_WITHIN] for place, cell in enumerate(row) if WAVELENGTH_HEADING.match(cell)
    ]
    for at in dict.fromkeys([*headed, 0]):
        found = {
            place: _number(match[2])
            for place, (_, row) in enumerate(table)
            if len(row) > max(at, 1) and (match := WAVELENGTH.fullmatch(row[at])) and not match[1]
        }
        places, centres = list(found), np.array(list(found.values()))
        for skipped, start in enumerate(places[:3]):
            is_unbroken = len(places) - skipped > 0.8 * (places[-1] + 1 - start)
            if start < HEADER_WITHIN and is_unbroken and _could_be_wavelengths(centres[skipped:]):
                return Axis(at, places[skipped:], centres[skipped:])
    return None


def _runs_down(path: Path, table: Rows, across: Axis, down: Axis) -> bool:
    """Where both a row and a column could be wavelengths, one of them holds sample numbers or depths."""
    if across.at >= down.places[0]:
        return True
    if (across.reach < LEAST_REACH) != (down.reach < LEAST_REACH):
        return down.reach > across.reach
    corner = table[across.at][1][down.at]
    if any(WAVELENGTH_HEADING.match(cell) for _, row in table[: down.places[0]] for cell in row[down.at :][:1]):
        return True
    if re.match("specimen|mineral|depth|from", corner, re.IGNORECASE) or (corner and down.reach < 3 * across.reach):
        return False
    raise InputError(
        f"Both the first row and the first column of '{path.name}' could be wavelengths. Head the first column "
        "'Wavelength' if it holds them, and 'specimen' if it does not."
    )


def _readings(path: Path, rows: Rows, places: list[int], width: int) -> tuple[np.ndarray, bool]:
    """The numbers at `places` in each row, and whether they have decimal commas."""
    readings, pick, has_commas = np.empty((len(rows), len(places))), itemgetter(*places), False
    for out, (line, row) in zip(readings, rows, strict=True):
        if any(row[width:]) or len(row) <= places[0]:
            raise InputError(f"Line {line} of '{path.name}' has {len(row)} values under {width} column names.")
        cells = pick(row + [""] * (width - len(row))) if len(places) > 1 else (row[places[0]],)
        with suppress(ValueError):
            out[:] = cells
            continue
        has_commas = has_commas or "," in "".join(cells)
        try:
            out[:] = ["nan" if cell.lower() in BLANKS else cell.replace(",", ".").replace("−", "-") for cell in cells]
        except ValueError as error:
            raise InputError(f"Line {line} of '{path.name}' has text among its numbers: {error}.") from error
    return readings, has_commas


def _columns(headings: list[str], texts: list[list[str]], has_decimal_commas: bool) -> dict[str, list[str]]:
    """Those that have a heading or any text."""
    names = distinct(unguarded(heading) or f"column_{number}" for number, heading in enumerate(headings, 1))
    return {
        name: with_decimal_points(name, [unguarded(text) for text in column], has_decimal_commas)
        for name, heading, column in zip(names, headings, texts, strict=True)
        if heading or any(column)
    }


def _leave_out(path: Path, rows: Rows) -> None:
    if rows:
        lines = journal.listing(f"line {line}" for line, _ in rows)
        journal.warn(f"What is not a spectrum in '{path.name}' is left out: {lines}.")


def _by_row(path: Path, table: Rows, axis: Axis) -> Library:
    header, places = table[axis.at][1], axis.places
    beside = sorted(set(range(len(header))) - set(places))
    for place in beside:
        is_mistyped = re.fullmatch(r"\d[\d\s.,']*\d", header[place])
        if header[place] and (places[0] < place < places[-1] or is_mistyped):
            raise InputError(
                f"'{path.name}' has the heading '{header[place]}' among its wavelengths. Write each like 2150.5."
            )

    def is_remark(order: int, row: list[str]) -> bool:
        """A note, a total, the header again or a row of units. A sample without readings is none of these."""
        is_note = not any(row[1:]) and (len(row) == 1 or row[0].startswith("#") or row[0].count(" ") > 1)
        is_units = order == 0 and not any(re.search(r"\d", cell) for cell in row) and any(row[places[0] : places[-1]])
        is_total = header[0] != "mineral" and row[0].casefold().rstrip(":") in ("total", "sum", "合计")
        return is_note or is_units or is_total or row[1:] == header[1:]

    body = table[axis.at + 1 :]
    remarks = {line for order, (line, row) in enumerate(body) if is_remark(order, row)}
    if not (rows := [entry for entry in body if entry[0] not in remarks]):
        raise InputError(f"'{path.name}' has wavelengths, and no spectrum under them.")
    readings, has_commas = _readings(path, rows, places, len(header))
    _leave_out(path, [entry for entry in body if entry[0] in remarks])
    texts = [[row[place] if place < len(row) else "" for _, row in rows] for place in beside]
    headings = [header[place] for place in beside]
    # A table that was turned on its side keeps the heading of its wavelengths over the samples' names.
    if beside[:1] == [0] and (not headings[0] or WAVELENGTH_HEADING.match(headings[0])):
        is_index = not headings[0] and all(text.isdecimal() for text in texts[0]) and texts[0][0] in ("0", "1")
        headings[0] = headings[0] if is_index or heading_among(headings, SPECIMEN_HEADINGS) else "specimen"
    minerals, specimens, attributes = names_and_attributes(_columns(headings, texts, has_commas), [""] * len(rows))
    return Library.of(Bands.at(axis.centres), readings, minerals, specimens, None, attributes)


def _by_column(path: Path, table: Rows, axis: Axis) -> Library:
    first, last = axis.places[0], axis.places[-1]
    if strays := sorted(set(range(first, last)) - set(axis.places)):
        line, row = table[strays[0]]
        raise InputError(f"Line {line} of '{path.name}' is not a wavelength and its readings. It starts '{row[0]}'.")
    rows = table[first : last + 1]
    width = max(_filled_width(row) for _, row in rows[:5])
    if first and len(table[first - 1][1]) == len(rows[0][1]):
        width = max(width, _filled_width(table[first - 1][1]))
    headers = [found for _, row in table[:first] if (found := _header_of_columns(row, axis.at, width))]
    # An index has no heading, and a column of remarks has no numbers.
    places = [
        place
        for place in range(width)
        if (place > axis.at or (place < axis.at and any(row[place] for row in headers)))
        and not all(place < len(row) and _is_words(row[place]) for _, row in rows)
    ]
    if not places:
        raise InputError(f"'{path.name}' has wavelengths, and no spectrum beside them.")
    readings, has_commas = _readings(path, rows, places, width)
    kept = _spectra_among(path, headers, places, readings, axis.centres)
    _leave_out(path, table[last + 1 :])

    texts = [[row[places[at]] for at in kept] for row in headers]
    minerals, specimens, attributes = _named_by_rows([row[axis.at] for row in headers], texts, has_commas)
    # A lone spectrum is named for its file, since its heading is often the same in every file.
    if len(kept) == 1 and not specimens and texts and re.search(r"[\d_]", texts[0][0]) and texts[0][0] != path.stem:
        attributes = {"title": texts[0]} | attributes
    minerals, specimens = minerals or [""] * len(kept), specimens or [path.stem] * len(kept)
    return Library.of(Bands.at(axis.centres), readings[:, kept].T, minerals, specimens, None, attributes)


def _named_by_rows(
    headings: list[str], texts: list[list[str]], has_decimal_commas: bool
) -> tuple[list[str], list[str], dict[str, list[str]]]:
    """The row that heads the wavelengths has no heading for what stands beside it: names, or only a unit."""
    headings = ["" if heading in BLANKS or WAVELENGTH_HEADING.match(heading) else heading for heading in headings]
    rows = [(heading, row) for heading, row in zip(headings, texts, strict=True) if heading or len(set(row)) > 1]
    headings, texts = [heading for heading, _ in rows], [row for _, row in rows]
    if "" in headings and not heading_among(headings, SPECIMEN_HEADINGS):
        headings[headings.index("")] = "specimen"
    columns = _columns(headings, texts, has_decimal_commas)
    return names_and_attributes(columns, next((row for row in texts if len(set(row)) == len(row) > 1), []))


def _is_words(text: str) -> bool:
    return text.lower() not in BLANKS and not re.search(r"\d", text)


def _filled_width(row: list[str]) -> int:
    return max(place for place, cell in enumerate(row) if cell) + 1


def _header_of_columns(row: list[str], at: int, width: int) -> list[str] | None:
    """The row, unless it is a title. Where spaces separate the columns, they also cut up '# Wavelength (nm)'."""
    if _filled_width(row) > width:
        row = [cell for cell in row if not re.fullmatch(rf"#|[(\[]{UNIT}[)\]]", cell)] or row
    return row[:width] if len(row) >= width and not any(row[width:]) and sum(map(bool, row)) > bool(row[at]) else None


def _spectra_among(
    path: Path, headers: list[list[str]], places: list[int], readings: np.ndarray, centres: np.ndarray
) -> list[int]:
    """Which of the columns at `places` are reflectance, and not its error or the wavelengths again."""
    kept, others = [], []
    for order, place in enumerate(places):
        titles = [row[place] for row in headers]
        if any(map(WAVELENGTH_HEADING.match, titles)) and _could_be_wavelengths(readings[:, order]):
            if not np.allclose(Bands.at(readings[:, order]).centres, Bands.at(centres).centres):
                raise InputError(f"'{path.name}' has two different columns of wavelengths. Save each set by itself.")
        elif title := next(filter(NOT_REFLECTANCE.fullmatch, titles), None):
            others.append(title)
        elif any(titles) or np.isfinite(readings[:, order]).any():
            kept.append(order)
    if not kept:
        raise InputError(f"'{path.name}' has no reflectance beside its wavelengths. {journal.listing(others)}".strip())
    if others:
        journal.info(f"These columns of '{path.name}' are not spectra: {journal.listing(dict.fromkeys(others))}.")
    return kept
