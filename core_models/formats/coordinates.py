"""Coordinates as people write them, turned into numbers: degrees and minutes, hemispheres, and WKT points."""

import math
import re

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geo.fills import fills_in
from ..geochemistry.axes import Pair, axis_of
from ..geochemistry.cells import UNREADABLE, factorised, labels, read_numbers
from ..geochemistry.columns import Column
from ..geochemistry.names import words_of

_NUMBER = r"\d+(?:[.,]\d+)?"
_SIDE = r"[NSEWOL](?i:orth|outh|ast|est)?|[new]"
# A small s after minutes is for seconds, as in 30d43m12s.
ANGLE = re.compile(
    rf"(?P<before>{_SIDE}|s)?\s*(?P<sign>[-+−]?)\s*(?P<degrees>{_NUMBER})(?:\s*(?:[°º˚:]|deg|d|m(?=\s*[EN]$))\s*|[-\s]*)"
    rf"(?:(?<!\d)(?P<minutes>{_NUMBER})(?:\s*(?:['′’´:]|min|m)\s*|[-\s]*)"
    rf"(?:(?<!\d)(?P<seconds>{_NUMBER})\s*(?:[\"″”]|['′’´]{{2}}|sec|s)?)?)?\s*(?P<after>{_SIDE}|s)?"
)
POINT = re.compile(r"(?:SRID=(\d+);)?\s*(?:MULTI)?POINT\s*Z?M?[\s(]+([-+\d.e]+)\s+([-+\d.e]+)[-+\d.e\s]*\)+", re.I)
_PARTS = (re.compile(r"m|mm|min\w*|分"), re.compile(r"s|ss|se[cg]\w*|秒"))
_DEGREES = re.compile(r"d|dd|deg\w*|gra[du]\w*|g|度")
_NOTHING = re.compile("")
_HEMISPHERE = re.compile(r"ns|ew|[nsew]|hem\w*|dir\w*|ref|lat\w*|lon\w*")
_SIDES = {True: {"n": 1, "north": 1, "s": -1, "south": -1}, False: {"e": 1, "east": 1, "w": -1, "west": -1}}


def is_written_place(text: str) -> bool:
    return bool(ANGLE.fullmatch(text) or POINT.fullmatch(text))


def numbers_of(column: Column, decimal: str) -> np.ndarray:
    """A column's coordinates, NaN where it has none. South and west are negative."""
    numbers = read_numbers(column.cells, decimal)
    values = np.where(fills_in(numbers.values), np.nan, numbers.values)
    if (worded := numbers.kinds == UNREADABLE).any():
        texts, rows = factorised(labels(column.cells[worded]))
        values[worded] = np.array([_angle(text) for text in texts])[rows]
        if any(re.search(r"^O\W*\d|\d\W*O$", text) for text in texts):
            journal.warn(f"In '{column.name}', O is read as west, as in Spanish, French and Portuguese.")
    return values


def _angle(text: str) -> float:
    if not (found := ANGLE.fullmatch(text)):
        return math.nan
    parts = [float((found[part] or "0").replace(",", ".")) for part in ("degrees", "minutes", "seconds")]
    if max(parts[1:]) > 60 or (found["minutes"] and (parts[0] % 1 or parts[0] > 360)):
        return math.nan
    side = (found["before"] or found["after"] or "N")[0].upper()
    sign = -1 if side in "SWO" or found["sign"] in ("-", "−") else 1
    return sign * (parts[0] + parts[1] / 60 + parts[2] / 3600)


def split_angles(columns: list[Column], decimal: str) -> dict[int, list[int]]:
    """For each column of whole degrees, the columns of its minutes and perhaps its seconds."""
    found = {}
    for place, column in enumerate(columns):
        axis = axis_of(_without_part(column.name, _DEGREES))
        if not axis or axis.spelling != "degrees":
            continue
        parts: list[int] = []
        for vocabulary in _PARTS:
            # Either Lat_Min anywhere, or a plain Min in the next column.
            parts += [
                other
                for other, own in enumerate(columns)
                if other != place
                and (stem := _without_part(own.name, vocabulary)) != _without_part(own.name, _NOTHING)
                and (_is_same_axis(stem, column.name) if stem else other == [place, *parts][-1] + 1)
                and _are_sixtieths(numbers_of(own, decimal))
            ][:1]
            if not parts:
                break
        if parts and not np.nansum(numbers_of(column, decimal) % 1):
            found[place] = parts
    return found


def _without_part(name: str, vocabulary: re.Pattern[str]) -> str:
    """Lat_Min, LatMin and LATMIN all leave 'lat'."""
    run_together = re.sub(r"^(lat|long?)(?=(?:d|deg|m|min|s|sec)$)", r"\1 ", " ".join(words_of(name)))
    return " ".join(word for word in run_together.split() if not vocabulary.fullmatch(word))


def _is_same_axis(stem: str, name: str) -> bool:
    own, other = axis_of(stem), axis_of(_without_part(name, _DEGREES))
    return bool(
        own and other and (own.is_north, own.spelling) == (other.is_north, "degrees") and own.rest in ("", other.rest)
    )


def _are_sixtieths(values: np.ndarray) -> bool:
    known = np.abs(values[np.isfinite(values)])
    return bool(len(known) and (known <= 60).mean() > 0.9)


def joined_angle(degrees: Column, parts: list[Column], decimal: str) -> np.ndarray:
    """Blank seconds are none, but blank minutes leave the place unknown. A minus on any part is for the whole."""
    whole, minutes, *seconds = (numbers_of(column, decimal) for column in (degrees, *parts))
    rest = np.nan_to_num(seconds[0]) if seconds else np.zeros(len(whole))
    size = np.abs(whole) + np.abs(minutes) / 60 + np.abs(rest) / 3600
    size[(np.abs(minutes) > 60) | (np.abs(rest) > 60)] = np.nan
    journal.info(f"'{degrees.name}' is read with {' and '.join(repr(part.name) for part in parts)}.")
    return np.where(np.signbit(whole) | (minutes < 0) | (rest < 0), -size, size)


def signed_degrees(columns: list[Column], pair: Pair, places: np.ndarray) -> np.ndarray:
    """Longitudes and latitudes with the hemispheres that their names, or columns of N, S, E and W, give them."""
    places, axes = places.copy(), (pair.east, pair.north)
    sides = [_side_columns(columns, is_north) for is_north in (False, True)]
    # Unless its name says so, a column of S and W may be soil and water. Two that follow the coordinates are not.
    follow = all(any(0 < side - axis <= 3 for side in own) for axis, own in zip(axes, sides, strict=True))
    has_hemisphere = False
    for values, place, own in zip(places.T, axes, sides, strict=True):
        named = [side for side in own if all(map(_HEMISPHERE.fullmatch, words_of(columns[side].name)[-1:]))]
        if usable := named or [side for side in own if follow and 0 < side - place <= 3]:
            side = min(usable, key=lambda side: abs(side - place))
            values[own[side] < 0] = -np.abs(values[own[side] < 0])
            journal.info(f"'{columns[side].name}' gives the hemisphere of '{columns[place].name}'.")
            has_hemisphere = True
        elif (axis := axis_of(columns[place].name)) and axis.sign < 0 < np.nanmedian(values):
            values *= -1
            journal.info(f"'{columns[place].name}' is read as degrees {'south' if axis.is_north else 'west'}.")
    return _unpacked(places, [columns[place].name for place in axes], has_hemisphere)


def _side_columns(columns: list[Column], is_north: bool) -> dict[int, np.ndarray]:
    """The columns that hold nothing but this axis's hemispheres, with each row's sign."""
    signs, found = _SIDES[is_north], {}
    for place, column in enumerate(columns):
        some = {text.lower() for text in labels(column.cells[:: 1 + len(column.cells) // 30])} - {""}
        if some and some <= signs.keys():
            texts, rows = factorised(labels(column.cells))
            found[place] = np.array([signs.get(text.lower(), 1) for text in texts])[rows]
    return found


def _unpacked(places: np.ndarray, names: list[str], has_hemisphere: bool) -> np.ndarray:
    """A GPS writes 30° 43.2' as 3043.2, with its hemisphere beside it. Old surveys write 30° 43' 12" as 304312."""
    known = np.abs(places[np.isfinite(places).all(axis=1) & places.any(axis=1)])
    if not len(known) or np.median(known, axis=0).max() <= 360 or (known % 100 >= 60).any():
        return places
    is_nmea = bool((known <= (18_000, 9000)).all())
    if not (is_nmea or (len(known) > 5 and (known <= (1_800_000, 900_000)).all() and (known % 10_000 < 6000).all())):
        return places
    form = "degrees and minutes run together (NMEA's ddmm.mmm)" if is_nmea else "degrees, minutes and seconds (ddmmss)"
    both = f"'{names[0]}' and '{names[1]}'"
    if not (has_hemisphere or re.search("(?i)nmea|ddmm|dms", names[1])):
        raise InputError(
            f"{both}, such as {known[0, 0]:.9g} and {known[0, 1]:.9g}, seem to be {form}. Convert them to decimal "
            "degrees, or add the columns NS and EW with each row's hemispheres."
        )
    journal.info(f"{both} are read as {form}.")
    size = np.abs(places)
    if is_nmea:
        return np.sign(places) * (size // 100 + size % 100 / 60)
    return np.sign(places) * (size // 10_000 + size // 100 % 100 / 60 + size % 100 / 3600)


def wkt_points(column: Column) -> tuple[np.ndarray, str | None] | None:
    """The places and any CRS of a column of text such as POINT (500100 7000000)."""
    if not any(map(POINT.fullmatch, labels(column.cells[:200]))):
        return None
    found = [POINT.fullmatch(text) for text in labels(column.cells)]
    texts = np.array([point.group(2, 3) if point else ("", "") for point in found], object)
    codes = {point[1] for point in found if point and point[1]}
    if len(codes) > 1:
        raise InputError(f"The points of '{column.name}' are in several systems: {journal.listing(sorted(codes))}.")
    places = np.column_stack([read_numbers(axis, ".").values for axis in texts.T])
    return places, f"EPSG:{codes.pop()}" if codes else None
