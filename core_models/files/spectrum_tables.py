"""Spectra written as text: one to a row, one to a column, or as the USGS and ECOSTRESS libraries do."""

import re
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..spectra.bands import LEAST_BANDS, Bands
from ..spectra.library import Library
from .csv_output import save_table, unguarded
from .tables import HEADER_WITHIN, layouts, text_rows

WAVELENGTH = re.compile(r"(?:[a-z]{1,10}[ _]?)?(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)\s*(?:nm|[uµμ]m)?", re.IGNORECASE)
BLANKS = ("", "na", "n/a", "n.a.", "nan", "null", "none", "-")
MINERAL_HEADINGS, SPECIMEN_HEADINGS = ("mineral", "class", "label"), ("specimen", "sample", "id", "name", "file")


def names_from(title: str) -> tuple[str, str]:
    """The mineral and the specimen of a title such as 'Olivine GDS70.a Fo89'. Size fractions are one specimen."""
    words = title.lower().split() or [""]
    sample = re.sub(r"(?<=\d)(\.\w*|[a-z])$", "", words[1]) if len(words) > 1 else ""
    return words[0], f"{words[0]}_{sample}".rstrip("_")


def titled(bands: Bands, readings: np.ndarray, titles: list[str], scale: float | None = None) -> Library:
    minerals, specimens = map(list, zip(*map(names_from, titles), strict=True))
    return Library.of(bands, readings, minerals, specimens, scale)


def read_archive(path: Path) -> Library | None:
    """A file of the USGS or ECOSTRESS library, or None if it is neither."""
    lines = path.read_text(encoding="latin-1").splitlines() or [""]
    fields = {key.strip().lower(): value.strip() for key, _, value in (line.partition(":") for line in lines[:30])}
    try:
        if lines[0].startswith("USGS Digital Spectral Library"):
            table = np.genfromtxt([line.replace("*" * 14, " nan ") for line in lines[16:]], usecols=(0, 1), ndmin=2)
            table = table[table[:, 0] > 0]
            return titled(Bands.at(table[:, 0]), table[None, :, 1], [lines[14]], 1)
        if record := re.match(r"\s*\w+ Record=\d+:(.*)", lines[0]):
            readings = np.array(" ".join(lines[1:]).split(), float)
            return titled(_usgs_bands(path, len(readings)), readings[None], [record[1]], 1)
        if {"name", "x units", "y units"} <= fields.keys():
            if "reflect" not in fields["y units"].lower() or "number" in fields["x units"].lower():
                raise InputError(
                    f"'{path.name}' holds {fields['y units']} by {fields['x units']}, not reflectance by wavelength."
                )
            table = np.array(
                [line.split() for line in lines if re.fullmatch(r"\s*[\d.]+\s+[-+\d.eE]+\s*", line)], float
            )
            title = f"{fields['name'].split()[0]} {fields.get('sample no.', path.stem)}"
            return titled(
                Bands.at(table[:, 0]),
                table[None, :, 1],
                [title],
                100 if "percent" in fields["y units"].lower() else None,
            )
    except InputError:
        raise
    except (ValueError, IndexError) as error:
        raise InputError(f"'{path.name}' is cut short or damaged.") from error
    return None


@lru_cache(8)
def _listed_bands(content: bytes) -> Bands:
    return Bands.at(np.array(b" ".join(content.splitlines()[1:]).split(), float))


def _usgs_bands(path: Path, count: int) -> Bands:
    """Version 7 keeps each spectrometer's wavelengths in a file of their own, above the chapters."""
    for listed in (
        file for folder in path.resolve().parents[:2] for file in sorted(folder.glob("*[Ww]avelengths*.txt"))
    ):
        if len(bands := _listed_bands(listed.read_bytes())) == count:
            return bands
    raise InputError(
        f"'{path.name}' needs the library's Wavelengths file of {count} channels, in its folder or the one above."
    )


def read_table(path: Path, encoding: str) -> Library:
    for rows in layouts(path, encoding):
        table = list(text_rows(rows))
        for start, (_, header) in enumerate(table[:HEADER_WITHIN]):
            if _is_wavelength_column(table[start:]):
                return _by_column(path, table[start - 1][1] if start else [], table[start:])
            found = {place: match[1] for place, cell in enumerate(header) if (match := WAVELENGTH.fullmatch(cell))}
            centres = np.array([float(text.replace(",", ".")) for text in found.values()])
            if len(found) >= LEAST_BANDS and _could_be_wavelengths(centres) and table[start + 1 :]:
                return _by_row(path, header, list(found), Bands.at(centres), table[start + 1 :])
    raise InputError(f"'{path.name}' has no row or column of wavelengths, in nanometres or micrometres.")


def _could_be_wavelengths(centres: np.ndarray) -> bool:
    """They mostly run one way, and are not band numbers."""
    steady = np.abs(np.sign(np.diff(centres)).mean()) > 0.9
    return bool(
        steady and (centres.min() >= 150 or (centres.min() >= 0.15 and centres.max() < 100 and (centres % 1).any()))
    )


def _is_wavelength_column(rows: list[tuple[int, list[str]]]) -> bool:
    try:
        centres = np.array([row[0].replace(",", ".") for _, row in rows], float)
    except ValueError:
        return False
    return len(rows) >= LEAST_BANDS and len(rows[0][1]) > 1 and _could_be_wavelengths(centres)


def _readings(path: Path, rows: list[tuple[int, list[str]]], places: list[int], width: int) -> np.ndarray:
    readings, pick = np.empty((len(rows), len(places))), itemgetter(*places)
    for out, (line, row) in zip(readings, rows, strict=True):
        if any(row[width:]) or len(row) <= places[0]:
            raise InputError(f"Line {line} of '{path.name}' has {len(row)} values under {width} column names.")
        cells = pick(row + [""] * (width - len(row)))
        with suppress(ValueError):
            out[:] = cells
            continue
        try:
            out[:] = ["nan" if cell.lower() in BLANKS else cell.replace(",", ".") for cell in cells]
        except ValueError as error:
            raise InputError(f"Line {line} of '{path.name}' has text among its numbers: {error}.") from error
    return readings


def _by_row(
    path: Path, header: list[str], places: list[int], bands: Bands, rows: list[tuple[int, list[str]]]
) -> Library:
    readings, headings = _readings(path, rows, places, len(header)), [cell.casefold() for cell in header]

    for place, cell in enumerate(header):
        if place not in places and (cell[:1].isdigit() or (places[0] < place < places[-1] and cell)):
            raise InputError(f"'{path.name}' has the heading '{cell}' among its wavelengths. Write each like 2150.5.")

    def column(names: tuple[str, ...]) -> list[str]:
        place = next((headings.index(name) for name in names if name in headings), len(header))
        return [unguarded(row[place]) if place < len(row) else "" for _, row in rows]

    return Library.of(bands, readings, column(MINERAL_HEADINGS), column(SPECIMEN_HEADINGS))


def _by_column(path: Path, header: list[str], rows: list[tuple[int, list[str]]]) -> Library:
    width = max(place for _, row in rows[:5] for place, cell in enumerate(row) if cell) + 1
    width = max(width, len(header)) if len(header) == len(rows[0][1]) else width
    table = _readings(path, rows, list(range(width)), width)
    names = header[1:width] if len(header) >= width > 2 else [path.stem] * (width - 1)
    return Library.of(Bands.at(table[:, 0]), table[:, 1:].T, [""] * len(names), names)


def save_library(path: str, library: Library) -> None:
    filled = np.isfinite(library.values).any(axis=0)
    rows = zip(
        library.minerals, library.specimens, library.values[:, filled].astype(float).round(6).tolist(), strict=True
    )
    header = ["mineral", "specimen", *(f"{centre:.10g}" for centre in library.bands.centres[filled])]
    save_table(path, header, [[mineral, specimen, *values] for mineral, specimen, values in rows])
