"""Grids as vendors deliver them: Geosoft GRD, and whatever GDAL reads."""

from dataclasses import replace
from pathlib import Path

from ..engine import journal
from ..engine.errors import InputError
from ..formats.geosoft import is_geosoft, read_geosoft
from ..geo import crs as systems
from ..geo import rasters
from ..geo.band import Band
from ..geo.tiling import ArrayBands, Bands, tiles
from ..specs.layer import Layer


def copy_grid(file: str | Path, output: rasters.Target, crs: str | None, zmap_extent: str) -> None:
    """No value is resampled. `crs` comes before the file's own."""
    path = Path(file).absolute()
    if not path.exists():
        raise InputError(f"There is no file at {path}.")
    source: Bands
    if path.is_file() and is_geosoft(path):
        values, grid = read_geosoft(path)
        source, bands = ArrayBands(values[None]), [Band(path.stem)]
    else:
        zipped = path.suffix.lower() == ".gz"
        raster = rasters.Raster(Layer(f"/vsigzip/{path}", Path(path.stem).stem) if zipped else path, zmap_extent)
        raster.require_values()
        source, grid, bands = raster, raster.grid, raster.bands
    grid = replace(grid, crs=systems.usable(crs) or _with_code(grid.crs))
    if grid.crs is None:
        journal.warn(f"'{path.name}' records no CRS. Set CRS, or keep a Geosoft grid's .xml file beside it.")
    with rasters.create(output, grid, bands) as write:
        for tile in journal.counted(tiles(grid.shape)):
            write(tile, source.read(tile))


def _with_code(crs: str | None) -> str | None:
    """Vendors spell systems out, and without a code their datum is not shifted on reprojection."""
    code = systems.parse(crs).to_epsg() if crs else None
    return f"EPSG:{code}" if code else crs
