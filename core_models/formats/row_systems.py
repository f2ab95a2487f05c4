"""Columns that give each row's own coordinate system: a UTM zone, a datum, an EPSG code or a grid's name."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import UTMConversion

from ..engine.errors import InputError
from ..geo import crs as systems
from ..geochemistry.cells import factorised, labels
from ..geochemistry.columns import Column
from ..geochemistry.names import words_of

# The geographic system of each datum, as tables abbreviate it, and whether its UTM zones are all southern.
DATUMS = {
    "(?:mga|gda)2020": (7844, True),
    "(?:mga|gda)(?:19)?94": (4283, True),
    "a[mg][gd](?:19)?84": (4203, True),
    "a[mg][gd](?:19)?66": (4202, True),
    "wgs(?:19)?84": (4326, None),
    "nad(?:19)?83": (4269, False),
    "nad(?:19)?27": (4267, False),
    "etrs(?:19)?89": (4258, False),
    "ed(?:19)?50": (4230, False),
    "sirgas(?:2000)?": (4674, None),
    "psad(?:19)?56": (4248, None),
    "sad(?:19)?69": (4618, None),
}
_ZONE = re.compile(r"(?:utm|mga|amg|zon[ea]?|fuseau|fuso|huso|z|ll|geo|latlong?)*(?:(\d\d?)([a-z]*))?")
_ZONE_NAME = re.compile(r"zon|fus|huso|kaista|vyohyke|зона|带|^(?:utm|mga|amg)(?:zn?)?$|^(?:grid|map)zn$")
_GRID_NAME = re.compile(r"utm|mga|amg|grid|gda|nad|wgs|fus|huso|带")
_CODE_NAME = re.compile(r"epsg|srid|wkid|crs|srs|proj(?:ection)?$|coordsys|datum")
_EARLIER = re.compile(r"orig|source|old|raw")
# Zones of the map part their samples by most of a zone's width; zones of a deposit lie side by side.
WIDE_METRES, MOST_ZONES, FALSE_NORTHING = 100_000, 12, 10_000_000
SAMPLE_ROWS = 100


@dataclass(frozen=True)
class Stated:
    """What one cell says. `crs` is a whole system, and the others are parts of one."""

    crs: str = ""
    datum: str = ""
    zone: int = 0
    is_south: bool | None = None


@dataclass
class RowSystems:
    """`rows` gives each row's place in `choices`, or -1 where its system is not known."""

    source: str
    choices: list[str]
    rows: np.ndarray

    @property
    def usual(self) -> str:
        return self.choices[np.bincount(self.rows[self.rows >= 0]).argmax()]


def utm_zone(crs: str | None) -> tuple[int, bool] | None:
    """The zone, and whether it is southern. MGA and other national grids are UTM under another name."""
    operation = systems.parse(crs).coordinate_operation if crs else None
    values = {parameter.name: parameter.value for parameter in operation.params} if operation else {}
    if (values.get("Scale factor at natural origin"), values.get("False easting")) != (0.9996, 500_000):
        return None
    zone = (float(values["Longitude of natural origin"]) + 183) / 6
    return (int(zone), bool(values["False northing"])) if zone.is_integer() else None


def datum_of(crs: str) -> str:
    system = systems.parse(crs).geodetic_crs
    return system.to_string() if system else "EPSG:4326"


def _stated(text: str, names_codes: bool) -> Stated | None:
    if code := re.fullmatch(r"(?i)(epsg[:_ ]*)?(\d{4,6})", text):
        return _known(f"EPSG:{code[2]}") if code[1] or names_codes else None
    rest, datum, is_south = re.sub(r"[\W_]+", "", text.lower().removesuffix(".0")), "", None
    for spelling, (number, south) in DATUMS.items():
        if re.search(spelling, rest):
            rest, datum, is_south = re.sub(spelling, "", rest), f"EPSG:{number}", south
    zone = _ZONE.fullmatch(rest) if "." not in text.removesuffix(".0") and text[:1] != "-" else None
    if zone and (datum or zone[1]) and int(zone[1] or 0) <= 60:
        band = zone[2] or ""
        # S is also a band of the northern subtropics, but a system's name uses it for south.
        is_south = {"n": False, "north": False, "s": True, "south": True}.get(band, is_south) if datum else None
        return Stated("", datum, int(zone[1] or 0), is_south)
    return _known(text) if " / " in text else None


def _known(text: str) -> Stated | None:
    with suppress(InputError):
        system = systems.parse(text)
        # PROJ gives the nearest name that it knows, which may be another system's.
        if (text.startswith("EPSG:") or system.name.casefold() == text.casefold()) and systems.usable(text):
            return Stated(system.to_string())
    return None


def _statements(column: Column, is_wide: bool) -> tuple[list[Stated | None], np.ndarray] | None:
    """What each distinct cell says, and each row's cell, if most of the column names systems or zones."""
    name = "".join(words_of(column.name))
    names_codes = bool(_CODE_NAME.search(name))
    counts = Counter(labels(column.cells[:: 1 + len(column.cells) // SAMPLE_ROWS]).tolist())
    del counts[""]
    if not counts or len(counts) > 4 * MOST_ZONES or column.heading.is_surely_analyte:
        return None
    said = {text: own for text in counts if (own := _stated(text, names_codes))}
    may_be_zones = is_wide or names_codes or _ZONE_NAME.search(name) or _GRID_NAME.search(name)
    names_systems = any(own.crs or own.datum for own in said.values())
    if not (names_systems or (may_be_zones and 2 * sum(counts[text] for text in said) > counts.total())):
        return None
    texts, rows = factorised(labels(column.cells))
    return [_stated(text, names_codes) if text else Stated() for text in texts], rows


def row_systems(columns: list[Column], axes: tuple[int, int], places: np.ndarray, crs: str | None) -> RowSystems | None:
    """Each row's system, with `crs` for what the columns leave unsaid. None if they say nothing of these places."""
    placed = np.isfinite(places).all(axis=1) & places.any(axis=1)
    if not placed.any():
        return None
    is_degrees = np.abs(places).max(axis=1) <= 360
    is_wide = np.ptp(places[placed, 0]) > WIDE_METRES
    own_words = {*words_of(columns[axes[0]].name)}
    is_earlier = bool(_EARLIER.search(columns[axes[0]].name.lower()))
    found = []
    # A table with two pairs may have a column for each, as in NAT_Grid beside NAT_East.
    for column in sorted(columns, key=lambda column: -len(own_words & {*words_of(column.name)})):
        is_other = any(column is columns[axis] for axis in axes) or (
            _EARLIER.search(column.name.lower()) and not is_earlier
        )
        if is_other or not (read := _statements(column, is_wide)):
            continue
        if any(own and (own.crs or own.datum) for own in read[0]):
            if _suit(read[0], read[1][placed], is_degrees[placed]):
                found.append((column.name, *read))
        elif not is_degrees[placed].all() and _are_map_zones(column, read[0], read[1][placed], places[placed], crs):
            found.append((column.name, *read))
    return _combined(found, places, is_degrees, crs) if found else None


def _suit(said: list[Stated | None], rows: np.ndarray, is_degrees: np.ndarray) -> bool:
    """False if the column is about another pair: it names a projection for degrees, or degrees for metres."""
    fits = np.ones(len(rows), bool)
    for place, own in enumerate(said):
        if own and (own.crs or own.zone):
            is_geographic = bool(own.crs) and systems.parse(own.crs).is_geographic
            fits[rows == place] = is_degrees[rows == place] == is_geographic
    return bool(fits.mean() > 0.95)


def _are_map_zones(
    column: Column, said: list[Stated | None], rows: np.ndarray, places: np.ndarray, crs: str | None
) -> bool:
    """Whether a column's small numbers are UTM zones, and not those of a deposit or anything else."""
    name, (own, is_south) = "".join(words_of(column.name)), utm_zone(crs) or (0, False)
    zones = np.array([each.zone if each else 0 for each in said])[rows]
    zones, places = zones[zones > 0], places[zones > 0]
    is_named = bool(_ZONE_NAME.search(name))
    if not len(zones):
        return False
    if not np.ptp(zones):
        is_near = abs(zones[0] - own) <= 1 and bool(re.fullmatch(r"zon[ea]?(?:no|num\w*)?", name))
        return bool(own and is_named and (is_near or _GRID_NAME.search(name)))
    if is_named and _GRID_NAME.search(name):
        return True
    is_near = np.ptp(zones) < MOST_ZONES and (not own or zones.min() - 1 <= own <= zones.max() + 1)
    if not is_near or np.ptp(places[:, 0]) < WIDE_METRES:
        return False
    # Under any name, zones are known by closing the gap that parts a survey on their boundary.
    latitude = (np.median(places[:, 1]) - FALSE_NORTHING * is_south) / 6_371_000
    joined = places[:, 0] + (zones - own) * 668_000 * np.cos(latitude)
    return is_named or bool(own and np.ptp(joined) < 0.7 * np.ptp(places[:, 0]))


def _combined(
    found: list[tuple[str, list[Stated | None], np.ndarray]],
    places: np.ndarray,
    is_degrees: np.ndarray,
    crs: str | None,
) -> RowSystems | None:
    # Either side of the equator, northings are near 0 or near ten million.
    northings = places[np.isfinite(places[:, 1]) & ~is_degrees, 1]
    straddles = len(northings) and northings.min() < 0.15 * FALSE_NORTHING < 0.85 * FALSE_NORTHING < northings.max()
    sides = np.where(straddles, places[:, 1] > FALSE_NORTHING / 2, -1)
    keys = np.column_stack([is_degrees, sides, *(rows for *_, rows in found)])
    distinct, rows = factorised(map(tuple, keys.tolist()))
    source = " and ".join(f"'{name}'" for name, *_ in found)
    placed, choices = np.isfinite(places).all(axis=1) & places.any(axis=1), []
    zones = {own.zone or own.crs for _, said, _ in found for own in said if own and (own.zone or own.crs)}
    for number, (degrees, side, *cells) in enumerate(distinct):
        said = [own[cell] for (_, own, _), cell in zip(found, cells, strict=True)]
        is_usable = placed[rows == number].any()
        choices.append(_system(said, bool(degrees), side, zones, crs, source) if is_usable else "")
    if len(known := list(dict.fromkeys(filter(None, choices)))) == 1:
        # Blank cells leave no doubt where only one system is named.
        choices = [known[0] if choice is not None else None for choice in choices]
    numbers = np.array([known.index(choice) if choice else -1 for choice in choices])
    return RowSystems(source, known, numbers[rows]) if known else None


def _system(
    said: list[Stated | None], is_degrees: bool, side: int, zones: set[int | str], crs: str | None, source: str
) -> str | None:
    """Blank if the row's cells do not say enough, and None if they name something else, such as a local grid."""
    parts = [own for own in said if own]
    if whole := next((own.crs for own in parts if own.crs), ""):
        return whole
    datum = next((own.datum for own in parts if own.datum), "")
    zone = next((own.zone for own in parts if own.zone), 0)
    if is_degrees:
        # Many rows of a compilation leave the datum out, and any datum is within a few hundred metres.
        return datum or datum_of(crs or "EPSG:4326")
    if not zone and zones:
        return None if None in said else ""
    given = utm_zone(crs)
    south = next((own.is_south for own in parts if own.is_south is not None), given[1] if given else None)
    if not zone and not given:
        return ""
    if not (datum or given) or (south is None and side < 0):
        if datum and len(zones) == 1:
            return ""
        raise InputError(f"By {source}, the samples are in several UTM zones. Set CRS to one of those zones.")
    zone, south = zone or (given or (0,))[0], bool(south if side < 0 else side)
    if crs and given and (not datum or systems.same(datum, datum_of(crs))):
        if given == (zone, south):
            return crs
        # A datum's zones mostly have consecutive codes, and PROJ is far quicker with a code than with a definition.
        own = re.fullmatch(r"EPSG:(\d+)", systems.parse(crs).to_string())
        near = _known(f"EPSG:{int(own[1]) + zone - given[0]}") if own else None
        if near and utm_zone(near.crs) == (zone, south) and datum_of(near.crs) == datum_of(crs):
            return near.crs
    geodetic = systems.parse(datum or datum_of(crs or ""))
    conversion = UTMConversion(str(zone), "S" if south else "N")
    system = ProjectedCRS(conversion, f"{geodetic.name} / UTM zone {zone}{'NS'[south]}", geodetic_crs=geodetic)
    # Finding the code is slow, and matters only if the output may get this system.
    return f"EPSG:{code}" if (code := not crs and system.to_epsg()) else system.to_wkt()
