"""Spectra from a file of any kind that Gossan reads, or from a folder of them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import defaults, journal
from ..errors import InputError
from ..spectra.bands import Bands
from ..spectra.library import Library
from . import envi, instruments, spectrum_tables
from .earlier_imports import without_earlier_imports
from .tables import headed_rows

TABLES = (".csv", ".tsv", ".xlsx", ".txt", ".asc")
# What the archives keep beside their spectra.
NOT_SPECTRA = re.compile(r"wavelengths|bandpass|wavenumber|resolution|errorbars|ancillary", re.IGNORECASE)
INDEX = "index.csv"


def read_spectra(source: str | Path, encoding: str = defaults.ENCODING) -> Library:
    path = Path(source)
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    return _read_folder(path, encoding) if path.is_dir() else _read_file(path, encoding)


def _read_file(path: Path, encoding: str) -> Library:
    ending = path.suffix.lower()
    if reader := instruments.READERS.get(".asd" if ending[1:].isdigit() else ending):
        wavelengths, values = reader(path)
        return Library.of(
            Bands.at(wavelengths), values[None], [""], [path.name if ending[1:].isdigit() else path.stem], 1
        )
    if ending == ".sli" or (ending not in TABLES and envi.header_of(path)):
        return spectrum_tables.titled(*envi.read_library(path))
    archived = spectrum_tables.read_archive(path) if ending in (".txt", ".asc") else None
    return archived or spectrum_tables.read_table(path, encoding)


def _read_folder(folder: Path, encoding: str) -> Library:
    """A spectrum that does not name its mineral takes its subfolder's name. An index overrides both."""
    endings = (*instruments.READERS, *TABLES, ".hdr")
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if (path.suffix.lower() in endings or path.suffix[1:].isdigit())
        and path.is_file()
        and path.name[0] != "."
        and path != folder / INDEX
        and not (path.suffix == ".txt" and NOT_SPECTRA.search(path.name))
    ]
    index: dict[str, dict[str, str]] = {}
    if (folder / INDEX).is_file():
        rows = headed_rows(folder / INDEX, {name: (name,) for name in ("file", "mineral", "specimen")}, encoding)
        index = {row.get("file", ""): row for _, row in rows or []}
    parts, refusals = {}, []
    for path in journal.counted(paths):
        try:
            part = _read_file(path, encoding)
        except InputError as error:
            refusals.append(str(error))
            journal.warn(f"Left out: {error}")
            continue
        listed = index.get(path.relative_to(folder).as_posix()) or index.get(path.name, {})
        subfolder = "" if path.parent == folder else path.parent.name
        minerals = [listed.get("mineral") or name or subfolder for name in part.minerals]
        specimens = [listed.get("specimen") or name for name in part.specimens]
        parts[path] = replace(part, minerals=minerals, specimens=specimens)
    if not parts:
        raise InputError(f"No spectrum could be read in {folder}. {journal.listing(refusals, 2)}")
    return Library.joined(without_earlier_imports(parts))


def read_bands(source: str | Path) -> tuple[Bands, np.ndarray]:
    """A sensor's bands and which are good: from an ENVI header, or lines of centre and optionally width."""
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file at {path}.")
    if path.suffix.lower() == ".hdr":
        if found := envi.bands_of(envi.read_header(path)):
            return found
        raise InputError(f"'{path.name}' lists no wavelengths.")
    lines = (re.split(r"[,;\s]+", line.strip()) for line in path.read_text("utf-8-sig", "replace").splitlines())
    rows = [row for row in lines if all(re.fullmatch(r"\d+\.?\d*", cell) for cell in row)]
    if not rows or len({len(row) for row in rows}) > 1 or (len(rows) > 1 and len(rows[0]) > 2):
        raise InputError(f"'{path.name}' must have a line for each band: its wavelength, and optionally its width.")
    table = np.array(rows, float).T if len(rows) > 1 else np.array(rows, float)
    return Bands.at(*table), np.ones(table.shape[1], bool)
