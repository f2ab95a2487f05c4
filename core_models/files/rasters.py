"""Rasters in and out, as float32 with NaN for nodata."""

import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from .. import journal
from ..errors import InputError
from ..evidence.band import Band, looks_categorical
from ..runtime import THREADS
from ..tiling import Tile, read_padded, tiles
from . import crs as systems
from .block_cache import make_room
from .grid import Grid
from .layer import Source, as_layer

# Geosoft, Surfer and ArcGIS all mark gaps with values beyond this, not always with matching headers.
HUGE = 1e30
UNDECLARED_DUMMIES = (-9999, -99999, -999999)
SPECIMENS, SPECIMEN_SIDE = 6, 160
BLOCK_SIDE = 256

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
warnings.filterwarnings("ignore", ".*'Memory' driver is deprecated")


class Raster:
    """A raster file as the user sees it in QGIS."""

    def __init__(self, source: Source) -> None:
        self.layer = as_layer(source)
        self.name = self.layer.name
        try:
            self.dataset = rasterio.open(self.layer.path)
        except RasterioError as error:
            raise InputError(f"'{self.name}' cannot be read as a raster: {error}") from error
        self.indexes = [
            index
            for index, use in zip(self.dataset.indexes, self.dataset.colorinterp, strict=True)
            if use != ColorInterp.alpha
        ]
        if not self.indexes:
            raise InputError(f"'{self.name}' has no bands of its own. Choose one of the layers inside it.")
        self.crs = systems.usable(self.layer.crs or (self.dataset.crs.to_wkt() if self.dataset.crs else None))
        self.bands = [self._band(index) for index in self.indexes]
        self.declared_nodata = self.dataset.nodatavals

    @property
    def shape(self) -> tuple[int, int]:
        return self.dataset.height, self.dataset.width

    @property
    def grid(self) -> Grid:
        return Grid(self.dataset.transform, self.shape, self.crs)

    @property
    def bounds(self) -> systems.Bounds:
        return self.grid.bounds

    def _band(self, index: int) -> Band:
        name = self.dataset.descriptions[index - 1] or ""
        if re.fullmatch(r"((band|layer)[ _]?\d+)?", name, re.IGNORECASE):
            name = self.name if len(self.indexes) == 1 else f"band_{index}"
        tags = self.dataset.tags(index)
        paletted = self.dataset.colorinterp[index - 1] == ColorInterp.palette
        return Band(
            name,
            tags.get("GOSSAN_KIND", "category" if paletted else ""),
            tuple(json.loads(tags.get("GOSSAN_LABELS", "[]"))),
            tags.get("GOSSAN_FIT", ""),
        )

    def keep(self, positions: Sequence[int]) -> Raster:
        """Read only these bands, counted from 0, in this order."""
        self.indexes = [self.indexes[position] for position in positions]
        self.bands = [self.bands[position] for position in positions]
        return self

    def keep_band(self, number: int) -> Raster:
        if not 1 <= number <= len(self.bands):
            raise InputError(f"'{self.name}' has {len(self.bands)} band(s), so there is no band {number}.")
        return self.keep([number - 1])

    def classify(self, kind: str = "", detect: bool = True) -> Raster:
        """Settle which bands are category codes: all or none if `kind` says, else as tagged, else by their look."""
        if kind or not detect or all(band.kind for band in self.bands):
            self.bands = [replace(band, kind=kind or band.kind or "number") for band in self.bands]
            return self
        for position, values in enumerate(self._specimen()):
            if not self.bands[position].kind:
                found = "category" if looks_categorical(values) else "number"
                self.bands[position] = replace(self.bands[position], kind=found)
                if found == "category" and len(np.unique(values[np.isfinite(values)])) > 2:
                    journal.warn(f"'{self.bands[position].name}' looks like category codes, and is used as such.")
        return self

    def _specimen(self) -> np.ndarray:
        """The whole raster if it is small, else squares from all over it with gaps between them."""
        if max(self.shape) <= SPECIMENS * SPECIMEN_SIDE:
            return self.read(self.grid.whole)
        rows, columns = (
            np.linspace(0, max(side - SPECIMEN_SIDE, 0), SPECIMENS).astype(int).tolist() for side in self.shape
        )
        squares = [self.read(Tile(row, column, SPECIMEN_SIDE, SPECIMEN_SIDE)) for row in rows for column in columns]
        values = np.concatenate(squares, axis=1)
        values[:, ::SPECIMEN_SIDE] = np.nan
        return values

    def read(self, tile: Tile) -> np.ndarray:
        return read_padded(tile, self.shape, len(self.indexes), self._read_inside)

    def interpolate(self, points: np.ndarray) -> np.ndarray:
        """(band, n) bilinear values at points in the raster's own system. Cells without a value are passed over."""
        positions = self.grid.positions(points) - 0.5
        cells = self.grid.cells(points)
        values = np.full((len(self.bands), len(points)), np.nan)
        for tile in tiles(self.shape):
            if (here := tile.holds(cells)).any():
                block, place = self.read(tile.grown(1)), positions[here] - tile.grown(1)[:2]
                first = np.floor(place).astype(int) + np.array([[[0, 0]], [[0, 1]], [[1, 0]], [[1, 1]]])
                corners = block[:, first[..., 0], first[..., 1]]
                weights = (1 - np.abs(first - place)).prod(axis=2) * ~np.isnan(corners)
                with np.errstate(invalid="ignore"):
                    values[:, here] = (weights * np.nan_to_num(corners)).sum(axis=1) / weights.sum(axis=1)
        return values

    def _read_inside(self, tile: Tile) -> np.ndarray:
        dataset, window = self.dataset, window_of(tile)
        make_room(dataset, tile)
        values = np.empty((len(self.indexes), *tile.shape), np.float32)
        scales, offsets, flags = dataset.scales, dataset.offsets, dataset.mask_flag_enums
        try:
            # One read for all bands is far faster where they are interleaved, but needs one data type.
            alike = len(set(dataset.dtypes)) == 1
            raws = (
                dataset.read(self.indexes, window=window)
                if alike
                else (dataset.read(index, window=window) for index in self.indexes)
            )
            for out, raw, index, band in zip(values, raws, self.indexes, self.bands, strict=True):
                missing = self._missing(raw, index)
                if MaskFlags.per_dataset in flags[index - 1]:
                    missing |= dataset.read_masks(index, window=window) == 0
                scale, offset = scales[index - 1], offsets[index - 1]
                with np.errstate(over="ignore"):
                    out[:] = raw if (scale, offset) == (1, 0) else raw * scale + offset
                if band.is_category and ((out != raw) & ~missing & np.isfinite(raw)).any():
                    raise InputError(f"'{band.name}' has category codes above 16,777,216. Renumber them.")
                out[missing] = np.nan
        except RasterioError as error:
            raise InputError(f"'{self.name}' is damaged: {error.__cause__ or error}") from error
        return values

    def _missing(self, raw: np.ndarray, index: int) -> np.ndarray:
        # GDAL's own mask also takes values merely close to nodata, such as a maximum 0.001 below it.
        missing = np.abs(raw) > HUGE if raw.dtype.kind == "f" else np.zeros(raw.shape, bool)
        declared = self.declared_nodata[index - 1]
        if declared is None:
            dummies = np.isin(raw, UNDECLARED_DUMMIES)
            if dummies.any():
                journal.warn(f"'{self.name}' declares no nodata value; {raw[dummies][0]:g} is taken as one.")
                missing |= dummies
        elif (not self.layer.own_nodata or self.layer.own_nodata[index - 1]) and abs(declared) < HUGE:
            missing |= raw == declared
        with np.errstate(over="ignore"):
            for low, high in self.layer.nodata[index - 1] if self.layer.nodata else ():
                missing |= (raw >= low) & (raw <= high)
        return missing


def window_of(tile: Tile) -> Window:
    return Window(tile.column, tile.row, tile.width, tile.height)


Writer = Callable[..., None]


@contextmanager
def create(path: str | Path | None, grid: Grid, bands: Sequence[Band]) -> Iterator[Writer]:
    """A function `write(tile, values, first_band=0)` for a new GeoTIFF. With no path it writes nothing."""
    if path is None:
        yield lambda *_, **__: None
        return
    with new_geotiff(path, grid, bands) as dataset:

        def write(tile: Tile, values: np.ndarray, first_band: int = 0) -> None:
            indexes = list(range(first_band + 1, first_band + len(values) + 1))
            dataset.write(values.astype(np.float32, copy=False), indexes, window=window_of(tile))

        yield write


@contextmanager
def new_geotiff(path: str | Path, grid: Grid, bands: Sequence[Band], **storage: object) -> Iterator[DatasetWriter]:
    """Float32, unless `storage` says otherwise."""
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"Rasters are written as GeoTIFF, so '{Path(path).name}' must end in .tif.")
    profile = {
        "driver": "GTiff",
        "height": grid.shape[0],
        "width": grid.shape[1],
        "count": len(bands),
        "dtype": "float32",
        "nodata": np.nan,
        "transform": grid.transform,
        "crs": grid.crs,
        "tiled": True,
        "blockxsize": min(BLOCK_SIDE, -(-grid.shape[1] // 16) * 16),
        "blockysize": min(BLOCK_SIDE, -(-grid.shape[0] // 16) * 16),
        "interleave": "band",
        "bigtiff": "if_safer",
    }
    # Codes shrink to almost nothing. Measurements would lose only a third, and take ten times as long to write.
    if all(band.is_category for band in bands):
        profile |= {"compress": "deflate", "zlevel": 1, "num_threads": THREADS}
    try:
        with rasterio.open(path, "w", **profile | storage) as dataset:
            for index, band in enumerate(bands, 1):
                dataset.set_band_description(index, band.name)
                labels = {"GOSSAN_LABELS": json.dumps(band.labels)} if band.labels else {}
                dataset.update_tags(index, GOSSAN_KIND=band.kind, **labels)
                if band.fit:
                    dataset.update_tags(index, GOSSAN_FIT=band.fit)
            yield dataset
        _check_complete(Path(path))
    except RasterioError as error:
        raise InputError(f"'{Path(path).name}' could not be written. Is the disk full? ({error})") from error


def _check_complete(path: Path) -> None:
    """GDAL writes its last blocks on closing, where a failure raises nothing."""
    length = path.stat().st_size
    with rasterio.open(path) as dataset:
        for index in dataset.indexes:
            for tile in tiles(dataset.shape, BLOCK_SIDE):
                block = f"{tile.column // BLOCK_SIDE}_{tile.row // BLOCK_SIDE}"
                start, size = (
                    dataset.get_tag_item(f"BLOCK_{key}_{block}", "TIFF", index) for key in ("OFFSET", "SIZE")
                )
                if not start or int(start) + int(size) > length:
                    raise RasterioError("the file is cut short")


def save(path: str | Path | None, grid: Grid, bands: Sequence[Band], values: np.ndarray) -> None:
    with create(path, grid, bands) as write:
        write(grid.whole, values)
