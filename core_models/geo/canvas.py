"""A raster that is written to memory, for callers who want arrays."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from .band import Band
from .grid import Grid
from .tiling import Tile


class Canvas:
    """Give it to `rasters.create` in place of a path. It then holds the grid, the bands and (band, y, x) values."""

    grid: Grid
    bands: list[Band]
    tags: dict[str, str]
    values: np.ndarray

    def open(self, grid: Grid, bands: Sequence[Band], tags: Mapping[str, str] | None = None) -> Callable[..., None]:
        self.grid, self.bands, self.tags = grid, list(bands), dict(tags or {})
        self.values = np.full((len(bands), *grid.shape), np.nan, np.float32)
        return self._write

    def _write(self, tile: Tile, values: np.ndarray, first_band: int = 0) -> None:
        self.values[first_band : first_band + len(values), *tile.slices] = values
