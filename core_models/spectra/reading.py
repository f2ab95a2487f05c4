"""Spectra from a file of any kind that Gossan reads, or from a folder of them."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..formats import envi, instruments
from ..formats.naming import distinct
from ..formats.tables import layouts, text_rows
from ..formats.tsg import read_tsg
from ..specs import defaults
from .bands import Bands
from .earlier_imports import without_earlier_imports
from .library import Library
from .spectrum_archives import read_archive
from .spectrum_columns import OWN, heading_among, names_and_attributes, with_decimal_points
from .spectrum_tables import HEADER_WITHIN, is_saved_library, read_table
from .spectrum_titles import titled

ARCHIVES = (".txt", ".asc", ".tab")
TABLES = (".csv", ".tsv", ".xlsx", *ARCHIVES)
# What the archives keep beside their spectra.
NOT_SPECTRA = re.compile(r"wavelengths|bandpass|wavenumber|resolution|errorbars|ancillary", re.IGNORECASE)
INDEX, FILE_HEADINGS = "index.csv", ("file(?:name)?",)


def read_spectra(source: str | Path, encoding: str = defaults.ENCODING) -> Library:
    path = Path(source)
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    library = _read_folder(path, encoding) if path.is_dir() else _read_file(path, encoding)
    text = f"Read {len(library):,} spectra, from {library.bands}."
    for kind, names in (("minerals", library.minerals), ("specimens", library.specimens)):
        if found := list(dict.fromkeys(filter(None, names))):
            text += f" The {kind} are {journal.listing(found, 3)}."
    if library.attributes:
        text += f" The other columns are {journal.listing(library.attributes, 12)}."
    journal.info(text)
    return library


def holds_point_spectra(path: Path) -> bool:
    """Whether `read_spectra` is the reader for it. Anything else may be a cube."""
    ending = path.suffix.lower()
    if path.is_dir() or ending in (*instruments.READERS, *TABLES, ".sli") or ending[1:].isdigit() or _is_tsg(path):
        return True
    header = envi.header_of(path)
    return header is not None and envi.is_library(envi.read_header(header))


def _is_tsg(path: Path) -> bool:
    return path.suffix.lower() in (".tsg", ".bip") and path.with_suffix(".tsg").is_file()


def _read_file(path: Path, encoding: str) -> Library:
    ending = path.suffix.lower()
    if reader := instruments.READERS.get(".asd" if ending[1:].isdigit() else ending):
        wavelengths, values, noted = reader(path)
        name = path.name if ending[1:].isdigit() else path.stem
        attributes = {key: [text] for key, text in noted.items() if text}
        return Library.of(Bands.at(wavelengths), values[None], [""], [name], 1, attributes)
    if _is_tsg(path):
        wavelengths, readings, names, attributes = read_tsg(path)
        return Library.of(Bands.at(wavelengths), readings, [""] * len(names), names, None, attributes)
    if ending == ".sli" or (ending not in TABLES and envi.header_of(path)):
        listed, readings, titles, scale = envi.read_library(path)
        return titled(Bands.at(listed.centres, listed.widths), readings, titles, scale)
    return (read_archive(path) if ending in ARCHIVES else None) or read_table(path, encoding)


def _read_folder(folder: Path, encoding: str) -> Library:
    """A spectrum that does not name its mineral takes its subfolder's name. An index overrides both."""
    endings = (*instruments.READERS, *TABLES, ".hdr", ".tsg")
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    index = next((files.pop(name) for name in list(files) if name.lower() == INDEX), None)
    files = {
        name: path
        for name, path in files.items()
        if (path.suffix.lower() in endings or path.suffix[1:].isdigit())
        and not re.search(r"(^|/)(\.|~\$)", name)
        and not (path.suffix == ".txt" and NOT_SPECTRA.search(path.name))
    }
    parts, refusals = {}, defaultdict(list)
    for name, path in journal.counted(files.items()):
        try:
            parts[name] = _read_file(path, encoding)
        except InputError as error:
            refusals[str(error).replace(f"'{path.name}'", "the file")].append(name)
    causes = [f"{journal.listing(names)}: {cause}" for cause, names in refusals.items()]
    if not parts:
        raise InputError(f"No spectrum could be read in {folder}. {' '.join(causes[:2])}")
    for cause in causes:
        journal.warn(f"Left out {cause}")
    listed = _indexed(index, [*parts], encoding) if index else {}
    parts = {name: _described(part, name, listed.get(name, {})) for name, part in parts.items()}
    parts = without_earlier_imports(parts, {name for name in parts if is_saved_library(files[name])})
    names = [specimen for part in parts.values() for specimen in set(part.specimens)]
    # Where the specimens' names do not tell the files apart, the files' own must.
    if len(parts) > 1 and not listed and (len(set(names)) < len(names) or "" in names):
        for name, part in parts.items():
            part.attributes = {"file": [name] * len(part)} | part.attributes
    return Library.joined(list(parts.values()))


def _described(part: Library, name: str, row: dict[str, str]) -> Library:
    """With its row of the index."""
    columns = {heading: [text] * len(part) for heading, text in row.items()}
    file = heading_among(columns, FILE_HEADINGS)
    minerals, specimens, _ = names_and_attributes({key: columns[key] for key in columns if key != file}, part.specimens)
    given = {key: texts for key, texts in columns.items() if key.casefold() not in OWN}
    subfolder = Path(name).parent.name
    return replace(
        part,
        minerals=[listed or own or subfolder for listed, own in zip(minerals, part.minerals, strict=True)],
        specimens=[listed or own for listed, own in zip(specimens, part.specimens, strict=True)],
        attributes=given | {key: texts for key, texts in part.attributes.items() if not row.get(key)},
    )


def _indexed(index: Path, files: list[str], encoding: str) -> dict[str, dict[str, str]]:
    """The index's row for each file. It may give the file's path, its name, or its name without the ending."""
    for layout in layouts(index, encoding):
        rows = (row for _, row in text_rows(layout))
        header = next((row for row in islice(rows, HEADER_WITHIN) if heading_among(row, FILE_HEADINGS)), None)
        if header:
            break
    else:
        raise InputError(f"'{index.name}' needs a column 'file' that names each file of the folder.")
    body = [row + [""] * (len(header) - len(row)) for row in rows]
    columns = {
        name: with_decimal_points(name, [row[place] for row in body], False)
        for place, name in enumerate(distinct(header))
        if header[place]
    }
    written = columns[str(heading_among(columns, FILE_HEADINGS))]
    places = {name.replace("\\", "/").casefold(): place for place, name in enumerate(written)}
    found = {
        name: places[key]
        for name in files
        for key in (Path(name).stem.casefold(), Path(name).name.casefold(), name.casefold())
        if key in places
    }
    if unlisted := [name for name in files if name not in found]:
        journal.warn(f"{len(unlisted)} files are not in '{index.name}': {journal.listing(unlisted)}.")
    if absent := [written[place] for place in sorted(set(places.values()) - set(found.values()))]:
        journal.warn(f"{len(absent)} rows of '{index.name}' match no file that was read: {journal.listing(absent)}.")
    return {name: {heading: texts[place] for heading, texts in columns.items()} for name, place in found.items()}


def read_bands(source: str | Path) -> envi.BandList:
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
    return envi.BandList(table[0], table[1] if len(table) > 1 else None, np.ones(table.shape[1], bool))
