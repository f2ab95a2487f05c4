"""ASEG-GDF2: a .dfn that defines the fields, a .dat of records, and perhaps a .met or .prj with the projection."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import TransverseMercatorConversion

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geochemistry.cells import read_numbers
from ..geochemistry.columns import Column
from .headers import Table
from .tables import read_text

FIELD = re.compile(r"([^:]+?)(?:\*\d+)?\s*:\s*(\d*)([AIFEDGL])(\d+)[.\d]*\s*(?:[:,](.*))?", re.IGNORECASE)
OTHER_RECORDS = ("COMM", "PROJ", "TRNS")
NUMBER = re.compile(r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|\**|nan)", re.IGNORECASE)

type Cutter = Callable[[str], list[str] | None]


@dataclass
class Field:
    name: str
    letter: str  # Fortran's: A for text, I for whole numbers, and so on
    width: int
    null: str
    unit: str


def companion(path: Path, suffix: str) -> Path | None:
    return next((other for other in path.parent.iterdir() if other.name.lower() == (path.stem + suffix).lower()), None)


def read_gdf2(path: Path, encoding: str) -> Table:
    """`path` is the .dat or the .dfn."""
    definition, data = companion(path, ".dfn"), companion(path, ".dat")
    if not (definition and data):
        raise InputError(f"ASEG-GDF2 needs both '{path.stem}.dfn' and '{path.stem}.dat' in one folder.")
    fields = _fields(definition, encoding)
    records = {
        number: line.rstrip("\r\n")
        for number, line in enumerate(read_text(data, encoding), 1)
        if line.strip() and not line.startswith(OTHER_RECORDS)
    }
    if not records:
        raise InputError(f"'{data.name}' holds no records.")
    fields, cutters = _layout(fields, list(records.values())[:: 1 + len(records) // 200], definition.name)
    rows = {
        number: row
        for number, line in records.items()
        if (row := next(filter(None, (cut(line) for cut in cutters)), None))
    }
    if short := records.keys() - rows.keys():
        journal.warn(
            f"{len(short):,} record(s) of '{data.name}' are cut short, and are left out: "
            f"{journal.listing(f'line {number}' for number in sorted(short))}."
        )
    cells = np.array(list(rows.values()), object).T
    columns = [_column(field, own) for field, own in zip(fields, cells, strict=True) if field.name.upper() != "RT"]
    return Table(data.name, columns, np.array(list(rows)), _crs(path, encoding))


def _fields(path: Path, encoding: str) -> list[Field]:
    fields = []
    for number, line in enumerate(read_text(path, encoding), 1):
        head, *entries = (part.strip() for part in line.split(";"))
        record = re.search(r"RT\s*=\s*(\w*)", head, re.IGNORECASE)
        if not record or record[1].upper() in OTHER_RECORDS:
            continue
        for entry in (entry for entry in entries if entry and entry.upper() != "END DEFN"):
            if not (match := FIELD.fullmatch(entry)):
                raise InputError(
                    f"Line {number} of '{path.name}' is not understood: '{entry}' should be like MAG:F10.2."
                )
            null, unit = (
                re.search(rf"\b{key}\s*[=:]\s*([^,:\s]+)", match[5] or "", re.I) for key in ("NULL", "UNITS?")
            )
            count = int(match[2] or 1)
            names = [match[1]] if count == 1 else [f"{match[1]}_{place + 1}" for place in range(count)]
            fields += [Field(name, match[3].upper(), int(match[4]), null[1] if null else "", unit[1] if unit else "")
                       for name in names]  # fmt: skip
    if not fields:
        raise InputError(f"'{path.name}' defines no data fields.")
    return fields


def _layout(fields: list[Field], sample: list[str], name: str) -> tuple[list[Field], list[Cutter]]:
    """Writers often ignore their own widths, or leave out the record type. The records show what this one did."""

    def share_understood(own: list[Field], cut: Cutter) -> float:
        numeric = [place for place, field in enumerate(own) if field.letter not in "AL"]
        rows = filter(None, map(cut, sample))
        return sum(all(NUMBER.fullmatch(row[place]) for place in numeric) for row in rows) / len(sample)

    choices = [fields[1:], fields] if fields[0].name.upper() == "RT" else [fields]
    shares = [[(share_understood(own, cut), cut) for cut in _cutters(own)] for own in choices]
    best = max(range(len(choices)), key=lambda choice: max(share for share, _ in shares[choice]))
    ranked = sorted(shares[best], key=lambda scored: -scored[0])
    if sum(share for share, _ in ranked) < 0.6:
        raise InputError(f"The records do not have the {len(fields)} fields that '{name}' defines: '{sample[0][:80]}'")
    return choices[best], [cut for share, cut in ranked if share]


def _cutters(fields: list[Field]) -> list[Cutter]:
    edges = [0, *accumulate(field.width for field in fields)]

    def whole(words: list[str]) -> list[str] | None:
        return words if len(words) == len(fields) else None

    def at_tabs(line: str) -> list[str] | None:
        return whole([word.strip() for word in line.split("\t")])

    def at_spaces(line: str) -> list[str] | None:
        return whole(line.replace(",", " ").split())

    def at_widths(line: str) -> list[str] | None:
        return [line[start:end].strip() for start, end in pairwise(edges)] if len(line) > edges[-2] else None

    return [at_tabs, at_spaces, at_widths]


def _column(field: Field, cells: np.ndarray) -> Column:
    if field.letter == "D":
        cells = np.array([cell.upper().replace("D", "E") for cell in cells], object)
    if field.null:
        with suppress(ValueError):
            cells[read_numbers(cells).values == float(field.null)] = None
        cells[cells == field.null] = None
    return Column(field.name, cells, field.unit)


def _crs(path: Path, encoding: str) -> str | None:
    """From the PROJ record: by its name, else by its datum and the numbers of its Transverse Mercator."""
    files = filter(None, (companion(path, suffix) for suffix in (".met", ".prj")))
    for line in (line for file in files for line in read_text(file, encoding) if line.startswith("PROJ")):
        name = re.split(r"\s{2,}", line[4:].strip())[0]
        name = name.replace("Map Grid of Australia", "MGA").replace("Australian Map Grid", "AMG")
        if known := _named(name):
            return known
        numbers = re.search(r"Transverse Mercator((?:\s+[-\d.]+){5})", line)
        if numbers and (datum := _named(name.partition(" / ")[0])):
            latitude, longitude, scale, east, north = map(float, numbers[1].split())
            conversion = TransverseMercatorConversion(latitude, longitude, east, north, scale)
            system = ProjectedCRS(conversion, name, geodetic_crs=systems.parse(datum).to_2d())
            return f"EPSG:{code}" if (code := system.to_epsg()) else system.to_wkt()
    return None


def _named(name: str) -> str | None:
    """PROJ gives the nearest name that it knows, which may be another system's."""
    with suppress(InputError):
        if (system := systems.parse(name)).name.casefold() == name.casefold():
            return system.to_string() if system.to_epsg() is None else f"EPSG:{system.to_epsg()}"
    return None
