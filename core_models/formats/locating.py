"""Which columns of a table place its rows, and in what system. The names propose, and the values confirm."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import permutations

import numpy as np
import pyproj

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geochemistry.axes import ACTUAL, EXACT, GEODETIC, MIXED, OTHER, PLANNED, UNSTATED, Pair, axis_of, could_be_places
from ..geochemistry.names import Kind
from .coordinates import joined_angle, numbers_of, signed_degrees, split_angles, wkt_points
from .headers import Table, coordinate_pairs
from .row_systems import RowSystems, datum_of, row_systems, utm_zone

WGS84 = "EPSG:4326"
# Surveys often run some way past the edge of a zone, and a country may use one zone throughout.
EDGE_KM, NEAR_KM, FARTHEST_KM = 50, 300, 1500
# Two pairs are one place when they differ by no more than two datums do.
DATUM_METRES, ROUNDING_METRES = 500, 15
SMALLEST_GRID_METRES = 10_000
SAMPLE_ROWS = 2000

# A column's numbers, from its position.
type Coordinates = Callable[[int], np.ndarray]


@dataclass
class Placement:
    """Rows' places in `crs`, NaN where they have none. `doubts` says what was corrected to get them."""

    x: str
    y: str
    pair: Pair
    places: np.ndarray
    crs: str | None
    doubts: list[str] = field(default_factory=list)

    @property
    def columns(self) -> tuple[int, int]:
        return self.pair.east, self.pair.north

    @property
    def is_degrees(self) -> bool:
        return bool(self.crs and systems.parse(self.crs).is_geographic)

    def sample(self, crs: str | None = None) -> np.ndarray:
        return systems.transform(self.places[:: 1 + len(self.places) // SAMPLE_ROWS], self.crs, crs or self.crs)


def locate(table: Table, x: str, y: str, crs: str | None, decimal: str) -> Placement:
    """`crs` is the user's, and comes before the file's own."""
    crs = systems.usable(crs or table.crs)
    split = split_angles(table.columns, decimal)
    # Minutes and seconds are no coordinates by themselves.
    names = ["" if any(place in own for own in split.values()) else name for place, name in enumerate(table.names)]

    @cache
    def numbers(place: int) -> np.ndarray:
        if place in split:
            return joined_angle(table.columns[place], [table.columns[part] for part in split[place]], decimal)
        return numbers_of(table.columns[place], decimal)

    pairs = coordinate_pairs(names, x, y)
    filled = [pair for pair in pairs if np.isfinite(numbers(pair.east) + numbers(pair.north)).any()]
    likely = [pair for pair in filled if could_be_places(numbers(pair.east), numbers(pair.north))]
    if x and y and len(filled) == 1:
        likely = filled
    if likely:
        chosen = _truest(_placements(table, likely, numbers, crs))
    elif not (x or y) and (unnamed := _by_wkt(table, crs) or _by_values(table, numbers, crs)):
        chosen = unnamed
    else:
        raise _no_places(table, pairs, filled)
    for doubt in chosen.doubts:
        journal.warn(doubt)
    return chosen


def _no_places(table: Table, pairs: list[Pair], filled: list[Pair]) -> InputError:
    if not pairs:
        return InputError(
            f"Set X_FIELD and Y_FIELD to the coordinates of '{table.name}', or give SITES if it is a laboratory's "
            f"certificate. Its columns are: {journal.listing(table.names, 40)}."
        )
    pair = (filled or pairs)[0]
    both = f"'{table.names[pair.east]}' and '{table.names[pair.north]}'"
    if filled:
        return InputError(f"The values of {both} are too unlike for coordinates. Set X_FIELD and Y_FIELD.")
    return InputError(f"No row has numbers in both {both}. Coordinates must be numbers, or degrees and minutes.")


def _placements(table: Table, pairs: list[Pair], numbers: Coordinates, crs: str | None) -> list[Placement]:
    """By the pairs that are plain enough to count."""
    plainest = min((pair.rank for pair in pairs if pair.standing == UNSTATED), default=MIXED)
    placements, refusals = [], []
    for pair in pairs:
        if pair.rank <= max(GEODETIC, plainest) or pair.names_degrees or pair.standing != UNSTATED:
            try:
                placements.append(_placed(table, pair, np.column_stack([numbers(pair.east), numbers(pair.north)]), crs))
            except InputError as error:
                refusals.append(error)
    if not placements:
        raise refusals[0]
    return placements


def _by_wkt(table: Table, crs: str | None) -> Placement | None:
    found = {place: points for place, column in enumerate(table.columns) if (points := wkt_points(column))}
    placements = [_placed(table, Pair(at, at, EXACT), places, crs or own) for at, (places, own) in found.items()]
    return _choose(placements) if placements else None


def _by_values(table: Table, numbers: Coordinates, crs: str | None) -> Placement | None:
    """With no names to go by, the only two columns that fall in the area of a projected CRS."""
    if not (crs and systems.parse(crs).is_projected and _area_of_use(crs)):
        return None
    middles = {}
    for place, column in enumerate(table.columns):
        if column.heading.kind == Kind.UNKNOWN or axis_of(column.name):
            known = numbers(place)[np.isfinite(numbers(place))]
            is_numbering = len(known) > 2 and (np.abs(np.diff(known)) == 1).all()
            if len(known) and not is_numbering and abs(np.median(known)) > max(SMALLEST_GRID_METRES, 2 * known.std()):
                middles[place] = np.median(known)
    fitting = [
        (east, north)
        for east, north in permutations(middles, 2)
        if _km_outside(np.array([middles[east], middles[north]]), crs, crs) < EDGE_KM
    ]
    if len(fitting) != 1:
        return None
    found = _placed(table, Pair(*fitting[0], OTHER), np.column_stack(list(map(numbers, fitting[0]))), crs)
    found.doubts.append(
        f"'{found.x}' and '{found.y}' are taken for the coordinates, since only they fit {systems.parse(crs).name}."
    )
    return found


def _placed(table: Table, pair: Pair, places: np.ndarray, crs: str | None) -> Placement:
    east, north = table.columns[pair.east], table.columns[pair.north]
    if pair.names_degrees:
        places = signed_degrees(table.columns, pair, places)
    found = Placement(east.name, north.name, pair, places, crs)
    names_degrees = pair.names_degrees or east.unit.lower().startswith("deg")
    stated = row_systems(table.columns, found.columns, places, crs)
    if stated and (len(stated.choices) > 1 or (stated.rows[np.isfinite(places).all(axis=1)] < 0).any()):
        return _in_own_systems(found, stated, names_degrees)
    if stated and not crs:
        found.crs = stated.usual
        journal.info(f"The CRS of '{found.x}' and '{found.y}' is that in {stated.source}.")
    found = _fitted(found, names_degrees)
    if stated and crs:
        _check_against(found, stated)
    return found


def _fitted(found: Placement, names_degrees: bool) -> Placement:
    """With degrees recognised, and the axes in the order that fits the CRS."""
    crs, places = found.crs, found.places
    known = places[np.isfinite(places).all(axis=1) & places.any(axis=1)]
    middle = np.median(known, axis=0) if len(known) else np.zeros(2)
    could_be_degrees = np.abs(middle).max() <= 360 and np.abs(middle).min() <= 90
    names_degrees = could_be_degrees and names_degrees
    both = f"'{found.x}' and '{found.y}'"
    if crs is None:
        if not names_degrees:
            return replace(found, doubts=["No CRS was given, so the points have none."])
        crs, found.doubts = WGS84, [f"No CRS was given, so {both} are taken as degrees on WGS 84."]
    system = systems.parse(crs)
    if system.is_projected and could_be_degrees:
        datum = datum_of(crs)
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
    return found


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


def _check_against(found: Placement, stated: RowSystems) -> None:
    """The user's CRS is kept, unless the one that the table states puts the rows somewhere else altogether."""
    theirs = replace(found, crs=stated.usual)
    if _share_together(found, theirs, ROUNDING_METRES) > 0.5:
        return
    zone, given = utm_zone(theirs.crs), utm_zone(found.crs)
    name = systems.parse(stated.usual).name
    if zone and given and zone[0] != given[0]:
        raise InputError(f"{stated.source} says zone {zone[0]}, but the CRS is of zone {given[0]}. Correct CRS.")
    if _share_together(found, theirs, DATUM_METRES) < 0.5:
        raise InputError(f"{stated.source} says {name}, which the CRS is not. Correct CRS, or give none.")
    found.doubts.append(f"{stated.source} says {name}, but the rows are read on the datum of the CRS that was given.")


def _in_own_systems(found: Placement, stated: RowSystems, names_degrees: bool) -> Placement:
    """In the user's CRS, else the commonest. Rows that span more than three UTM zones are given in degrees."""
    target = found.crs or stated.usual
    zones = [zone[0] for crs in (target, *stated.choices) if (zone := utm_zone(crs))]
    is_all_degrees = all(systems.parse(crs).is_geographic for crs in stated.choices)
    if is_all_degrees or max((abs(zone - zones[0]) for zone in zones), default=0) > 1:
        target = datum_of(target)
    places = np.full_like(found.places, np.nan)
    for number, crs in enumerate(stated.choices):
        rows = stated.rows == number
        own = _fitted(replace(found, places=found.places[rows], crs=crs, doubts=[]), names_degrees)
        places[rows] = systems.transform(own.places, own.crs, target)
        found.doubts += own.doubts
    if unknown := int((np.isfinite(found.places).all(axis=1) & (stated.rows < 0)).sum()):
        found.doubts.append(f"{unknown:,} row(s) have no known system in {stated.source}, so they cannot be placed.")
    names = journal.listing((systems.parse(crs).name for crs in stated.choices), 20)
    journal.info(f"Each row is read in its own system, by {stated.source}: {names}.")
    return replace(found, places=places, crs=target)


def _truest(placements: list[Placement]) -> Placement:
    """Where a sample was taken comes before where it was planned. The others place only the rows that it does not."""
    groups = [[own for own in placements if own.pair.standing == each] for each in (ACTUAL, UNSTATED, PLANNED)]
    if groups[1] and groups[0]:
        # Beside plain coordinates, a pair that is far from them is something else, such as a local grid.
        plain = _choose(groups[1])
        groups[0] = [own for own in groups[0] if _is_near(own, plain)]
    groups = [group for group in groups if group]
    chosen = _choose(groups[0])
    for other in (other for group in groups[1:] for other in group if _is_near(other, chosen)):
        completed = _completed(chosen, other)
        if count := int(np.isfinite(completed.places[:, 0]).sum() - np.isfinite(chosen.places[:, 0]).sum()):
            completed.doubts.append(f"{count:,} row(s) have only '{other.x}' and '{other.y}', and are placed by them.")
        chosen = completed
    return chosen


def _is_near(first: Placement, second: Placement) -> bool:
    return (first.crs is None) == (second.crs is None) and _share_together(first, second, DATUM_METRES) > 0.5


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
    return _plainest(sorted([grid, check], key=lambda each: each.pair.rank))


def _plainest(placements: list[Placement]) -> Placement:
    first, *others = (each for each in placements if each.pair.rank <= max(GEODETIC, placements[0].pair.rank))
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
