"""Hyperspectral netCDF files, such as EMIT's, which keep their wavelengths and their place in other variables."""

import re
from collections.abc import Sequence

import numpy as np
import rasterio
from affine import Affine
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo.grid import Grid
from ..geo.tiling import Tile, read_padded
from ..specs.layer import Layer
from .pictures import UNPLACED

SOURCE = re.compile(r'(?:(?:netcdf|hdf5):"?)?(.+\.nc4?)(?:"?:/*(.+))?', re.IGNORECASE)
# Each of an ENVI header's lists, with the variables that may hold it.
BAND_VARIABLES = {
    "wavelength": ("sensor_band_parameters/wavelengths", "wavelengths", "wavelength"),
    "fwhm": ("sensor_band_parameters/fwhm", "fwhm"),
    "bbl": ("sensor_band_parameters/good_wavelengths", "good_wavelengths"),
}
AXES = (("longitude", "latitude"), ("lon", "lat"), ("x", "y"), ("easting", "northing"))


class NetcdfFile:
    """`source` is GDAL's name for the cube in it, and `header` has its bands as an ENVI header would."""

    def __init__(self, path: str, variable: str | None, name: str) -> None:
        self.path, self.name, self.source = path, name, path
        try:
            with rasterio.open(path) as whole:
                inside = [found[2] for source in whole.subdatasets if (found := SOURCE.fullmatch(source))]
                inside = inside or [whole.tags(1).get("NETCDF_VARNAME", "")]
        except (RasterioError, IndexError) as error:
            raise InputError(f"'{name}' cannot be read as a raster: {error}") from error
        cubes = [found for found in inside if re.search("(reflectance|radiance)$", found, re.IGNORECASE)]
        self.variable = variable or next(iter(sorted(cubes, key=str.lower, reverse=True) or inside))
        if not (variable or cubes or len(inside) == 1):
            raise InputError(
                f"'{name}' has no variable called reflectance. Add the right one to the project, and choose that "
                f"layer: {journal.listing(inside)}."
            )
        if re.search("radiance$|uncertainty$", self.variable, re.IGNORECASE):
            raise InputError(f"'{name}' holds {self.variable}. Give the reflectance, which for EMIT is L2A_RFL.")
        if self.variable:
            self.source = self._named(self.variable)
        lists = {key: self.vector(*names) for key, names in BAND_VARIABLES.items()}
        self.header = {key: ",".join(map(str, values)) for key, values in lists.items() if len(values)}

    @classmethod
    def of(cls, layer: Layer) -> NetcdfFile | None:
        found = SOURCE.fullmatch(layer.path)
        return found and cls(found[1], found[2], layer.name)

    def _named(self, variable: str) -> str:
        return f'NETCDF:"{self.path}":{"/" * ("/" in variable)}{variable}'

    def vector(self, *names: str) -> np.ndarray:
        """The first of these variables that the file has, or an empty array."""
        for name in names:
            try:
                with rasterio.open(self._named(name)) as dataset:
                    return dataset.read(1)[0].astype(float) if dataset.height == 1 else np.empty(0)
            except RasterioError:
                continue
        return np.empty(0)

    def stored(self, variable: str) -> DatasetReader | None:
        """The array as it lies in the file. The netCDF driver may turn it upside down, and reorder its dimensions."""
        try:
            return rasterio.open(f'HDF5:"{self.path}"://{variable}')
        except RasterioError:
            return None

    def bands_last(self, band_count: int, crs: str | None) -> BandsLast | None:
        """None unless the cube is stored as (row, column, band)."""
        stored = self.stored(self.variable)
        if stored is None or stored.width != band_count:
            return None
        if stored.count == band_count and self.stored("location/glt_x") is None:
            return None
        return BandsLast(self, stored, crs)


class BandsLast:
    """Reads whole spectra at once. GDAL would pass over the file for each band, or take the rows for bands.

    `rows` and `columns` give the stored pixel for each cell of `grid`, and are negative where there is none.
    """

    def __init__(self, file: NetcdfFile, stored: DatasetReader, crs: str | None) -> None:
        self.name, self.stored, self.bands = file.name, stored, np.arange(stored.width)
        with rasterio.open(file.source) as shown:
            self.scale, self.offset, self.nodata = shown.scales[0], shown.offsets[0], shown.nodata
            tags = {key.rpartition("#")[2]: text for key, text in shown.tags().items()}
            own = shown.crs.to_wkt() if shown.crs else tags.get("crs_wkt") or tags.get("spatial_ref")
        down, across = file.stored("location/glt_y"), file.stored("location/glt_x")
        if down and across and "geotransform" in tags:
            self.rows, self.columns = down.read(1).astype(np.int32) - 1, across.read(1).astype(np.int32) - 1
            if self.rows.max() >= stored.count or self.columns.max() >= stored.height:
                raise InputError(f"'{self.name}' was cut without its lookup table. Give the whole scene.")
            transform = Affine.from_gdal(*map(float, tags["geotransform"].strip("{}").split(",")))
            self.grid = Grid(transform, self.rows.shape, systems.usable(own or "EPSG:4326"))
            journal.info(f"'{self.name}' is put on the map with its own geometry lookup table.")
            return
        shape = stored.count, stored.height
        transform, is_upside_down, in_degrees = _by_coordinates(file, shape)
        rows = np.arange(shape[0])[:: -1 if is_upside_down else 1]
        self.rows, self.columns = np.broadcast_arrays(rows[:, None], np.arange(shape[1]))
        stated = None if transform == UNPLACED else own or ("EPSG:4326" if in_degrees else None)
        self.grid = Grid(transform, shape, systems.usable(crs or stated))

    def keep(self, positions: Sequence[int]) -> None:
        self.bands = self.bands[list(positions)]

    def read(self, tile: Tile) -> np.ndarray:
        return read_padded(tile, self.grid.shape, len(self.bands), self._read_inside)

    def _read_inside(self, tile: Tile) -> np.ndarray:
        seen = (self.rows[tile.slices] >= 0) & (self.columns[tile.slices] >= 0)
        values = np.full((*tile.shape, len(self.bands)), np.nan, np.float32)
        if seen.any():
            rows, columns = self.rows[tile.slices][seen], self.columns[tile.slices][seen]
            window = Window(self.bands.min(), columns.min(), np.ptp(self.bands) + 1, np.ptp(columns) + 1)
            try:
                block = self.stored.read(list(range(rows.min() + 1, rows.max() + 2)), window=window)
            except RasterioError as error:
                raise InputError(f"'{self.name}' is damaged: {error.__cause__ or error}") from error
            raw = block[rows - rows.min(), columns - columns.min()][:, self.bands - self.bands.min()]
            values[seen] = np.where(raw == self.nodata, np.nan, raw * self.scale + self.offset)
        return values.transpose(2, 0, 1)


def _by_coordinates(file: NetcdfFile, shape: tuple[int, int]) -> tuple[Affine, bool, bool]:
    """A north-up transform, whether the southernmost row is stored first, and whether it is in degrees."""
    for across, down in AXES:
        x, y = file.vector(across), file.vector(down)
        if (len(y), len(x)) == shape and min(shape) > 1:
            width, height = (x[-1] - x[0]) / (len(x) - 1), np.ptp(y) / (len(y) - 1)
            transform = Affine(width, 0, x[0] - width / 2, 0, -height, y.max() + height / 2)
            return transform, bool(y[0] < y[-1]), across.startswith("lon")
    # QGIS shows such a file with its first row at the bottom.
    return UNPLACED, True, False
