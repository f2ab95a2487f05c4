"""Flight-line files: Geosoft XYZ and ASEG-GDF2."""

import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from .. import journal
from ..errors import InputError
from . import crs as systems
from .geosoft import sidecar_crs
from .naming import distinct
from .tables import Table, coordinate_columns, read_text

LINE_START = re.compile(r"(line|tie|base|trend|test|special|random)\s+(\S+)\s*", re.IGNORECASE)
FLIGHT_NOTE = re.compile(r"(flight|date)\s", re.IGNORECASE)
GDF2_FIELD = re.compile(r"\s*([^:]+?)(?:\*\d+)?\s*:\s*(\d*)([AIFEDL])(\d+)[.\d]*\s*(?::(.*))?", re.IGNORECASE)


def companion(path: Path, suffix: str) -> Path | None:
    return next((other for other in path.parent.iterdir() if other.name.lower() == (path.stem + suffix).lower()), None)


def _located(path: Path, columns: dict[str, np.ndarray], lines: list[int], x: str, y: str, crs: str | None) -> Table:
    names = list(columns)
    if not (found := coordinate_columns(names, x, y)):
        raise InputError(
            f"Set X_FIELD and Y_FIELD to two of the columns of '{path.name}': {journal.listing(names, 40)}."
        )
    return Table(columns, np.array(lines), names[found[0]], names[found[1]], crs)


def read_xyz(path: Path, x: str, y: str, encoding: str) -> Table:
    """Comments start with '/', and the last one with a word for each column names them. '*' is a dummy."""
    values: list[str] = []
    comments, numbers, labels, label, width = [], [], [], "", 0
    for number, line in enumerate(map(str.strip, read_text(path, encoding)), 1):
        is_worded = line[:1].isalpha()
        if line.startswith("/"):
            comments.append(line.lstrip("/").replace(",", " ").split())
        elif is_worded and (start := LINE_START.fullmatch(line)):
            label = start[2] if start[1].lower() == "line" else f"{start[1].capitalize()} {start[2]}"
        elif line and not (is_worded and FLIGHT_NOTE.match(line)):
            row = re.split(r"\s*,\s*", line) if "," in line else line.split()
            if not width:
                width, headers = len(row), [words for words in comments if len(words) == len(row)]
            if len(row) != width:
                raise InputError(f"Line {number} of '{path.name}' has {len(row)} values, not {width}.")
            values += row
            numbers.append(number)
            labels.append(label)
    if not values:
        raise InputError(f"'{path.name}' holds no readings.")
    named = [words for words in headers if all(re.search(r"[^\W\d]", word) for word in words)]
    usable = [words for words in named if coordinate_columns(words, x, y)] or named
    names = usable[-1] if usable else ["X", "Y", *(f"Z{n}" for n in range(1, width - 1))]
    cells = [*np.array(values, dtype="O").reshape(-1, width).T, *([np.array(labels, object)] if label else [])]
    columns = dict(zip(distinct([*names, "line"]), cells, strict=False))
    return _located(path, columns, numbers, x, y, sidecar_crs(path))


def read_gdf2(path: Path, x: str, y: str, encoding: str) -> Table:
    """`path` is the .dat or the .dfn. Records are cut at the widths that the .dfn gives."""
    definition, data = companion(path, ".dfn"), companion(path, ".dat")
    if not (definition and data):
        raise InputError(f"ASEG-GDF2 needs both '{path.stem}.dfn' and '{path.stem}.dat' in one folder.")
    fields = _gdf2_fields(read_text(definition, encoding))
    if not fields:
        raise InputError(f"'{definition.name}' defines no data fields.")
    edges = np.cumsum([0] + [width for _, width, _ in fields]).tolist()
    rows, numbers, short = [], [], 0
    for number, line in enumerate((line.rstrip() for line in read_text(data, encoding)), 1):
        if not line or line.startswith(("COMM", "PROJ", "TRNS")):
            continue
        # Many writers ignore their own widths, but then they separate the values.
        words = line.replace(",", " ").split()
        if len(words) == len(fields) or len(line) > edges[-2]:
            rows.append(words if len(words) == len(fields) else [line[a:b].strip() for a, b in pairwise(edges)])
            numbers.append(number)
        else:
            short += 1
    if short:
        journal.warn(f"{short:,} record(s) of '{data.name}' are cut short, and are left out.")
    columns = {}
    cells = np.array(rows, object).reshape(len(rows), len(fields)).T
    for name, (_, _, null), column in zip(distinct(name for name, *_ in fields), fields, cells, strict=True):
        if null:
            with suppress(ValueError):
                column[np.where(column == "", null, column).astype(float) == float(null)] = ""
            column[column == null] = ""
        columns[name] = column
    columns.pop("RT", None)
    return _located(path, columns, numbers, x, y, _gdf2_crs(path, encoding))


def _gdf2_fields(lines: list[str]) -> list[tuple[str, int, str]]:
    """The name, width and null value of each column of the data record."""
    fields = []
    for line in lines:
        head, *entries = line.strip().split(";")
        if re.search(r"RT\s*=\s*(DATA)?\s*$", head, re.IGNORECASE):
            for match in filter(None, map(GDF2_FIELD.fullmatch, entries)):
                null = re.search(r"NULL\s*=\s*([^,:\s]+)", match[5] or "", re.IGNORECASE)
                names = (
                    [f"{match[1]}_{n + 1}" for n in range(int(match[2]))] if match[2] not in ("", "1") else [match[1]]
                )
                fields += [(name, int(match[4]), null[1] if null else "") for name in names]
    return fields


def _gdf2_crs(path: Path, encoding: str) -> str | None:
    """From the PROJ record of the .met file."""
    metadata = companion(path, ".met")
    for line in read_text(metadata, encoding) if metadata else ():
        if line.startswith("PROJ"):
            name = re.split(r"\s{2,}", line[4:].strip())[0]
            name = name.replace("Map Grid of Australia", "MGA").replace("Australian Map Grid", "AMG")
            with suppress(InputError):
                if (system := systems.parse(name)).name.casefold() == name.casefold():
                    return str(system.to_wkt())
    return None
