"""Coordinate systems: sharing them among layers, and finding one in true metres."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Protocol

import numpy as np
import pyproj
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import LambertAzimuthalEqualAreaConversion

from ..engine import journal
from ..engine.errors import InputError

Bounds = tuple[float, float, float, float]  # west, south, east, north

# Grids stay in a projection whose scale is within this; Web Mercator leaves it 18 degrees from the equator.
MAX_SCALE_ERROR = 0.05
# Distances between samples are measured in one that is within this.
MAX_DISTANCE_ERROR = 0.005
MAX_UTM_SPAN_DEGREES = 14


class Located(Protocol):
    name: str
    crs: str | None

    @property
    def bounds(self) -> Bounds: ...


@lru_cache
def parse(crs: str) -> pyproj.CRS:
    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"'{crs}' is not a known coordinate system. Give a code such as EPSG:32647.") from error


def usable(crs: str | None) -> str | None:
    """None for a system that is not tied to the Earth, such as GeoPackage's 'Undefined Cartesian'."""
    if not crs:
        return None
    system = parse(crs)
    tied = system.is_projected or system.is_geographic
    return crs if tied and not system.name.startswith("Undefined") else None


def same(first: str | None, second: str | None) -> bool:
    if first is None or second is None:
        return True
    return first == second or parse(first).equals(parse(second), ignore_axis_order=True)


def overlap(first: Bounds, second: Bounds) -> bool:
    return first[0] <= second[2] and second[0] <= first[2] and first[1] <= second[3] and second[1] <= first[3]


def share(*layers: Located | None) -> None:
    """Give each layer without a CRS that of a layer which it overlaps."""
    present = [layer for layer in layers if layer is not None]
    placed = [layer for layer in present if layer.crs]
    # Who is warned of what, so that one warning serves all the layers of a kind.
    told: dict[str, list[str]] = {}
    for layer in present:
        if layer.crs:
            continue
        if not placed:
            west, south, east, north = layer.bounds
            if west >= -180 and east <= 360 and south >= -90 and north <= 90:
                told.setdefault("are taken as metres. If they are degrees, set the CRS", []).append(layer.name)
            continue
        donor = next((other for other in placed if overlap(layer.bounds, other.bounds)), None)
        if donor is None:
            raise InputError(
                f"'{layer.name}' has no CRS, and its coordinates do not overlap those of '{placed[0].name}'. "
                "Set its CRS in the layer's properties."
            )
        layer.crs = donor.crs
        told.setdefault(f"are taken to be in that of '{donor.name}'", []).append(layer.name)
    for outcome, names in told.items():
        listed = journal.listing(f"'{name}'" for name in names)
        journal.warn(f"{listed} {'have' if names[1:] else 'has'} no CRS, so the coordinates {outcome}.")


@contextmanager
def _offline() -> Iterator[None]:
    """Offline, a datum grid that PROJ tries to download turns coordinates into infinity.

    Each thread has a switch of its own, so this cannot be one of `isolation`'s settings.
    """
    if was_on := pyproj.network.is_network_enabled():
        pyproj.network.set_network_enabled(False)
    try:
        yield
    finally:
        if was_on:
            pyproj.network.set_network_enabled(True)


@lru_cache
def _transformer(source: str, target: str) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(parse(source), parse(target), always_xy=True)


def transform(points: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    """(n, 2) points from one system to another."""
    if same(source, target):
        return points
    with _offline():
        return np.column_stack(_transformer(source, target).transform(points[:, 0], points[:, 1]))


def transform_bounds(bounds: Bounds, source: str | None, target: str | None) -> Bounds:
    if same(source, target):
        return bounds
    with _offline():
        return _transformer(source, target).transform_bounds(*bounds)


def unwrapped(points: np.ndarray, crs: str | None) -> np.ndarray:
    """Longitudes from 0 to 360 if the points straddle the 180th meridian, so that they lie together."""
    if crs and parse(crs).is_geographic and points[:, 0].min() < -90 and points[:, 0].max() > 90:
        return np.column_stack([points[:, 0] % 360, points[:, 1]])
    return points


def centre(bounds: Bounds) -> np.ndarray:
    return np.array([[(bounds[0] + bounds[2]) / 2, (bounds[1] + bounds[3]) / 2]])


def longitude_latitude(crs: str, bounds: Bounds) -> tuple[float, float]:
    longitude, latitude = transform(centre(bounds), crs, "EPSG:4326")[0]
    if not (math.isfinite(longitude) and abs(latitude) <= 90):
        x, y = centre(bounds)[0]
        raise InputError(f"Coordinates near ({x:.7g}, {y:.7g}) cannot be in {parse(crs).name}. Set the right CRS.")
    return float(longitude), float(latitude)


def metres_per_unit(crs: str | None, bounds: Bounds, tolerance: float = MAX_SCALE_ERROR) -> float | None:
    """The stated length of a map unit, or None where that is far from its length on the ground."""
    if crs is None:
        return 1.0
    system = parse(crs)
    if not system.is_projected:
        return None
    with _offline():
        factors = pyproj.Proj(system).get_factors(*longitude_latitude(crs, bounds))
    if max(abs(factors.meridional_scale - 1), abs(factors.parallel_scale - 1)) > tolerance:
        return None
    return float(system.axis_info[0].unit_conversion_factor)


def for_grid(crs: str | None, bounds: Bounds) -> str | None:
    """The system for a new grid. A national projection is kept, though its metres are a little out."""
    return metric(crs, bounds, MAX_SCALE_ERROR)


def metric(crs: str | None, bounds: Bounds, tolerance: float = MAX_DISTANCE_ERROR) -> str | None:
    """A system in true metres for this ground: its own, else a UTM zone, else one centred on it."""
    if crs is None or metres_per_unit(crs, bounds, tolerance) == 1:
        return crs
    longitude, latitude = longitude_latitude(crs, bounds)
    west, _, east, _ = transform_bounds(bounds, crs, "EPSG:4326")
    if (east - west) % 360 <= MAX_UTM_SPAN_DEGREES and abs(latitude) < 80:
        zone = int((longitude + 180) % 360 // 6) + 1
        return f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}"
    projection = LambertAzimuthalEqualAreaConversion(round(latitude, 1), round(longitude, 1))
    return ProjectedCRS(projection, name="Lambert azimuthal equal area, centred on the survey").to_wkt()


def grid_north(crs: str | None, bounds: Bounds) -> float:
    """Degrees by which the map's north lies east of true north, at the centre."""
    if crs is None or not parse(crs).is_projected:
        return 0.0
    longitude, latitude = longitude_latitude(crs, bounds)
    meridian = np.array([[longitude, latitude - 1e-3], [longitude, min(latitude + 1e-3, 90)]])
    east, north = np.diff(transform(meridian, "EPSG:4326", crs), axis=0)[0]
    return -math.degrees(math.atan2(east, north))
