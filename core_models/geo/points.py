"""Survey points, and the grid to put them on."""

import math
from collections.abc import Callable

import numpy as np
import shapely

from ..engine import journal
from ..engine.errors import InputError
from ..engine.quantities import round_size
from ..kriging.coverage import find_strays
from ..specs.layer import Extent, Source
from . import crs as systems
from .grid import Grid
from .overlap import require_overlap
from .rasters import Raster
from .vectors import Features

DEFAULT_MAX_CELLS = 4e6


class Points:
    """A layer's points, without misplaced ones. `rows` gives the feature that each belongs to."""

    def __init__(self, source: Source, *wanted: str) -> None:
        self.features = features = Features(source, set(filter(None, wanted)))
        self.name, self.crs = features.name, features.crs
        if features.dimension:
            raise InputError(f"'{self.name}' must be a point layer.")
        places, rows = shapely.get_coordinates(features.shapes, return_index=True)
        finite = np.isfinite(places).all(axis=1)
        self._places, self._rows = systems.unwrapped(places[finite], self.crs), rows[finite]
        if unplaced := len(features.shapes) - np.count_nonzero(np.bincount(self._rows)):
            journal.warn(f"{unplaced:,} feature(s) of '{self.name}' have no location, and are left out.")
        self._kept = ~find_strays(self._places)
        if len(self.places) < 3 or not np.ptp(self.places, axis=0).any():
            raise InputError(f"'{self.name}' needs points at 3 or more places.")

    @property
    def places(self) -> np.ndarray:
        return self._places[self._kept]

    @property
    def rows(self) -> np.ndarray:
        return self._rows[self._kept]

    @property
    def bounds(self) -> systems.Bounds:
        return bounds_of(self.places)

    def metres(self, crs: str | None) -> np.ndarray:
        places = systems.transform(self.places, self.crs, crs)
        if not np.isfinite(places).all():
            raise InputError(f"Some points of '{self.name}' lie outside the range of its CRS. Set the right CRS.")
        return places

    def output_grid(
        self,
        cell_size: float | None,
        extent: Extent | None,
        template: Source | Grid | None,
        usual_cell: Callable[[np.ndarray], float],
    ) -> Grid:
        """The template's grid, else one over the extent, else one over the points.

        Distant points count as misplaced unless they are on the grid that was asked for.
        """
        raster = None
        if isinstance(template, Grid):
            grid = template
        elif template is not None:
            raster = Raster(template)
            systems.share(self, raster)
            grid = raster.grid.with_cell(cell_size)
        else:
            if extent and self.crs is None and systems.overlap(self.bounds, extent["bounds"]):
                self.crs = systems.usable(extent.get("crs"))
            systems.share(self)
            crs = systems.for_grid(self.crs, self.bounds)
            if extent:
                bounds = systems.transform_bounds(extent["bounds"], systems.usable(extent.get("crs")) or self.crs, crs)
            else:
                bounds = bounds_of(self.metres(crs))
            if cell_size is None:
                area = (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])
                cell_size = round_size(max(usual_cell(self.metres(crs)), math.sqrt(area / DEFAULT_MAX_CELLS)))
                journal.info(f"Cell size: {cell_size:g} m.")
            grid = (Grid.covering if extent else Grid.around)(bounds, cell_size, crs)
        self._settle_strays(grid if extent or template else None)
        if raster:
            require_overlap(self, raster)
        return grid

    def _settle_strays(self, grid: Grid | None) -> None:
        strays = np.flatnonzero(~self._kept)
        if grid and len(strays):
            self._kept[strays] = grid.whole.holds(
                grid.cells(systems.transform(self._places[strays], self.crs, grid.crs))
            )
            strays = np.flatnonzero(~self._kept)
        if len(strays):
            named = journal.listing(
                f"{self.features.label(row)} at ({x:.8g}, {y:.8g})"
                for row, (x, y) in zip(self._rows[strays], self._places[strays], strict=True)
            )
            journal.warn(
                f"{len(strays)} point(s) of '{self.name}' are far from the rest, and are left out: {named}. "
                "Are their coordinates missing, or x and y swapped?"
            )


def bounds_of(places: np.ndarray) -> systems.Bounds:
    (west, south), (east, north) = places.min(axis=0).tolist(), places.max(axis=0).tolist()
    return west, south, east, north
