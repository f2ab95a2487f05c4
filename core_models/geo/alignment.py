"""A raster seen on another grid."""

import math

import numpy as np
from affine import Affine
from rasterio.enums import Resampling
from rasterio.warp import reproject

from ..engine import journal
from . import crs as systems
from .grid import Grid
from .rasters import Raster
from .tiling import Tile, read_padded

# reproject insists on a CRS; for layers without one, any does if both sides share it.
PLANE = "EPSG:3857"
MAX_SOURCE_VALUES = 2**26
AVERAGED_FROM = 1.5
MOST_TURN = 10  # degrees


class Aligned:
    """Gives a raster's values on `grid`: untouched on a shared lattice, else resampled.

    Numbers are averaged into larger cells and interpolated into others. Categories take the commonest
    or the nearest code.
    """

    def __init__(self, raster: Raster, grid: Grid, smooth: Resampling = Resampling.bilinear) -> None:
        self.source: Raster | Aligned = raster
        self.raster, self.grid, self.smooth = raster, grid, smooth
        self.name, self.bands, self.shape = raster.name, raster.bands, grid.shape
        self.offset = grid.offset_in(raster.grid)
        self.coarsening = 1.0 if self.offset else grid.cell_size / raster.grid.cell_size
        if self.coarsening >= AVERAGED_FROM and _turn(raster.grid, grid) > MOST_TURN:
            # GDAL averages between two opposite corners of a cell. Turned by 45 degrees, that is a mere line.
            self.coarsening = parts = math.ceil(self.coarsening)
            fine = Grid(grid.transform @ Affine.scale(1 / parts), grid.whole.scaled(parts).shape, grid.crs)
            self.source = Aligned(raster, fine, smooth)

    def read(self, tile: Tile) -> np.ndarray:
        return read_padded(tile, self.shape, len(self.bands), self._read_inside)

    def _read_inside(self, tile: Tile) -> np.ndarray:
        if self.offset:
            return self.source.read(Tile(tile.row + self.offset[0], tile.column + self.offset[1], *tile.shape))
        target = self.grid.part(tile)
        margin = 4 + 2 * math.ceil(self.coarsening)
        needed = self.source.grid.tile_over(target.bounds, target.crs).grown(margin).clipped(self.source.shape)
        if needed.height * needed.width * len(self.bands) > MAX_SOURCE_VALUES and max(tile.shape) > 1:
            return self._read_halves(tile)
        values = np.full((len(self.bands), *tile.shape), np.nan, np.float32)
        if not (needed.height and needed.width):
            return values
        source = self.source.grid.part(needed)
        for band, original, resampled in zip(self.bands, self.source.read(needed), values, strict=True):
            reproject(
                original,
                resampled,
                src_transform=source.transform,
                src_crs=source.crs or target.crs or PLANE,
                src_nodata=np.nan,
                dst_transform=target.transform,
                dst_crs=target.crs or source.crs or PLANE,
                dst_nodata=np.nan,
                resampling=self._resampling(band.is_category),
                # GDAL otherwise sizes its kernel from each tile's outline, which leaves seams.
                XSCALE=1,
                YSCALE=1,
            )
        return values

    def _read_halves(self, tile: Tile) -> np.ndarray:
        row, column, height, width = tile
        if height > width:
            halves = Tile(row, column, height // 2, width), Tile(row + height // 2, column, height - height // 2, width)
        else:
            halves = Tile(row, column, height, width // 2), Tile(row, column + width // 2, height, width - width // 2)
        return np.concatenate([self._read_inside(half) for half in halves], axis=1 if height > width else 2)

    def _resampling(self, is_category: bool) -> Resampling:
        if self.coarsening >= AVERAGED_FROM:
            return Resampling.mode if is_category else Resampling.average
        return Resampling.nearest if is_category else self.smooth


def _turn(source: Grid, target: Grid) -> float:
    """The least angle in degrees between the axes of the two, in the middle of the target."""
    ends = target.centres(np.array(target.shape) // 2 + np.array([[0, 0], [0, 1]]))
    step = np.abs(np.diff(source.positions(systems.transform(ends, target.crs, source.crs)), axis=0))
    return math.degrees(math.atan2(step.min(), step.max()))


def regular_view(raster: Raster) -> Aligned:
    """The raster in north-up square cells that are true to scale."""
    grid = raster.grid.regular()
    if grid != raster.grid:
        journal.warn(f"'{raster.name}' is resampled to north-up square cells of {grid.cell_size:.4g} m.")
    return Aligned(raster, grid)


def overview(raster: Raster, side: int = 900) -> tuple[np.ndarray, Grid]:
    """All bands, coarse enough for a picture."""
    grid = raster.grid.regular()
    if (factor := math.ceil(max(grid.shape) / side)) > 1:
        grid = grid.with_cell(grid.cell_size * factor)
    return Aligned(raster, grid).read(grid.whole), grid
