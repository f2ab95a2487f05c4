"""Photographs and micrographs, however they were saved."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from affine import Affine
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from ..engine import journal
from ..engine.errors import InputError
from ..geo.grid import Grid
from ..geo.rasters import Raster
from ..geo.tiling import Tile, tiles
from ..specs.layer import Layer, Source
from .pixel_size import choose_pixel_size, tagged_sides

PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".gif", ".jp2", ".webp")
# Cameras save 10, 12 and 14 bits in 16-bit files without saying so.
FULL_SCALES = (255, 1023, 4095, 16383, 65535)
# QGIS hangs a picture without a georeference below the x axis.
UNPLACED = Affine(1, 0, 0, 0, -1, 0)
SAMPLED_TILES = 64


@dataclass(kw_only=True)
class MemoryPicture(Layer):
    """An array as a layer, which lies where `transform` says. GDAL forgets it when nothing holds its file."""

    file: MemoryFile
    transform: Affine


def files_in(folder: str | Path, endings: tuple[str, ...], what: str) -> list[Path]:
    if not Path(folder).is_dir():
        raise InputError(f"{what} must be a folder, and {folder} is not one.")
    found = sorted(path for path in Path(folder).iterdir() if path.suffix.lower() in endings and path.name[0] != ".")
    if not found:
        raise InputError(f"{what} has no file that ends in {journal.listing(endings, 20)}: {folder}")
    return found


def placed(raster: Raster) -> Grid:
    """Where QGIS shows the raster."""
    if isinstance(raster.layer, MemoryPicture):
        return replace(raster.grid, transform=raster.layer.transform)
    return replace(raster.grid, transform=UNPLACED) if raster.grid.transform.is_identity else raster.grid


def pixel_micrometres(raster: Raster, given: float | None) -> float | None:
    """The size that the user gave, else the one that the file records."""
    return choose_pixel_size(raster.name, given, tagged_sides(raster.dataset.tags()), "µm")


class Picture:
    """Reads as red, green and blue from 0 to 255, with NaN where the picture is transparent."""

    def __init__(self, source: Source) -> None:
        self.raster = Raster(source)
        self.name, self.shape, self.grid = self.raster.name, self.raster.shape, placed(self.raster)
        dataset = self.raster.dataset
        if len(self.raster.bands) not in (1, 3, 4):
            raise InputError(
                f"'{self.name}' has {len(self.raster.bands)} bands. A picture is grey or red, green and blue."
            )
        self.raster.keep(range(min(len(self.raster.bands), 3)))
        self.palette = None
        if dataset.colorinterp[0] == ColorInterp.palette:
            self.palette = np.array(list(dataset.colormap(1).values()), np.float32).T[:3]

    @property
    def is_turned(self) -> bool:
        """Paint programs turn such a picture upright, and QGIS does not."""
        return self.raster.dataset.tags().get("EXIF_Orientation", "1").strip() not in ("0", "1")

    @cached_property
    def white(self) -> float:
        dataset = self.raster.dataset
        if bits := dataset.tags(1, "IMAGE_STRUCTURE").get("NBITS"):
            return 2 ** int(bits) - 1
        if dataset.dtypes[0] == "uint8":
            return 255
        parts = tiles(self.shape)
        top = max(np.nan_to_num(self.raster.read(tile)).max() for tile in parts[:: 1 + len(parts) // SAMPLED_TILES])
        return 1 if top < 2 else next((scale for scale in FULL_SCALES if top <= scale), float(top))

    def read(self, tile: Tile) -> np.ndarray:
        values = self.raster.read(tile)
        gaps = np.isnan(values)
        if self.palette is not None:
            values = self.palette[:, np.nan_to_num(values[0]).astype(int)]
        elif self.white != 255:
            values = (values.astype(float) * 255 / self.white).clip(0, 255).astype(np.float32)
        if gaps.any():
            # Nodata in one band alone is only a strong colour.
            values[np.isnan(values)] = np.clip(np.nan_to_num(self.raster.dataset.nodata or 0), 0, 255)
            values[:, gaps.all(axis=0)] = np.nan
        return values if len(values) == 3 else values.repeat(3, axis=0)
