"""Fringes as vector layers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import shapely
from affine import Affine

from ..engine.errors import InputError
from ..geo import vectors
from ..geo.grid import Grid, apply
from ..geo.overlap import require_areas
from ..specs.layer import Source
from .lines import Line
from .tracing import centre_lines, smoothed

PIXELS = Affine.identity()
# Outlines are drawn this much finer than the image to find their centre lines.
FINER = 2


def in_pixels(features: vectors.Features, grid: Grid) -> np.ndarray:
    """Single shapes, with x as the column and y as the row, counted from the image's corner."""
    return shapely.transform(shapely.get_parts(features.over(grid)), lambda points: apply(~grid.transform, points))


def lines_of(shapes: np.ndarray) -> list[Line]:
    """A line as it is, and the longest centre line of a polygon."""
    lines = []
    for shape in shapes[shapely.length(shapes) > 0]:
        if shapely.get_dimensions(shape) == 1:
            lines.append(shapely.get_coordinates(shape)[:, ::-1] - 0.5)
            continue
        left, top, right, bottom = np.floor(shapely.bounds(shape)) + np.array([-1, -1, 2, 2])
        patch = Grid(
            Affine(1 / FINER, 0, left, 0, 1 / FINER, top), (int(bottom - top) * FINER, int(right - left) * FINER), None
        )
        if found := centre_lines(vectors.burn(np.array([shape]), np.ones(1, np.uint8), patch) > 0):
            lines.append((smoothed(max(found, key=len), FINER) + 0.5) / FINER + (top - 0.5, left - 0.5))
    return lines


def read_lines(source: Source, grid: Grid) -> list[Line]:
    features = vectors.Features(source)
    shapes = in_pixels(features, grid)
    if features.dimension == 0:
        raise InputError(f"'{features.name}' must hold lines or polygons, not points.")
    shapes = shapes[shapely.intersects(shapes, shapely.box(0, 0, *grid.shape[::-1]))]
    if not len(shapes):
        raise InputError(f"Nothing in '{features.name}' lies on the image. Digitise over it where QGIS shows it.")
    return lines_of(shapes)


def region_mask(region: Source | None, grid: Grid) -> np.ndarray:
    if region is None:
        return np.ones(grid.shape, bool)
    features = require_areas(vectors.Features(region), "REGION")
    shapes = in_pixels(features, grid)
    inside = vectors.burn(shapes, np.ones(len(shapes), np.uint8), Grid(PIXELS, grid.shape, None)) > 0
    if not inside.any():
        raise InputError(
            f"'{features.name}' does not cover any of the image. Draw it over the image where QGIS shows it."
        )
    return inside


def shapes_of(lines: Sequence[Line], grid: Grid) -> np.ndarray:
    """In the image's map coordinates."""
    points = apply(grid.transform, np.vstack([np.empty((0, 2)), *lines])[:, ::-1] + 0.5)
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    return shapely.linestrings(points, indices=owners) if len(lines) else np.array([], object)


def save_lines(path: str | Path, lines: Sequence[Line], columns: Mapping[str, np.ndarray], grid: Grid) -> None:
    vectors.save(path, shapes_of(lines, grid), "LineString", columns, grid.crs)
