"""Which columns of a table place its rows, and in what system. The names propose, and the values confirm."""

import math
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyproj

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo.fills import fills_in
from ..geochemistry.axes import GEODETIC, Pair, could_be_places
from ..geochemistry.cells import labels, read_numbers
from ..geochemistry.names import words_of
from .headers import Table, coordinate_pairs

WGS84 = "EPSG:4326"
# Surveys often run some way past the edge of a zone, and a country may use one zone throughout.
NEAR_KM, FARTHEST_KM = 300, 1500
# Two pairs are one place when they differ by no more than two datums do.
DATUM_METRES, ROUNDING_METRES = 500, 15
SAMPLE_ROWS = 2000


@dataclass
class Placement:
    """Rows' places in `crs`, NaN where they have none. `doubts` says what was corrected to get them."""

    x: str
    y: str
    columns: tuple[int, int]
    rank: int
    places: np.ndarray
    crs: str | None
    doubts: list[str] = field(default_factory=list)

    @property
    def is_degrees(self) -> bool:
        return bool(self.crs and systems.parse(self.crs).is_geographic)

    def sample(self, crs: str | None = None) -> np.ndarray:
        return systems.transform(self.places[:: 1 + len(self.places) // SAMPLE_ROWS], self.crs, crs or self.crs)


def locate(table: Table, x: str, y: str, crs: str | None, decimal: str) -> Placement:
    """`crs` is the user's, and comes before the file's own."""
    crs = systems.usable(crs or table.crs)
    pairs = coordinate_pairs(table.names, x, y)
    if not pairs:
        raise InputError(
            f"Set X_FIELD and Y_FIELD to two of the columns of '{table.name}': {journal.listing(table.names, 40)}."
        )
    numbers = {place: _coordinate(table, place, decimal) for pair in pairs for place in (pair.east, pair.north)}
    filled = [pair for pair in pairs if np.isfinite(numbers[pair.east] + numbers[pair.north]).any()]
    if not filled:
        first, second = table.names[pairs[0].east], table.names[pairs[0].north]
        raise InputError(f"No row has numbers in both '{first}' and '{second}'. Coordinates must be decimal numbers.")
    likely = [pair for pair in filled if (x and y) or could_be_places(numbers[pair.east], numbers[pair.north])]
    if x and y and len(likely) > 1:
        likely = [pair for pair in filled if could_be_places(numbers[pair.east], numbers[pair.north])]
    if not likely:
        first, second = table.names[filled[0].east], table.names[filled[0].north]
        raise InputError(
            f"The values of '{first}' and '{second}' are too unlike for coordinates. Set X_FIELD and Y_FIELD."
        )
    placements, refusals = [], []
    for pair in (pair for pair in likely if pair.rank <= max(GEODETIC, likely[0].rank) or pair.names_degrees):
        try:
            placements.append(_placed(table, pair, np.column_stack([numbers[pair.east], numbers[pair.north]]), crs))
        except InputError as error:
            refusals.append(error)
    if not placements:
        raise refusals[0]
    chosen = _choose(placements)
    for doubt in chosen.doubts:
        journal.warn(doubt)
    return chosen


def _coordinate(table: Table, place: int, decimal: str) -> np.ndarray:
    values = read_numbers(table.columns[place].cells, decimal).values
    return np.where(fills_in(values) | ~(np.abs(values) < 1e30), np.nan, values)


def _placed(table: Table, pair: Pair, places: np.ndarray, crs: str | None) -> Placement:
    east, north = table.columns[pair.east], table.columns[pair.north]
    found = Placement(east.name, north.name, (pair.east, pair.north), pair.rank, places, crs)
    known = places[np.isfinite(places).all(axis=1) & places.any(axis=1)]
    middle = np.median(known, axis=0) if len(known) else np.zeros(2)
    could_be_degrees = np.abs(middle).max() <= 360 and np.abs(middle).min() <= 90
    names_degrees = could_be_degrees and (pair.names_degrees or east.unit.lower().startswith("deg"))
    both = f"'{found.x}' and '{found.y}'"
    if crs is None:
        if _zones(table, found) is not None:
            raise InputError(f"'{table.name}' has samples in several UTM zones. Set CRS to one of those zones.")
        if not names_degrees:
            return replace(found, doubts=["No CRS was given, so the points have none."])
        crs, found.doubts = WGS84, [f"No CRS was given, so {both} are taken as degrees on WGS 84."]
    system = systems.parse(crs)
    if system.is_projected and could_be_degrees:
        datum = _code(system.geodetic_crs)
        if names_degrees or min(_km_outside(order, datum, crs) for order in (middle, middle[::-1])) < NEAR_KM:
            found.doubts.append(f"{both} are degrees, so they are read on the datum of {system.name}.")
            found.crs = datum
    found.crs = found.crs or crs
    # Degrees say where they are, so for them only the datum's own area counts.
    area = found.crs if names_degrees else crs
    outside, swapped = (_km_outside(order, found.crs, area) for order in (middle, middle[::-1]))
    if outside > NEAR_KM and swapped < NEAR_KM:
        found.doubts.append(
            f"'{found.x}' is read as north and '{found.y}' as east, or they would not fit {system.name}."
        )
        found.x, found.y, found.places = found.y, found.x, places[:, ::-1]
    elif outside > FARTHEST_KM:
        where = f"lie {outside:,.0f} km outside the area of" if math.isfinite(outside) else "cannot be in"
        raise InputError(
            f"{both}, near ({middle[0]:.7g}, {middle[1]:.7g}), {where} {system.name}. Set the right CRS, or none for "
            "a local grid."
        )
    return found if found.is_degrees else _in_own_zones(table, found)


def _code(system: pyproj.CRS | None) -> str:
    return system.to_string() if system else WGS84


def _km_outside(place: np.ndarray, crs: str, area_of: str) -> float:
    """How far a place lies from the ground that a system is meant for."""
    longitude, latitude = systems.transform(place[None], crs, WGS84)[0]
    back = systems.transform(np.array([[longitude, latitude]]), WGS84, crs)[0]
    # Far outside its zone a projection wraps round, and gives a place that is not the one asked for.
    is_wrapped = systems.parse(crs).is_projected and not np.allclose(back, place, atol=1000)
    if is_wrapped or not (abs(latitude) <= 90 and abs(longitude) <= 360):
        return math.inf
    if (bounds := _area_of_use(area_of)) is None:
        return 0.0
    west, south, east, north = bounds
    span, along = (east - west) % 360 or 360, (longitude - west) % 360
    across = 0 if along <= span else min(along - span, 360 - along) * math.cos(math.radians(latitude))
    return 111.2 * math.hypot(across, max(south - latitude, latitude - north, 0))


def _area_of_use(crs: str) -> systems.Bounds | None:
    """WKT from QGIS or a .prj may have lost the area that its code has."""
    system = systems.parse(crs)
    if not system.area_of_use and (code := system.to_epsg()):
        system = systems.parse(f"EPSG:{code}")
    return system.area_of_use.bounds if system.area_of_use else None


def _utm_zone(crs: str | None) -> int | None:
    """MGA and other national grids are UTM under another name."""
    operation = systems.parse(crs).coordinate_operation if crs else None
    values = {parameter.name: parameter.value for parameter in operation.params} if operation else {}
    if (values.get("Scale factor at natural origin"), values.get("False easting")) != (0.9996, 500_000):
        return None
    zone = (float(values["Longitude of natural origin"]) + 183) / 6
    return int(zone) if zone.is_integer() else None


def _zones(table: Table, found: Placement) -> np.ndarray | None:
    """Each row's UTM zone, if a column gives any but the CRS's own. A column of ore zones is told by its values."""
    own = _utm_zone(found.crs)
    for column in table.columns:
        words = "".join(words_of(column.name))
        if (
            not re.fullmatch(r"(utm|mga|amg|grid|map|gda\d*|nad\d*)?(zone|zon|zn)(no|num\w*)?|带号", words)
            or words == "zn"
        ):
            continue
        texts, rows = np.unique(labels(column.cells).astype(str), return_inverse=True)
        numbers = [re.fullmatch(r"(?:utm|mga|amg|zone|[ _z])*(\d\d?)(?:\.0)? ?[a-z]*", text.lower()) for text in texts]
        zones = np.array([int(number[1]) if number else 0 for number in numbers])[rows]
        placed = (zones > 0) & np.isfinite(found.places).all(axis=1)
        present = set(zones[placed].tolist())
        if not present or max(present) > 60 or present == {own} or (not own and len(present) == 1):
            continue
        is_named = not words.startswith("zon")
        if len(present) == 1:
            if is_named or abs(min(present) - (own or 0)) == 1:
                raise InputError(
                    f"'{column.name}' says zone {min(present)}, but the CRS is of zone {own}. Correct CRS."
                )
            continue
        # Zones of the map part their samples by most of a zone's width; zones of a deposit lie side by side.
        is_wide = np.ptp(found.places[placed, 0]) > 100_000 and max(present) - min(present) < 12
        if is_named or (is_wide and (not own or min(present) - 1 <= own <= max(present) + 1)):
            return zones
    return None


def _in_own_zones(table: Table, found: Placement) -> Placement:
    if (zones := _zones(table, found)) is None:
        return found
    if not (found.crs and (own := _utm_zone(found.crs))):
        raise InputError(f"'{table.name}' has samples in several UTM zones. Set CRS to one of those zones.")
    # All zones have one shape, so a row is turned about the pole by the angle between the two.
    datum = _code(systems.parse(found.crs).geodetic_crs)
    degrees = systems.transform(found.places, found.crs, datum)
    degrees[:, 0] += 6 * np.where(zones > 0, zones - own, np.nan)
    is_near = np.abs(zones[zones > 0] - own).max() <= 1
    places = np.where((zones == own)[:, None], found.places, systems.transform(degrees, datum, found.crs))
    journal.info(f"Each row is read in its own UTM zone: {journal.listing(np.unique(zones[zones > 0]), 20)}.")
    return replace(found, places=places) if is_near else replace(found, places=degrees, crs=datum)


def _choose(placements: list[Placement]) -> Placement:
    """Degrees check the CRS of a grid's pair. Otherwise a plain name wins, and all plain ones must agree."""
    degrees = [each for each in placements if each.is_degrees]
    grids = [each for each in placements if not each.is_degrees]
    if not (degrees and grids):
        return _plainest(placements)
    check = _plainest(degrees)
    agreeing = [each for each in grids if each.crs and _share_together(each, check, DATUM_METRES) > 0.98]
    if agreeing:
        closest = [each for each in agreeing if _share_together(each, check, ROUNDING_METRES) > 0.5]
        return _completed(_plainest(closest or agreeing), check)
    grid = grids[0]
    if _are_alike(grid, check) or (grid.crs and _share_together(grid, check, DATUM_METRES) > 0.2):
        if grid.crs:
            check.doubts = [
                f"In {systems.parse(grid.crs).name}, '{grid.x}' and '{grid.y}' do not fall where '{check.x}' and "
                f"'{check.y}' do. The degrees are used, on its datum."
            ]
        return check
    return _plainest(sorted([grid, check], key=lambda each: each.rank))


def _plainest(placements: list[Placement]) -> Placement:
    first, *others = (each for each in placements if each.rank <= max(GEODETIC, placements[0].rank))
    for other in others:
        if (first.crs is None) != (other.crs is None) or _share_together(first, other, ROUNDING_METRES) < 0.98:
            raise InputError(
                f"'{first.x}' and '{first.y}' give other places than '{other.x}' and '{other.y}'. "
                "Set X_FIELD and Y_FIELD to the pair that is right."
            )
        first = _completed(first, other)
    return first


def _completed(chosen: Placement, other: Placement) -> Placement:
    """A row that has only the other pair is placed by that."""
    gaps = ~np.isfinite(chosen.places).all(axis=1)
    places = chosen.places.copy()
    places[gaps] = systems.transform(other.places[gaps], other.crs, chosen.crs)
    return replace(chosen, places=places)


def _share_together(first: Placement, second: Placement, metres: float) -> float:
    """Of the rows that both pairs place, the share that they place within this distance."""
    if first.crs:
        distances = pyproj.Geod(ellps="WGS84").inv(*first.sample(WGS84).T, *second.sample(WGS84).T)[2]
    else:
        distances = np.hypot(*(first.sample() - second.sample()).T)
    both = np.isfinite(first.sample() + second.sample()).all(axis=1)
    return float((distances[both] <= metres).mean()) if both.any() else 1.0


def _are_alike(first: Placement, second: Placement) -> bool:
    """Whether two pairs draw the same figure, as they do when only a CRS is wrong."""
    rows = np.column_stack([first.sample(), second.sample()])
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows -= rows.mean(axis=0)
    fitted = rows[:, 2:] @ np.linalg.lstsq(rows[:, 2:], rows[:, :2])[0]
    return bool(((fitted - rows[:, :2]) ** 2).sum() <= 0.01 * (rows[:, :2] ** 2).sum())
