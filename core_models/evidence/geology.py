"""Vector geology as bands of a stack."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..engine import journal
from ..engine.errors import InputError
from ..geo import ground
from ..geo.band import MAX_CATEGORIES, Band
from ..geo.grid import Grid
from ..geo.tiling import Tile, tiles
from ..geo.vectors import Features, burn
from ..specs import defaults
from .structures import Structures, disc, mean_within

NO_FIELD = "none"
MAX_DENSITY_RADIUS_CELLS = 1000


class PolygonBands:
    """Polygons as categories from a field, with nodata around them; or, without a field, as inside and outside."""

    def __init__(self, features: Features, grid: Grid, fields: Sequence[str]) -> None:
        self.name, self.grid, self.shape = features.name, grid, grid.shape
        self.shapes = features.projected(grid.crs)
        ones = np.ones(len(self.shapes), np.uint8)
        if not any(burn(self.shapes, ones, grid.part(tile)).any() for tile in tiles(grid.shape)):
            raise InputError(
                f"The polygons of '{features.name}' cover the centre of no cell of {grid.cell_size:.4g} m. "
                "Give them as STRUCTURES, or use a smaller CELL_SIZE."
            )
        field = _category_field(features, fields)
        if field is None:
            self.codes, self.outside = np.full(len(self.shapes), 2, np.int32), 1.0
            self.bands = [Band(features.name, "category", ("outside", "inside"))]
            return
        labels, codes = np.unique(features.texts(field), return_inverse=True)
        if len(labels) > MAX_CATEGORIES:
            raise InputError(f"'{field}' has {len(labels):,} different values; the limit is {MAX_CATEGORIES:,}.")
        self.codes, self.outside = codes.astype(np.int32) + 1, np.nan
        self.bands = [Band(field, "category", tuple(label or "(blank)" for label in labels.tolist()))]

    def read(self, tile: Tile) -> np.ndarray:
        codes = burn(self.shapes, self.codes, self.grid.part(tile))
        return np.where(codes > 0, codes, self.outside).astype(np.float32)[None]


def _category_field(features: Features, fields: Sequence[str]) -> str | None:
    own = {name.casefold() for name in features.columns}
    for field in fields:
        if field.casefold() in own:
            return features.field(field)
    if NO_FIELD in fields:
        return None
    if fields:
        return features.field(fields[0])
    varied = [name for name in features.columns if name.lower() != "fid" and len(set(features.texts(name))) > 1]
    candidates = [name for name in varied if features.columns[name].dtype == object] or varied
    if len(candidates) > 1:
        raise InputError(
            f"Set CATEGORY_FIELD to the field of '{features.name}' that names its units "
            f"({journal.listing(candidates, 30)}), or to '{NO_FIELD}' for inside and outside."
        )
    return candidates[0] if candidates else None


class StructureBands:
    """Distance in metres to the nearest shape, and km of line (or number of points) per square km."""

    def __init__(self, features: Features, grid: Grid, radius: float | None) -> None:
        self.name, self.grid, self.shape = features.name, grid, grid.shape
        self.bands = [Band(f"{features.name}_distance"), Band(f"{features.name}_density")]
        cell = grid.ground_cell
        radius = radius or defaults.DENSITY_RADIUS_CELLS * cell
        if radius > MAX_DENSITY_RADIUS_CELLS * cell:
            raise InputError(f"DENSITY_RADIUS can be at most {MAX_DENSITY_RADIUS_CELLS * cell:g} m on this grid.")
        self.window = disc(grid.steps(), radius)
        starts, ends = _segments(features.projected(grid.crs), abs(grid.transform.determinant) ** 0.5 / 2)
        self.structures = Structures(self._in_metres(starts), self._in_metres(ends))
        self.cells = grid.cells((starts + ends) / 2)

    def _in_metres(self, points: np.ndarray) -> np.ndarray:
        return ground.in_metres(points, self.grid.crs, self.grid.bounds)

    def read(self, tile: Tile) -> np.ndarray:
        outer = tile.grown(len(self.window) // 2)
        near, amounts = outer.holds(self.cells), np.zeros(outer.shape)
        per_km2 = self.structures.amounts[near] / self.grid.areas(self.cells[near])
        np.add.at(amounts, tuple((self.cells[near] - outer[:2]).T), per_km2)
        distance = self.structures.distance(self._in_metres(self.grid.part(tile).centres())).reshape(tile.shape)
        return np.array([distance, mean_within(amounts, self.window)], np.float32)


def _segments(shapes: np.ndarray, longest: float) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of short pieces of lines and outlines; or, if there are none, the points."""
    parts = shapely.get_parts(shapely.get_parts(shapes))
    dimensions = shapely.get_dimensions(parts)
    if dimensions.max() == 0:
        return shapely.get_coordinates(parts), shapely.get_coordinates(parts)
    # Neighbouring polygons share their contact, which must count once.
    contacts = shapely.get_parts(shapely.union_all(shapely.boundary(parts[dimensions == 2])))
    lines = shapely.segmentize(np.r_[parts[dimensions == 1], contacts], longest)
    points, owners = shapely.get_coordinates(lines, return_index=True)
    joined = owners[1:] == owners[:-1]
    return points[:-1][joined], points[1:][joined]
