"""Deposits and other sites as cells of a grid."""

from collections.abc import Mapping

import numpy as np
import shapely

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo import ground
from ..geo.crs import Located
from ..geo.grid import Grid
from ..geo.overlap import fill_outlines, require_areas, require_overlap
from ..geo.vectors import Features, burn
from ..specs.layer import Source
from .labels import lookup
from .leakage import refuse_copied_sites

# With this many sides to a quarter circle, a buffer is 0.03% short.
BUFFER_SIDES = 32


def open_sites(source: Source) -> Features:
    """Points, lines or polygons. A closed line, such as the rim of a pit, stands for the ground inside it."""
    return fill_outlines(Features(source))


def open_areas(source: Source | None, parameter: str) -> Features | None:
    return None if source is None else require_areas(Features(source), parameter)


def open_samples(source: Source | None) -> Features | None:
    samples = None if source is None else Features(source)
    if samples and samples.dimension:
        raise InputError(f"SAMPLES must be points, and '{samples.name}' is not.")
    return samples


def place(main: Located, *layers: Located | None) -> None:
    """Give the layers a CRS if they lack one, and refuse any that is not on `main`."""
    systems.share(main, *layers)
    require_overlap(main, *layers)


def area_mask(areas: Features, grid: Grid, usable: np.ndarray) -> np.ndarray:
    """The `usable` cells whose centres lie in the areas. There must be some."""
    inside = usable & areas.mask(grid)
    if not inside.any():
        raise InputError(f"'{areas.name}' holds the centre of no cell that has a value. Check its CRS and extent.")
    return inside


def buffer_mask(shapes: np.ndarray, grid: Grid, metres: float, touched: bool = False) -> np.ndarray:
    """The cells within this distance on the ground of shapes in the grid's system."""
    parts = shapely.get_parts(shapes)
    parts = parts[~shapely.is_empty(parts)]
    stretches = ground.stretches(shapely.get_coordinates(shapely.centroid(parts)), grid.crs, grid.bounds)

    def stretched(shapes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        return shapely.set_coordinates(shapes.copy(), np.matvec(matrices[owners], points))

    buffers = stretched(
        shapely.buffer(stretched(parts, stretches), metres, quad_segs=BUFFER_SIDES), np.linalg.inv(stretches)
    )
    return burn(buffers, np.ones(len(buffers), np.uint8), grid, touched).astype(bool)


def refuse_copy(evidence: Features, deposits: Features, grid: Grid) -> None:
    """Refuse evidence that repeats the deposits, even in another file, system or order, or as buffers."""
    shapes, sites = (
        grid.positions(shapely.get_coordinates(shapely.centroid(shapely.get_parts(layer.projected(grid.crs)))))
        for layer in (evidence, deposits)
    )
    if len(sites := sites[grid.whole.holds(sites)]) and len(shapes):
        refuse_copied_sites(evidence.name, shapes, deposits.name, sites)


def site_points(features: Features, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """(n, 2) places in the grid's system, and the feature of each. A polygon or line is a point inside it."""
    shapes = features.projected(grid.crs)
    wide = shapely.get_dimensions(shapes) > 0
    on_grid = shapely.intersection(shapes[wide], shapely.box(*grid.bounds))
    shapes[wide] = shapely.point_on_surface(np.where(shapely.is_empty(on_grid), shapes[wide], on_grid))
    places, rows = shapely.get_coordinates(shapes, return_index=True)
    return places, rows


def usable_cells(
    features: Features,
    grid: Grid,
    needs: Mapping[str, np.ndarray],
    weights: np.ndarray | None = None,
    advice: str = "Check its CRS and extent.",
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
        raise InputError(f"No site in '{features.name}' can be used: {left_out}. {advice}")
    if left_out:
        journal.warn(f"'{features.name}' gives {len(cells):,} usable site(s), leaving out {left_out}.")
    return cells, np.ones(len(cells)) if weights is None else np.bincount(owners, weights[rows][kept])
