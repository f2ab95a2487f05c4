"""Deposits and other sites as cells of a grid."""

from collections.abc import Mapping

import numpy as np
import shapely

from .. import journal
from ..errors import InputError
from ..prospectivity.labels import lookup
from .grid import Grid
from .vectors import Features


def site_points(features: Features, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """(n, 2) places in the grid's system, and the feature of each. A polygon or line is a point inside it."""
    shapes = features.projected(grid.crs)
    wide = shapely.get_dimensions(shapes) > 0
    on_grid = shapely.intersection(shapes[wide], shapely.box(*grid.bounds))
    shapes[wide] = shapely.point_on_surface(np.where(shapely.is_empty(on_grid), shapes[wide], on_grid))
    places, rows = shapely.get_coordinates(shapes, return_index=True)
    return places, rows


def usable_cells(
    features: Features, grid: Grid, needs: Mapping[str, np.ndarray], weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct cells that hold a site, and their summed weights (1 each if there are none).

    `needs` maps a fault, such as 'on nodata', to the mask of cells free of it. Sites left out are counted.
    """
    places, rows = site_points(features, grid)
    cells = grid.cells(places)
    kept = grid.whole.holds(cells)
    faults = {"without a location": len(features.shapes) - len(np.unique(rows)), "off the grid": int((~kept).sum())}
    checks = {fault: lookup(mask, cells) for fault, mask in needs.items()}
    if weights is not None:
        checks["of weight zero"] = weights[rows] > 0
    for fault, passed in checks.items():
        faults[fault] = int((kept & ~passed).sum())
        kept &= passed
    cells, owners = np.unique(cells[kept], axis=0, return_inverse=True)
    faults["in the same cell as another"] = int(kept.sum()) - len(cells)
    left_out = ", ".join(f"{count:,} {fault}" for fault, count in faults.items() if count)
    if not len(cells):
        raise InputError(f"No site in '{features.name}' can be used: {left_out}. Check its CRS and extent.")
    if left_out:
        journal.warn(f"'{features.name}' gives {len(cells):,} usable site(s), leaving out {left_out}.")
    return cells, np.ones(len(cells)) if weights is None else np.bincount(owners, weights[rows][kept])
