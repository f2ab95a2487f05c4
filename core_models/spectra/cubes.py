"""Hyperspectral rasters as reflectance."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..formats import envi
from ..formats.netcdf_cubes import BandsLast, NetcdfFile
from ..formats.pictures import placed
from ..geo.rasters import Raster
from ..geo.tiling import Tile, tiles
from ..specs.layer import Source, as_layer
from ..specs.spectra import Calibration
from .bands import LEAST_BANDS, Bands
from .library import full_scale, reflectance
from .reading import read_bands
from .screening import looks_like_radiance

AS_STATED = Calibration()
PIXELS_AT_ONCE = 32_768
SAMPLED_BLOCKS = 6
TAG_SPELLINGS = {
    **dict.fromkeys(("wavelengths", "central_wavelength", "central_wavelength_um", "center_wavelength"), "wavelength"),
    **dict.fromkeys(("fwhm_um", "full_width_half_max"), "fwhm"),
    "good_wavelengths": "bbl",
}
NAMED_WAVELENGTH = re.compile(r"(\d+\.?\d*) ?(?:nm|nanomet|[uµμ]m|micro)|\((\d+\.\d+)\)$|^(\d+\.?\d*)$", re.IGNORECASE)


class Cube:
    """Only the good bands are read. Radiance will do where the cube serves `only_for_bands`.

    `listed` gives the bands of a raster that was made in memory.
    """

    def __init__(
        self,
        source: Source,
        calibration: Calibration = AS_STATED,
        *,
        listed: envi.BandList | None = None,
        only_for_bands: bool = False,
    ) -> None:
        layer, scale, stated = as_layer(source), calibration.scale, None
        self.name, netcdf = layer.name, NetcdfFile.of(layer)
        found = read_bands(calibration.wavelengths) if calibration.wavelengths else listed
        found = found or (envi.bands_of(netcdf.header) if netcdf else None)
        self.raster: Raster | BandsLast
        if netcdf and found and (by_pixel := netcdf.bands_last(len(found.centres), layer.crs)):
            self.raster, self.grid, is_tiled = by_pixel, by_pixel.grid, True
        else:
            self.raster = Raster(replace(layer, path=netcdf.source) if netcdf else layer)
            dataset, headers = self.raster.dataset, _headers(self.raster)
            self.grid, is_tiled = placed(self.raster), dataset.block_shapes[0][1] < dataset.width
            found = found or next(filter(None, map(envi.bands_of, headers)), None)
            if set(dataset.scales) == {1}:
                stated = next(filter(None, map(envi.scale_of, headers)), None)
        self.shape, self.is_tiled = self.grid.shape, is_tiled
        if found is None:
            raise InputError(
                f"'{self.name}' does not say what wavelengths its bands have. Give WAVELENGTHS: an ENVI header, or a "
                "text file with one wavelength on each line."
            )
        bands, good = Bands.at(found.centres, found.widths), found.good
        if len(bands) != len(self.raster.bands):
            raise InputError(
                f"'{self.name}' has {len(self.raster.bands)} bands, but {len(bands)} wavelengths are given. "
                "WAVELENGTHS must list one for each band."
            )
        if good.sum() < LEAST_BANDS:
            raise InputError(f"'{self.name}' has {good.sum()} good bands, and at least {LEAST_BANDS} are needed.")
        self.raster.keep(np.flatnonzero(good).tolist())
        if not only_for_bands and looks_like_radiance(bands.centres[good], self._sample):
            text = f"'{self.name}' shows the air's absorptions at 940 and 1130 nm, as radiance does."
            if not scale:
                raise InputError(f"{text} Correct it to surface reflectance, or give SCALE to use it as it is.")
            journal.warn(f"{text} It is used as it is, because SCALE is given.")
        self.scale = scale or stated or self._guessed_scale()
        # Sensors leave uncalibrated bands as zeros, and headers do not always list them.
        has_values = (self._sample > 0).any(axis=0) | (not len(self._sample))
        self.raster.keep(np.flatnonzero(has_values).tolist())
        self.bands = bands[np.flatnonzero(good)[has_values]]
        journal.info(
            f"'{self.name}' has {len(self.bands)} usable bands of {len(bands)}, from {self.bands}. "
            f"A reflectance of 1 is taken as {self.scale:g}."
        )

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
        if self.is_tiled:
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


def _headers(raster: Raster) -> list[envi.Header]:
    """Wherever a raster may describe its bands, as ENVI headers, the most trusted first.

    The whole raster's tags come after each band's own, since they outlive the cutting out of bands.
    """
    dataset = raster.dataset
    whole = _as_header(dataset.tags())
    beside = dataset.driver == "GTiff" and envi.header_of(Path(raster.layer.path))
    described = _as_header(dataset.tags(ns="ENVI")) or (envi.read_header(beside) if beside else {})
    rows = []
    for index in raster.indexes:
        tags = _as_header(dataset.tags(index) | dataset.tags(index, "IMAGERY"))
        named = NAMED_WAVELENGTH.search(dataset.descriptions[index - 1] or whole.get(f"band_{index}", ""))
        if centre := re.search(r"[\d.]+(e[-+]?\d+)?", tags.get("wavelength", "")) or named:
            tags["wavelength"] = centre[centre.lastindex or 0] if centre is named else centre[0]
        rows.append(tags)
    by_band = {
        key: ",".join(tags.get(key, usual) for tags in rows)
        for key, usual in (("wavelength", ""), ("fwhm", "0"), ("bbl", "1"))
        if (any if usual else all)(key in tags for tags in rows)
    }
    units = {"wavelength_units": rows[0]["wavelength_units"]} if "wavelength_units" in rows[0] else {}
    return [described, whole | by_band | units, whole]


def _as_header(tags: dict[str, str]) -> dict[str, str]:
    """The first spelling of a key counts."""
    keyed = [(re.sub(r"\W", "_", key.lower()).removeprefix("netcdf_dim_"), text) for key, text in tags.items()]
    return {TAG_SPELLINGS.get(key, key): text for key, text in keyed[::-1] if text.strip()}


def sensor_bands(source: str) -> Bands:
    """The good bands of a cube, a header or a list."""
    if Path(source).suffix.lower() not in (".hdr", ".txt", ".csv"):
        return Cube(source, only_for_bands=True).bands
    listed = read_bands(source)
    return Bands.at(listed.centres, listed.widths)[listed.good]
