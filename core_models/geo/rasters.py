"""Rasters in and out, as float32 with NaN for nodata."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, Interleaving, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ..engine import journal
from ..engine.errors import InputError
from ..engine.isolation import isolation
from ..engine.runtime import THREADS
from ..specs import defaults
from ..specs.layer import LEGEND_TAG, Source, as_layer
from . import crs as systems
from .attribute_tables import code_names
from .band import Band, looks_categorical, looks_shuffled
from .block_cache import make_room
from .canvas import Canvas
from .gdal_network import gdal_offline
from .grid import Grid
from .raster_fills import FillSearch, blank, may_hold_fills, report_fills
from .tiling import Tile, read_padded, tiles
from .zmap import zmap_transform

# Geosoft, Surfer and ArcGIS all mark gaps with values beyond this, not always with matching headers.
HUGE = 1e30
SPECIMENS, SPECIMEN_SIDE = 6, 160
BLOCK_SIDE = 256
SEARCHED_AT_ONCE = 2**22
COLOURS = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
UNNAMED = re.compile(r"((band|layer)[ _]?\d+)?", re.IGNORECASE)
CHANNEL_NAME = re.compile(
    rf"{UNNAMED.pattern}|[rgba]|.*\b(red|green|blue|alpha|mask|opacity|transparency)\b.*", re.IGNORECASE
)


@isolation.setting
def _quiet_and_offline() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning), gdal_offline():
        warnings.filterwarnings("ignore", ".*'Memory' driver is deprecated")
        yield


class Raster:
    """A raster file as the user sees it in QGIS."""

    def __init__(self, source: Source, zmap_extent: str = defaults.ZMAP_EXTENTS[0]) -> None:
        self.layer = as_layer(source)
        self.name = self.layer.name
        try:
            self.dataset = rasterio.open(self.layer.path)
        except RasterioError as error:
            raise InputError(f"'{self.name}' cannot be read as a raster: {error}") from error
        dataset = self.dataset
        # GDAL calls any three or four bands of bytes red, green, blue and alpha, so a band's own name overrules it.
        self._uses = {
            index: use if use == ColorInterp.palette or CHANNEL_NAME.fullmatch(name or "") else ColorInterp.undefined
            for index, use, name in zip(dataset.indexes, dataset.colorinterp, dataset.descriptions, strict=True)
        }
        self._alphas = [index for index, use in self._uses.items() if use == ColorInterp.alpha]
        self.indexes = [index for index in dataset.indexes if index not in self._alphas]
        if not self.indexes:
            raise InputError(f"'{self.name}' has no bands of its own. Choose one of the layers inside it.")
        self.crs = systems.usable(self.layer.crs or (dataset.crs.to_wkt() if dataset.crs else None))
        is_zmap = dataset.driver == "ZMap"
        self.transform = zmap_transform(dataset, self.name, zmap_extent) if is_zmap else dataset.transform
        self.declared_nodata = dataset.nodatavals
        legends = self._legends()
        self.bands = [self._band(index, legends.get(index, {})) for index in self.indexes]
        self._is_coloured = set(COLOURS) <= set(self._uses.values())
        # In a 16-bit photograph, 65535 is white.
        is_photograph = dataset.dtypes[0] == "uint16" and (self._is_coloured or self.transform.is_identity)
        self._fills: dict[int, list[float]] = {
            index: [] for index in self.indexes if is_photograph or dataset.dtypes[index - 1] == "uint8"
        }

    @property
    def shape(self) -> tuple[int, int]:
        return self.dataset.height, self.dataset.width

    @property
    def grid(self) -> Grid:
        return Grid(self.transform, self.shape, self.crs)

    @property
    def bounds(self) -> systems.Bounds:
        return self.grid.bounds

    def _legends(self) -> dict[int, dict[int, str]]:
        """The names of each band's codes, where Gossan's own tags on the band do not give them."""
        if minerals := self.dataset.tags().get(LEGEND_TAG):
            return {1: {code: name for code, name, _ in json.loads(minerals)}}
        has_sidecar = any(file.lower().endswith(".aux.xml") for file in self.dataset.files)
        return code_names(self.dataset) if len(self.indexes) == 1 or has_sidecar else {}

    def _band(self, index: int, legend: dict[int, str]) -> Band:
        name = self.dataset.descriptions[index - 1] or ""
        if UNNAMED.fullmatch(name):
            name = self.name if len(self.indexes) == 1 else f"band_{index}"
        if legend:
            return Band(name, "category", tuple(legend.values()), tuple(legend))
        tags = self.dataset.tags(index)
        labels, codes = (tuple(json.loads(tags.get(key, "[]"))) for key in ("GOSSAN_LABELS", "GOSSAN_CODES"))
        return Band(name, tags.get("GOSSAN_KIND", ""), labels, codes, tags.get("GOSSAN_FIT", ""))

    def keep(self, positions: Sequence[int]) -> Raster:
        """Read only these bands, counted from 0, in this order."""
        self.indexes = [self.indexes[position] for position in positions]
        self.bands = [self.bands[position] for position in positions]
        return self

    def keep_band(self, number: int) -> Raster:
        if not 1 <= number <= len(self.bands):
            raise InputError(f"'{self.name}' has {len(self.bands)} band(s), so there is no band {number}.")
        return self.require_values().keep([number - 1])

    def require_values(self) -> Raster:
        """Refuse a picture of a map, and settle whether the bands with a colour table are numbers or codes."""
        paletted = [
            position
            for position, index in enumerate(self.indexes)
            if self._uses[index] == ColorInterp.palette and not self.bands[position].kind
        ]
        if not (paletted or self._is_coloured):
            return self
        specimen = self._specimen()
        # Three masks or maps of classes are also called red, green and blue, but would be nearly black.
        is_picture = self._is_coloured and (specimen > 127).any() and not (specimen % 1 > 0).any()
        for position in paletted:
            is_category = looks_categorical(specimen[position], self.bands[position].name, is_paletted=True)
            is_picture |= not is_category and looks_shuffled(specimen[position])
            self.bands[position] = replace(self.bands[position], kind="category" if is_category else "number")
        if is_picture:
            raise InputError(
                f"'{self.name}' is a colour picture: its cells hold colours, not values. Ask for the grid of values. "
                "If it really is data, save each band as a grey raster, or stack its codes under CATEGORIES."
            )
        for band in (self.bands[position] for position in paletted):
            reading = "category codes" if band.is_category else "numbers, which may be a stretch of the real values"
            journal.info(f"'{band.name}' has a colour table, and is read as {reading}.")
        return self

    def classify(self, kind: str = "", detect: bool = True) -> Raster:
        """Settle which bands are category codes: all or none if `kind` says, else as tagged, else by their look."""
        if kind:
            self.bands = [replace(band, kind=kind) for band in self.bands]
        self.require_values()
        for band in self.bands:
            if band.codes:
                journal.info(f"'{band.name}' has {len(band.codes)} named codes: {journal.listing(band.labels)}.")
        guessed = []
        if detect and not all(band.kind for band in self.bands):
            for position, values in enumerate(self._specimen()):
                if not self.bands[position].kind and looks_categorical(values, self.bands[position].name):
                    self.bands[position] = replace(self.bands[position], kind="category")
                    if len(np.unique(values[np.isfinite(values)])) > 2:
                        guessed.append(f"'{self.bands[position].name}'")
        if guessed:
            journal.warn(
                f"Taken as category codes by their look: {journal.listing(guessed)}. If they are measurements or "
                "ranks, stack them with DETECT_CATEGORIES off."
            )
        self.bands = [replace(band, kind=band.kind or "number") for band in self.bands]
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
        raws, values = self._read_stored(tile, self.indexes)
        doubtful = [
            index
            for index, out in zip(self.indexes, values, strict=True)
            if index not in self._fills and may_hold_fills(out)
        ]
        if doubtful:
            self._search_for_fills(doubtful)
        scales, offsets = self.dataset.scales, self.dataset.offsets
        for out, raw, index, band in zip(values, raws, self.indexes, self.bands, strict=True):
            blank(out, self._fills.get(index, ()))
            if (scales[index - 1], offsets[index - 1]) != (1, 0):
                with np.errstate(over="ignore"):
                    np.copyto(out, raw * scales[index - 1] + offsets[index - 1], where=~np.isnan(out))
            elif band.is_category and raw.dtype.itemsize > 2 and ((out != raw) & ~np.isnan(out)).any():
                raise InputError(f"'{band.name}' has category codes above 16,777,216. Renumber them.")
        return values

    def _read_stored(self, tile: Tile, indexes: list[int]) -> tuple[Sequence[np.ndarray], np.ndarray]:
        """The bands as they are stored, and as unscaled float32 with NaN in the gaps that the file or user declares."""
        dataset, window = self.dataset, window_of(tile)
        make_room(dataset, tile)
        values, flags = np.empty((len(indexes), *tile.shape), np.float32), dataset.mask_flag_enums
        try:
            # One read for all bands is far faster where they are interleaved, but needs one data type.
            alike = len(set(dataset.dtypes)) == 1
            raws = dataset.read(indexes, window=window) if alike else [dataset.read(i, window=window) for i in indexes]
            for out, raw, index in zip(values, raws, indexes, strict=True):
                missing = self._missing(raw, index)
                if MaskFlags.per_dataset in flags[index - 1] and MaskFlags.alpha not in flags[index - 1]:
                    missing |= dataset.read_masks(index, window=window) == 0
                with np.errstate(over="ignore"):
                    out[:] = raw
                out[missing] = np.nan
            # GDAL's masks heed alpha only in 8 or 16 unsigned bits, after one or three bands, and without nodata.
            for index in self._alphas:
                np.copyto(values, np.nan, where=~(dataset.read(index, window=window) > 0))
        except RasterioError as error:
            raise InputError(f"'{self.name}' is damaged: {error.__cause__ or error}") from error
        return raws, values

    def _search_for_fills(self, indexes: list[int]) -> None:
        """One pass over these bands, which only a raster that holds a stock fill value pays for."""
        dataset, (height, width) = self.dataset, self.dataset.block_shapes[0]
        if dataset.interleaving != Interleaving.band:
            indexes = [index for index in self.indexes if index not in self._fills]
        searches = {index: FillSearch() for index in indexes}
        rows = max(SEARCHED_AT_ONCE // (width * len(indexes)), 1)
        for tile in tiles(self.shape, rows, width) if width >= self.shape[1] > height else tiles(self.shape):
            for search, values in zip(searches.values(), self._read_stored(tile, indexes)[1], strict=True):
                search.add(values)
        counts: Counter[float] = Counter()
        for index, search in searches.items():
            found = search.fills(is_packed=dataset.scales[index - 1] != 1)
            # A named code is meant, and so is a declared nodata value that the user has switched off.
            meant = [*self.bands[self.indexes.index(index)].legend, self.declared_nodata[index - 1] or 0]
            self._fills[index] = [fill for fill in found if not np.isclose(meant, fill, 1e-7).any()]
            counts.update({fill: found[fill] for fill in self._fills[index]})
        report_fills(self.name, counts)

    def _missing(self, raw: np.ndarray, index: int) -> np.ndarray:
        # GDAL's own mask also takes values merely close to nodata, such as a maximum 0.001 below it.
        missing = np.abs(raw) > HUGE if raw.dtype.kind == "f" else np.zeros(raw.shape, bool)
        declared, is_used = (
            self.declared_nodata[index - 1],
            not self.layer.own_nodata or self.layer.own_nodata[index - 1],
        )
        if declared is not None and is_used and abs(declared) < HUGE:
            missing |= raw == declared
        with np.errstate(over="ignore"):
            for low, high in self.layer.nodata[index - 1] if self.layer.nodata else ():
                missing |= (raw >= low) & (raw <= high)
        return missing


def window_of(tile: Tile) -> Window:
    return Window(tile.column, tile.row, tile.width, tile.height)


Writer = Callable[..., None]
type Target = str | Path | Canvas


@contextmanager
def create(
    path: Target | None, grid: Grid, bands: Sequence[Band], tags: Mapping[str, str] | None = None
) -> Iterator[Writer]:
    """A function `write(tile, values, first_band=0)` for a new GeoTIFF or a canvas. With no path it writes nothing."""
    if path is None:
        yield lambda *_, **__: None
        return
    if isinstance(path, Canvas):
        yield path.open(grid, bands, tags)
        return
    with new_geotiff(path, grid, bands) as dataset:
        dataset.update_tags(**tags or {})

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
                legend = {"GOSSAN_LABELS": band.labels, "GOSSAN_CODES": band.codes}
                tags = {key: json.dumps(items) for key, items in legend.items() if items}
                tags |= {"GOSSAN_FIT": band.fit} if band.fit else {}
                dataset.update_tags(index, GOSSAN_KIND=band.kind, **tags)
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


def save(path: Target | None, grid: Grid, bands: Sequence[Band], values: np.ndarray) -> None:
    with create(path, grid, bands) as write:
        write(grid.whole, values)
