"""Where a raster's cells lie on the ground."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pyproj
from affine import Affine

from ..engine.errors import InputError
from ..engine.quantities import round_size
from ..specs import defaults
from . import crs as systems
from . import ground
from .crs import Bounds
from .tiling import Tile

# Grids closer than this share of a cell are the same lattice.
LATTICE_TOLERANCE = 1e-3
SQUARE_TOLERANCE = 0.02
# The scale of a projection is worked out this many times along each side of a grid.
SCALE_NODES = 33


def apply(transform: Affine, points: np.ndarray) -> np.ndarray:
    """The transform on (n, 2) points."""
    x, y = points.T
    return np.column_stack(
        [transform.a * x + transform.b * y + transform.c, transform.d * x + transform.e * y + transform.f]
    )


@dataclass(frozen=True)
class Grid:
    transform: Affine
    shape: tuple[int, int]
    crs: str | None

    @classmethod
    def covering(cls, bounds: Bounds, cell: float, crs: str | None) -> Grid:
        """North-up square cells from the north-west corner of `bounds`."""
        if not cell > 0:
            raise InputError(f"The cell size must be above zero, not {cell:g}.")
        west, south, east, north = bounds
        rows, columns = (north - south) / cell, (east - west) / cell
        if max(rows, 1) * max(columns, 1) > defaults.MAX_CELLS:
            workable = round_size(math.sqrt((north - south) * (east - west) / 25e6), upwards=True)
            raise InputError(
                f"A cell size of {cell:g} would make {rows * columns:.2g} cells; the limit is "
                f"{defaults.MAX_CELLS:.0g}. A cell size of {workable:g} m would work."
            )
        shape = max(math.ceil(rows - LATTICE_TOLERANCE), 1), max(math.ceil(columns - LATTICE_TOLERANCE), 1)
        return cls(Affine(cell, 0, west, 0, -cell, north), shape, crs)

    @classmethod
    def around(cls, bounds: Bounds, cell: float, crs: str | None) -> Grid:
        """Cells on multiples of the cell size that hold all of `bounds`."""
        cls.covering(bounds, cell, crs)
        west, south = (math.floor(edge / cell) * cell for edge in bounds[:2])
        east, north = ((math.floor(edge / cell) + 1) * cell for edge in bounds[2:])
        return cls.covering((west, south, east, north), cell, crs)

    @property
    def whole(self) -> Tile:
        return Tile(0, 0, *self.shape)

    @property
    def bounds(self) -> Bounds:
        height, width = self.shape
        x, y = apply(self.transform, np.array([[0, 0], [width, 0], [0, height], [width, height]])).T
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def steps(self) -> np.ndarray:
        """Ground metres east and north (the rows) for a step of one column and one row (the columns), at the centre."""
        if systems.metres_per_unit(self.crs, self.bounds):
            return ground.stretches(systems.centre(self.bounds), self.crs, self.bounds)[0] @ self._matrix
        return self._stated_steps()

    @property
    def _matrix(self) -> np.ndarray:
        return np.array([[self.transform.a, self.transform.b], [self.transform.d, self.transform.e]])

    def _stated_steps(self) -> np.ndarray:
        """As `steps`, but in the projection's own metres if it has any."""
        matrix = self._matrix
        if unit := systems.metres_per_unit(self.crs, self.bounds):
            return matrix * unit
        ends = systems.centre(self.bounds) + np.vstack([(0, 0), matrix.T])
        longitude, latitude = systems.transform(ends, self.crs, "EPSG:4326").T
        azimuth, _, length = pyproj.Geod(ellps="WGS84").inv(
            longitude[[0, 0]], latitude[[0, 0]], longitude[1:], latitude[1:]
        )
        return length * np.array([np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))])

    @property
    def cell_size(self) -> float:
        """The side of a square with a cell's area, in the projection's metres, as CELL_SIZE gives it."""
        return math.sqrt(abs(np.linalg.det(self._stated_steps())))

    @property
    def ground_cell(self) -> float:
        """That side on the ground, at the centre."""
        return math.sqrt(abs(np.linalg.det(self.steps())))

    def areas(self, cells: np.ndarray) -> np.ndarray:
        """Square km of ground in each of (n, 2) cells."""
        if ground.true_unit(self.crs, self.bounds):
            return np.full(len(cells), (self.cell_size / 1000) ** 2)
        # Imported on demand, since few grids need it.
        from scipy.ndimage import map_coordinates

        spacing = np.maximum(np.array(self.shape) - 1, 1) / (SCALE_NODES - 1)
        nodes = np.indices((SCALE_NODES, SCALE_NODES)).reshape(2, -1).T * spacing
        known = np.abs(np.linalg.det(ground.stretches(self.centres(nodes), self.crs, self.bounds) @ self._matrix))
        return map_coordinates(known.reshape(SCALE_NODES, -1) / 1e6, (cells / spacing).T, order=1, mode="nearest")

    def with_cell(self, cell: float | None) -> Grid:
        """The same ground in north-up square cells of this many metres."""
        if cell is None:
            return self
        unit = systems.metres_per_unit(self.crs, self.bounds)
        crs = self.crs if unit else systems.for_grid(self.crs, self.bounds)
        return Grid.covering(systems.transform_bounds(self.bounds, self.crs, crs), cell / (unit or 1), crs)

    def regular(self) -> Grid:
        """This grid if it is north-up, square and true to scale, else the nearest one that is."""
        sides = np.hypot(*self._stated_steps())
        a, b, _, d, e, _ = self.transform[:6]
        upright = a > 0 > e and b == d == 0
        square = sides.max() / sides.min() < 1 + SQUARE_TOLERANCE
        if upright and square and systems.metres_per_unit(self.crs, self.bounds):
            return self
        return self.with_cell(float(f"{sides.min():.9g}"))

    def part(self, tile: Tile) -> Grid:
        return replace(self, transform=self.transform @ Affine.translation(tile.column, tile.row), shape=tile.shape)

    def tile_over(self, bounds: Bounds, crs: str | None) -> Tile:
        """The cells that cover `bounds`, whether or not they are on the grid."""
        west, south, east, north = systems.transform_bounds(bounds, crs, self.crs)
        if not np.isfinite([west, south, east, north]).all():
            return Tile(0, 0, 0, 0)
        cells = self.cells(np.array([[west, south], [west, north], [east, south], [east, north]]))
        return Tile(*cells.min(axis=0).tolist(), *(np.ptp(cells, axis=0) + 1).tolist())

    def offset_in(self, other: Grid) -> tuple[int, int] | None:
        """The row and column of this grid's corner in `other`, if the two share a lattice."""
        if not systems.same(self.crs, other.crs):
            return None
        corners = np.array([[0, 0], [self.shape[1], 0], [0, self.shape[0]]])
        shifts = apply(~other.transform @ self.transform, corners) - corners
        column, row = np.round(shifts[0])
        return (int(row), int(column)) if np.abs(shifts - (column, row)).max() < LATTICE_TOLERANCE else None

    def centres(self, cells: np.ndarray | None = None) -> np.ndarray:
        """(n, 2) map coordinates of the (row, column) pairs, or of every cell, row by row."""
        cells = np.indices(self.shape).reshape(2, -1).T if cells is None else cells
        return apply(self.transform, cells[:, ::-1] + 0.5)

    def positions(self, points: np.ndarray) -> np.ndarray:
        """The fractional (row, column) of each point; far off the grid for a point without coordinates."""
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(apply(~self.transform, points)[:, ::-1], nan=-1e9).clip(-1e9, 1e9)

    def cells(self, points: np.ndarray) -> np.ndarray:
        return np.floor(self.positions(points)).astype(np.int64)
