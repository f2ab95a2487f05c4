"""Lengths and areas on the ground, in a projection whose own metres may be several per cent out."""

from functools import lru_cache

import numpy as np
import pyproj

from . import crs as systems
from .crs import Bounds

# A UTM zone is within half of this, so its areas and lengths stay those that QGIS shows.
TRUE_SCALE = 0.002
STEP_METRES = 10
EARTH_RADIUS = 6_371_000


def geocentric(points: np.ndarray, crs: str) -> np.ndarray:
    """(n, 3) metres from the Earth's centre. A straight line is 0.1% short of the ground's length at 1,000 km."""
    datum = systems.parse(crs).geodetic_crs or systems.parse("EPSG:4326")
    shape = datum.get_geod() or pyproj.Geod(ellps="WGS84")
    longitude, latitude = systems.transform(points, crs, datum.to_wkt()).T * datum.axis_info[0].unit_conversion_factor
    with np.errstate(invalid="ignore"):
        radius = shape.a / np.sqrt(1 - shape.es * np.sin(latitude) ** 2)
        across, up = radius * np.cos(latitude), radius * (1 - shape.es) * np.sin(latitude)
        return np.column_stack([across * np.cos(longitude), across * np.sin(longitude), up])


def _nominal_unit(crs: str) -> float:
    system = systems.parse(crs)
    return float(system.axis_info[0].unit_conversion_factor) * (EARTH_RADIUS if system.is_geographic else 1)


def _stretches(points: np.ndarray, crs: str) -> np.ndarray:
    unit = _nominal_unit(crs)
    step, start = STEP_METRES / unit, geocentric(points, crs)
    slopes = np.stack([geocentric(points + shift, crs) - start for shift in step * np.eye(2)], axis=2) / step
    # Beyond the edge of a projection there is no ground to measure.
    slopes[~np.isfinite(slopes).all(axis=(1, 2))] = unit * np.eye(3, 2)
    _, scales, axes = np.linalg.svd(slopes, full_matrices=False)
    return axes.mT @ (scales[..., None] * axes)


@lru_cache
def true_unit(crs: str | None, bounds: Bounds) -> float | None:
    """The metres in a map unit, if that holds on the ground all over `bounds`."""
    if crs is None:
        return 1.0
    if not systems.parse(crs).is_projected:
        return None
    places = np.array([(x, y) for x in np.linspace(*bounds[::2], 3) for y in np.linspace(*bounds[1::2], 3)])
    unit = _nominal_unit(crs)
    return unit if np.abs(_stretches(places, crs) / unit - np.eye(2)).max() <= TRUE_SCALE else None


def stretches(points: np.ndarray, crs: str | None, bounds: Bounds) -> np.ndarray:
    """(n, 2, 2): what turns a short step on the map at each point into metres, keeping the map's north."""
    unit = true_unit(crs, bounds)
    return _stretches(points, crs) if crs and not unit else np.tile((unit or 1) * np.eye(2), (len(points), 1, 1))


def in_metres(points: np.ndarray, crs: str | None, bounds: Bounds) -> np.ndarray:
    """(n, 2 or 3) coordinates between which straight lines have their length on the ground."""
    unit = true_unit(crs, bounds)
    return geocentric(points, crs) if crs and not unit else points * (unit or 1)
