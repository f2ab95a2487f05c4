"""Writing estimates at the cell centres of a grid, tile by tile."""

from collections.abc import Callable, Sequence

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo import rasters
from ..geo.band import Band
from ..geo.grid import Grid
from ..geo.tiling import Tile, threaded, tiles

STRIP_ROWS = 32


def write_estimates(
    estimate: Callable[[np.ndarray], np.ndarray],
    grid: Grid,
    crs: str | None,
    names: Sequence[str],
    output: rasters.Target,
    uncertainty: rasters.Target | None = None,
) -> None:
    """`estimate` gives (estimate or deviation, band, n) at (n, 2) places in `crs`."""

    def work(strip: Tile) -> np.ndarray:
        centres = systems.transform(grid.part(strip).centres(), grid.crs, crs)
        return estimate(centres).reshape(2, len(names), *strip.shape)

    def strips(tile: Tile) -> list[Tile]:
        rows = range(tile.row, tile.row + tile.height, STRIP_ROWS)
        return [Tile(row, tile.column, STRIP_ROWS, tile.width).clipped(grid.shape) for row in rows]

    blocks, bands, empty = tiles(grid.shape, rasters.BLOCK_SIDE), [Band(name) for name in names], True
    results = threaded(work, (strip for tile in blocks for strip in strips(tile)))
    with rasters.create(output, grid, bands) as write, rasters.create(uncertainty, grid, bands) as write_deviation:
        for tile in journal.counted(blocks):
            values, deviations = np.concatenate([next(results) for _ in strips(tile)], axis=2)
            write(tile, values)
            write_deviation(tile, deviations)
            empty = empty and bool(np.isnan(values).all())
    if empty:
        raise InputError("No cell of the grid is near a sample. Check the extent, the CRS and MAX_DISTANCE.")
