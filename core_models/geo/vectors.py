"""Vector layers in and out."""

import glob
import re
import shutil
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError, FeatureError
from rasterio.features import rasterize

from ..engine.completeness import require_whole
from ..engine.errors import InputError
from ..engine.journal import listing
from ..specs.layer import VECTOR_DRIVERS, Layer, Source, as_layer, layer_name
from . import crs as systems
from .grid import Grid


@contextmanager
def _plainly_named(path: str | Path, is_output: bool = False) -> Iterator[str]:
    """pyogrio takes a path for a URL, and cuts it at a ! or a ;. Such a file and its sidecars are stood in for."""
    own = Path(path)
    if not (re.search("[!;]", str(path)) and own.parent.is_dir()):
        yield str(path)
        return
    with TemporaryDirectory() as folder:
        for part in () if is_output else own.parent.glob(f"{glob.escape(own.stem)}.*"):
            shutil.copy(part, Path(folder, "layer" + part.name.removeprefix(own.stem)))
        yield str(Path(folder, "layer" + own.suffix))
        for part in Path(folder).iterdir() if is_output else ():
            shutil.copy(part, own.with_name(own.stem + part.name.removeprefix("layer")))


@dataclass(kw_only=True)
class MemoryFeatures(Layer):
    """A layer that is already in memory, as the library's are."""

    shapes: np.ndarray
    columns: dict[str, np.ndarray]


class Features:
    """A layer's shapes and attribute columns: only those `wanted`, if it has them all."""

    shapes: np.ndarray
    columns: dict[str, np.ndarray]

    def __init__(self, source: Source, wanted: Collection[str] = ()) -> None:
        layer = as_layer(source)
        self.name = layer.name
        if isinstance(layer, MemoryFeatures):
            self.crs, self.columns, self.shapes = (
                systems.usable(layer.crs),
                dict(layer.columns),
                shapely.force_2d(layer.shapes),
            )
        else:
            self._read(layer, wanted)
        if shapely.is_missing(self.shapes).all() or shapely.is_empty(self.shapes).all():
            raise InputError(f"'{self.name}' has no features with a location. Check its filter and selection.")

    def _read(self, layer: Layer, wanted: Collection[str]) -> None:
        try:
            path, _, chosen = layer.path.partition("|layername=")
            with _plainly_named(path) as readable:
                if not chosen and len(names := [name for name, kind in pyogrio.list_layers(readable) if kind]) > 1:
                    raise InputError(
                        f"'{self.name}' has the layers {listing(names)}. Give it as {path}|layername={names[0]}"
                    )
                which = chosen or next(iter(names), None)
                info = pyogrio.read_info(readable, which)
                few = list(wanted) if wanted and set(wanted) <= set(info["fields"]) else None
                meta, ids, encoded, columns = pyogrio.raw.read(
                    readable, which, columns=few, force_2d=True, return_fids=True
                )
        except (DataSourceError, DataLayerError) as error:
            raise InputError(f"'{self.name}' cannot be read as a vector layer: {error}") from error
        if encoded is None:
            raise InputError(f"'{self.name}' is a table without geometry. Import it with its coordinate columns.")
        self.crs = systems.usable(layer.crs or meta["crs"])
        # QGIS shows a GeoPackage's key as a field.
        self.columns = {info["fid_column"]: ids} if info["fid_column"] else {}
        self.columns.update(zip(meta["fields"], columns, strict=True))
        self.shapes = shapely.from_wkb(encoded, on_invalid="ignore")

    @property
    def bounds(self) -> systems.Bounds:
        west, south, east, north = shapely.total_bounds(self.shapes).tolist()
        return west, south, east, north

    @property
    def dimension(self) -> int:
        """0 for points, 1 for lines and 2 for polygons."""
        return int(shapely.get_dimensions(self.shapes).max())

    def field(self, name: str) -> str:
        """The layer's own spelling of a field name."""
        matches = [field for field in self.columns if field.casefold() == name.strip().casefold()]
        if name not in self.columns and len(matches) != 1:
            raise InputError(f"'{self.name}' has no field '{name}'. It has: {listing(self.columns, 40)}.")
        return name if name in self.columns else matches[0]

    def column(self, name: str) -> np.ndarray:
        return self.columns[self.field(name)]

    def texts(self, name: str) -> np.ndarray:
        """A field as labels, blank where it is NULL."""
        column = self.column(name)
        if column.dtype.kind == "f":
            values, inverse = np.unique(column, return_inverse=True)
            return np.array(["" if np.isnan(value) else f"{value:.15g}" for value in values])[inverse]
        return np.array(["" if value is None else str(value).strip() for value in column])

    def label(self, row: int) -> str:
        """A feature's position, with its first text attribute, which is usually its name."""
        name = next((column[row] for column in self.columns.values() if isinstance(column[row], str)), None)
        return f"feature {row + 1}" + (f" ('{name}')" if name else "")

    def projected(self, crs: str | None) -> np.ndarray:
        """The shapes in another system, repaired where they are invalid."""
        shapes = shapely.transform(self.shapes, lambda points: systems.transform(points, self.crs, crs))
        shapes[~np.isfinite(shapely.bounds(shapes)).all(axis=1)] = None
        return shapely.make_valid(shapes) if self.dimension == 2 else shapes

    def over(self, picture: Grid) -> np.ndarray:
        """The shapes as drawn on a picture. QGIS gives a new layer a CRS even when the picture has none."""
        return self.projected(picture.crs) if picture.crs and self.crs else self.shapes

    def mask(self, grid: Grid, touched: bool = False) -> np.ndarray:
        """The cells whose centres lie in the shapes, or all that are `touched` by them."""
        shapes = self.projected(grid.crs)
        return burn(shapes, np.ones(len(shapes), np.uint8), grid, touched).astype(bool)


def burn(shapes: np.ndarray, codes: np.ndarray, grid: Grid, touched: bool = False) -> np.ndarray:
    """Each shape's code on the cells under it, and 0 elsewhere."""
    present = shapely.is_geometry(shapes) & ~shapely.is_empty(shapes)
    if not present.any():
        return np.zeros(grid.shape, codes.dtype)
    pairs = zip(shapes[present], codes[present].tolist(), strict=True)
    return rasterize(pairs, grid.shape, transform=grid.transform, all_touched=touched, dtype=codes.dtype)


def save(path: str | Path, shapes: np.ndarray, kind: str, columns: Mapping[str, np.ndarray], crs: str | None) -> None:
    path = Path(path)
    if path.suffix.lower() not in VECTOR_DRIVERS:
        raise InputError(f"'{path.name}' must end in one of {', '.join(VECTOR_DRIVERS)}.")
    driver = VECTOR_DRIVERS[path.suffix.lower()]
    if driver == "GeoJSON" and not (crs and systems.parse(crs).to_epsg()):
        raise InputError(f"GeoJSON cannot record this layer's CRS. Save '{path.name}' as .gpkg instead.")
    options = {
        # A user's own field may be called fid, and FlatGeobuf's index would reorder ranked features.
        "GPKG": {"FID": "gossan_fid"} if "fid" in map(str.lower, columns) else {},
        "FlatGeobuf": {"SPATIAL_INDEX": "NO"},
    }
    try:
        with _plainly_named(path, is_output=True) as writable, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            pyogrio.raw.write(
                writable,
                shapely.to_wkb(shapes),
                list(columns.values()),
                list(columns),
                layer=layer_name(path),
                driver=driver,
                geometry_type=kind,
                crs=crs,
                encoding="UTF-8",
                promote_to_multi=kind.startswith("Multi"),
                layer_options=options.get(driver),
            )
        require_whole(path, len(shapes), bool(crs))
    except (DataSourceError, DataLayerError, FeatureError) as error:
        raise InputError(f"'{path.name}' could not be written. Is the disk full? ({error})") from error
