"""The one check that a second layer can be used with the first: that it lies there, and has the right shapes."""

from typing import TYPE_CHECKING, Protocol, cast

import numpy as np
import pyproj

from ..engine import journal
from ..engine.errors import InputError
from . import crs as systems
from . import ground
from .crs import Bounds, Located

if TYPE_CHECKING:
    from .vectors import Features


class Placed(Protocol):
    """A layer or a grid."""

    @property
    def crs(self) -> str | None: ...

    @property
    def bounds(self) -> Bounds: ...


def require_overlap(main: Placed, *layers: Located | None, reach: float = 0, may_surround: bool = False) -> None:
    """Refuse a layer that has nothing within `reach` metres of `main`. Share their CRS first.

    Shapes that act from a distance `may_surround` it, with none of them on it.
    """
    bounds = main.bounds
    if reach:
        stretch = ground.stretches(systems.centre(bounds), main.crs, bounds)[0]
        x, y = (reach / np.diag(stretch)).tolist()
        bounds = bounds[0] - x, bounds[1] - y, bounds[2] + x, bounds[3] + y
    for layer in layers:
        if layer is None:
            continue
        if hasattr(layer, "shapes") and not may_surround:
            meets = _shapes_meet(cast("Features", layer), bounds, main.crs)
        else:
            # A wide extent cannot be drawn in a narrow projection, so each is tried in the other's.
            meets = _extents_meet(layer.bounds, layer.crs, bounds, main.crs) or _extents_meet(
                bounds, main.crs, layer.bounds, layer.crs
            )
        if not meets:
            other = f"'{main.name}'" if hasattr(main, "name") else "the grid"
            raise InputError(
                f"'{layer.name}' does not overlap {other}. It spans {_extent(layer)}, and {other} spans "
                f"{_extent(main)}. Check its CRS, filter and selection, or leave it out."
            )


def _shapes_meet(features: Features, bounds: Bounds, crs: str | None) -> bool:
    # Imported on demand, so that a stack of rasters does not wait for it.
    import shapely

    return bool(shapely.intersects(shapely.box(*bounds), features.projected(crs)).any())


def _extents_meet(bounds: Bounds, crs: str | None, other: Bounds, other_crs: str | None) -> bool:
    try:
        west, south, east, north = systems.transform_bounds(bounds, crs, other_crs)
    except pyproj.exceptions.ProjError:
        return False
    if not (other_crs and systems.parse(other_crs).is_geographic):
        return systems.overlap((west, south, east, north), other)
    east += 360 * (east < west)
    return any(systems.overlap((west + turn, south, east + turn, north), other) for turn in (0, -360, 360))


def _extent(layer: Placed) -> str:
    west, south, east, north = (
        np.format_float_positional(edge, 7, fractional=False, trim="-") for edge in layer.bounds
    )
    return f"x {west} to {east} and y {south} to {north}" + (
        f" in {systems.parse(layer.crs).name}" if layer.crs else ""
    )


def fill_outlines(features: Features) -> Features:
    """Turn each feature of closed lines into the ground that they enclose. Its inner rings are holes."""
    import shapely

    lines = np.flatnonzero(shapely.get_dimensions(features.shapes) == 1)
    areas, cuts, loose, _ = shapely.polygonize_full(noded := shapely.node(features.shapes[lines])[:, None])
    closed = ~shapely.is_empty(areas) & shapely.is_empty(cuts) & shapely.is_empty(loose)
    features.shapes[lines[closed]] = shapely.build_area(noded[closed, 0])
    if closed.any():
        journal.info(f"{closed.sum():,} closed line(s) of '{features.name}' are taken as outlines of ground.")
    return features


def require_areas(features: Features, parameter: str) -> Features:
    """The layer as polygons. Lines must close, alone or together; points and open lines enclose nothing."""
    import shapely

    shapes = fill_outlines(features).shapes
    dimensions = np.where(shapely.is_empty(shapes), -1, shapely.get_dimensions(shapes))
    lines = np.flatnonzero(dimensions == 1)
    idle = np.flatnonzero(dimensions == 0)
    if len(lines):
        # A boundary from a drawing often comes as a line for each side.
        area = shapely.union_all(shapely.get_parts(shapely.polygonize([shapely.union_all(shapes[lines])])))
        outside = shapely.length(shapely.difference(shapes[lines], area)) > shapely.length(shapes[lines]) / 2
        idle = np.r_[idle, lines[outside]]
        shapes[lines] = [area, *[None] * (len(lines) - 1)]
    if len(idle):
        raise InputError(
            f"{parameter} needs polygons or closed lines, but '{features.name}' has {len(idle):,} point(s) or open "
            f"line(s), such as {features.label(int(idle[0]))}. Close the lines, or buffer them to give them a width."
        )
    if len(lines):
        journal.info(f"{len(lines):,} lines of '{features.name}' close together, and are taken as outlines of ground.")
    return features
