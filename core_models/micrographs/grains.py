"""Grains as polygons, with their size and shape."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from rasterio import features

from ..engine import journal
from ..geo.class_rasters import ClassRaster
from ..geo.grid import apply
from ..geo.tiling import Tile, tiles

TILE_SIDE = 2048
# Enough to turn a staircase of pixels into the line that it follows.
SMOOTHING = 1.0


@dataclass
class Grains:
    """Connected patches of one mineral. Measures are in pixels, and `shapes` in map coordinates if they are kept."""

    places: np.ndarray
    measures: dict[str, np.ndarray]
    shapes: np.ndarray

    @classmethod
    def trace(cls, classes: ClassRaster, least_area: float, keep_shapes: bool) -> Grains:
        places, measures, shapes = [], [], []
        for place, outlines in _outlines(classes):
            outlines = outlines[shapely.area(outlines) >= least_area]
            places.append(np.full(len(outlines), place))
            measures.append(_measure(outlines, classes.shape))
            shapes.append(
                shapely.transform(
                    outlines[: len(outlines) * keep_shapes], lambda points: apply(classes.grid.transform, points)
                )
            )
        empty = _measure(np.array([], object), classes.shape)
        columns = {name: np.concatenate([part[name] for part in [empty, *measures]]) for name in empty}
        return cls(
            np.concatenate([np.array([], int), *places]), columns, np.concatenate([np.array([], object), *shapes])
        )


def _outlines(classes: ClassRaster) -> Iterator[tuple[int, np.ndarray]]:
    """Batches of whole grains of one mineral. Pieces that a tile's edge cut are joined at the end."""
    cut: dict[int, list[np.ndarray]] = {}
    for tile in journal.counted(tiles(classes.shape, TILE_SIDE)):
        places = classes.places(tile)
        minerals = np.array([*(not entry.is_background for entry in classes.legend.entries), False])
        found: dict[int, list[shapely.Polygon]] = {}
        for outline, place in features.shapes(
            places, minerals[places], transform=Affine.translation(tile.column, tile.row)
        ):
            shell, *holes = outline["coordinates"]
            found.setdefault(int(place), []).append(
                shapely.Polygon(np.array(shell), [np.array(hole) for hole in holes])
            )
        for place, pieces in found.items():
            outlines = np.array(pieces, object)
            at_edge = _reach_edge(outlines, tile) & (tile.shape != classes.shape)
            cut.setdefault(place, []).append(outlines[at_edge])
            yield place, outlines[~at_edge]
    while cut:
        place, batches = cut.popitem()
        yield place, shapely.get_parts(shapely.disjoint_subset_union_all(np.concatenate(batches)))


def _reach_edge(outlines: np.ndarray, tile: Tile) -> np.ndarray:
    edges = (tile.column, tile.row, tile.column + tile.width, tile.row + tile.height)
    return (shapely.bounds(outlines) == edges).any(axis=1)


def _measure(outlines: np.ndarray, shape: tuple[int, int]) -> dict[str, np.ndarray]:
    area, rims = (
        shapely.area(outlines),
        shapely.simplify(
            shapely.polygons(shapely.get_exterior_ring(outlines)) if len(outlines) else outlines, SMOOTHING
        ),
    )
    hulls = shapely.convex_hull(rims)
    length, width, angle = (
        np.array([_calipers(shapely.get_coordinates(hull)) for hull in shapely.convex_hull(outlines)]).reshape(-1, 3).T
    )
    return {
        "area": area,
        "diameter": 2 * np.sqrt(area / np.pi),
        "perimeter": shapely.length(rims),
        "length": length,
        "width": width,
        "aspect": length / width,
        "circularity": 4 * np.pi * shapely.area(rims) / shapely.length(rims) ** 2,
        "solidity": shapely.area(rims) / shapely.area(hulls),
        "orientation": angle,
        "at_edge": _reach_edge(outlines, Tile(0, 0, *shape)),
    }


def _calipers(hull: np.ndarray) -> tuple[float, float, float]:
    """The greatest and least Feret diameters, and the direction across which it is narrowest."""
    sides = np.diff(hull, axis=0)
    sides /= np.hypot(*sides.T)[:, None]
    widths = np.ptp(hull @ (sides[:, ::-1] * (1, -1)).T, axis=0)
    across, down = sides[widths.argmin()]
    return np.linalg.norm(hull[:, None] - hull, axis=2).max(), widths.min(), np.degrees(np.arctan2(-down, across)) % 180
