"""Hyperspectral rasters as reflectance."""

import re
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from .. import journal
from ..errors import InputError
from ..spectra.bands import LEAST_BANDS, Bands
from ..spectra.library import Library, full_scale, reflectance
from ..tiling import Tile, gather, tiles, values_at
from . import envi
from .layer import Source
from .pictures import placed
from .rasters import Raster
from .spectra import read_bands
from .vectors import Features, burn

PIXELS_AT_ONCE = 32_768
SAMPLED_BLOCKS = 6
PIXELS_OF_A_POLYGON = 50
NAMED_WAVELENGTH = re.compile(r"(\d+\.?\d*) ?(?:nm|nanomet|[uµμ]m|micro)|\((\d+\.\d+)\)$|^(\d+\.?\d*)$", re.IGNORECASE)


class Cube:
    """Only the good bands are read."""

    def __init__(self, source: Source, wavelengths: str | None = None, scale: float | None = None) -> None:
        self.raster = Raster(source)
        self.name, self.shape, self.grid = self.raster.name, self.raster.shape, placed(self.raster)
        header = {key.lower(): value for key, value in self.raster.dataset.tags(ns="ENVI").items()}
        found = read_bands(wavelengths) if wavelengths else envi.bands_of(header) or self._tagged_bands()
        if found is None:
            raise InputError(
                f"'{self.name}' does not say what wavelengths its bands have. Give WAVELENGTHS: an ENVI header, or a "
                "text file with one wavelength on each line."
            )
        bands, good = found
        if len(bands) != len(self.raster.bands):
            raise InputError(
                f"'{self.name}' has {len(self.raster.bands)} bands, but {len(bands)} wavelengths are given."
            )
        if good.sum() < LEAST_BANDS:
            raise InputError(f"'{self.name}' has {good.sum()} good bands, and at least {LEAST_BANDS} are needed.")
        self.raster.keep(np.flatnonzero(good).tolist())
        stated = envi.scale_of(header) if set(self.raster.dataset.scales) == {1} else None
        self.scale = scale or stated or self._guessed_scale()
        # Sensors leave uncalibrated bands as zeros, and headers do not always list them.
        alive = (self._sample > 0).any(axis=0) | (not len(self._sample))
        self.raster.keep(np.flatnonzero(alive).tolist())
        self.bands = bands[np.flatnonzero(good)[alive]]
        journal.info(
            f"'{self.name}' has {len(self.bands)} usable bands of {len(bands)}, from {self.bands}. "
            f"A reflectance of 1 is taken as {self.scale:g}."
        )

    def _tagged_bands(self) -> tuple[Bands, np.ndarray] | None:
        dataset, rows = self.raster.dataset, []
        for index in self.raster.indexes:
            tags = {key.lower(): value for key, value in (dataset.tags(index) | dataset.tags(index, "IMAGERY")).items()}
            named = NAMED_WAVELENGTH.search(dataset.descriptions[index - 1] or "")
            centre = (
                tags.get("wavelength") or tags.get("central_wavelength_um") or (named and named[named.lastindex or 0])
            )
            if not centre:
                return None
            rows.append((centre, tags.get("fwhm") or tags.get("fwhm_um") or "0", tags.get("bbl", "1")))
        header = {
            key: ",".join(column)
            for key, column in zip(("wavelength", "fwhm", "bbl"), zip(*rows, strict=True), strict=True)
        }
        return None if header["wavelength"].startswith(("1,2,3", "0,1,2")) else envi.bands_of(header)

    @cached_property
    def _sample(self) -> np.ndarray:
        """Pixels with values, from blocks all over the raster."""
        blocks, found = self.blocks(), []
        stride = 1 + len(blocks) // SAMPLED_BLOCKS
        for start in range(stride):
            for block in blocks[(start + stride // 2) % stride :: stride]:
                pixels = self.raster.read(block).reshape(len(self.raster.bands), -1).T
                pixels = pixels[(pixels > 0).any(axis=1)]
                found.append(pixels[:: 1 + len(pixels) // 500].copy())
            if any(map(len, found)):
                break
        return np.vstack(found)

    def _guessed_scale(self) -> float:
        values = self._sample[self._sample > 0]
        return full_scale(float(np.quantile(values, 0.75))) if len(values) else 1

    def blocks(self) -> list[Tile]:
        """Tiles that suit the way the file is stored."""
        if self.raster.dataset.block_shapes[0][1] < self.shape[1]:
            return tiles(self.shape, 256)
        return tiles(self.shape, max(PIXELS_AT_ONCE // self.shape[1], 1), min(self.shape[1], PIXELS_AT_ONCE))

    def keep(self, chosen: np.ndarray) -> None:
        self.raster.keep(chosen.tolist())
        self.bands = self.bands[chosen]

    def read(self, tile: Tile) -> np.ndarray:
        return reflectance(self.raster.read(tile), self.scale)

    def pixels(self, tile: Tile) -> np.ndarray:
        """(pixel, band)."""
        return self.read(tile).reshape(len(self.bands), -1).T

    def library(self, sites: Features, field: str) -> Library:
        """The pixels under labelled points and polygons. Each feature is a specimen."""
        shapes = sites.over(self.grid)
        names, cells, owners = sites.texts(field), [], []
        for row in np.flatnonzero(shapely.is_geometry(shapes) & ~shapely.is_empty(shapes) & (names != "")):
            box = self.grid.tile_over(tuple(shapely.bounds(shapes[row])), self.grid.crs).grown(1).clipped(self.shape)
            if box.height and box.width:
                under = np.argwhere(burn(shapes[[row]], np.ones(1, np.uint8), self.grid.part(box))) + box[:2]
                cells.append(under[:: 1 + len(under) // PIXELS_OF_A_POLYGON])
                owners += [row] * len(cells[-1])
        if not owners:
            raise InputError(f"No labelled feature of '{sites.name}' lies on '{self.name}'.")
        if lost := len(shapes) - len(set(owners)):
            journal.warn(
                f"{lost} features of '{sites.name}' are left out: they have no label, or cover no pixel's centre."
            )
        values = gather(self, np.vstack(cells), 0, values_at, 128)
        return Library.of(self.bands, values, names[owners].tolist(), [f"feature {row + 1}" for row in owners], 1)


def sensor_bands(source: str) -> Bands:
    """The good bands of a cube, a header or a list."""
    if Path(source).suffix.lower() not in (".hdr", ".txt", ".csv"):
        return Cube(source).bands
    bands, good = read_bands(source)
    return bands[good]
