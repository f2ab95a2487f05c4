"""Flight-line readings to a grid."""

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo.grid import Grid
from ..geo.points import Points
from ..geo.rasters import Target
from ..geochemistry.columns import Column, Conventions, read_measurement
from ..kriging.gridding import write_estimates
from ..kriging.lines import LineKriging, LineLayout
from ..specs.layer import Extent, Source

CELLS_PER_SPACING = 4


def cell_for_lines(places: np.ndarray) -> float:
    return LineLayout(places).spacing / CELLS_PER_SPACING


def grid_readings(
    readings: Points,
    output: Target,
    field: str,
    line_field: str = "",
    *,
    cell_size: float | None = None,
    extent: Extent | None = None,
    template: Source | Grid | None = None,
    max_distance: float | None = None,
) -> float:
    """Write the grid, and give the line spacing in metres."""
    layout: LineLayout | None = None

    def layout_of(places: np.ndarray) -> LineLayout:
        """Finding it is slow, and the cell size and the kriging usually ask about the same places."""
        nonlocal layout
        if layout is None or not np.array_equal(layout.points, places):
            layout = LineLayout(places)
        return layout

    grid = readings.output_grid(
        cell_size, extent, template, lambda places: layout_of(places).spacing / CELLS_PER_SPACING
    )
    name = readings.features.field(field)
    column = read_measurement(Column(name, readings.features.columns[name][readings.rows]), Conventions("values"))
    known = np.isfinite(column.cells)
    if known.sum() < 3 or not np.ptp(column.cells[known]):
        raise InputError(f"'{name}' holds no varying numbers to grid.")
    if missing := int((~known).sum()):
        journal.warn(f"{missing:,} reading(s) of '{name}' are missing or dummies, and are left out.")
    crs = systems.metric(grid.crs, grid.bounds)
    lines = readings.features.texts(line_field)[readings.rows][known] if line_field else None
    with journal.stage(0.05, 0.4):
        kriging = LineKriging(layout_of(readings.metres(crs)[known]), column.cells[known], lines, max_distance)
    spacings = " and ".join(f"{block.spacing:,.0f} m" for block in kriging.blocks)
    journal.info(f"Lines are about {spacings} apart{', in different blocks' * (len(kriging.blocks) > 1)}.")
    if not (cell_size or template) and (closest := kriging.blocks[0].spacing) < kriging.spacing:
        journal.info(
            f"To resolve the closest lines, give their EXTENT and a CELL_SIZE of {closest / CELLS_PER_SPACING:.0f} m."
        )
    with journal.stage(0.4, 1):
        write_estimates(kriging, grid, crs, [name], output)
    return kriging.spacing
