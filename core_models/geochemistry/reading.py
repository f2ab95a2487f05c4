"""Assay tables and line files as GeoDataFrames: the library's form of importassays and importlines."""

import os
from collections.abc import Sequence

import geopandas
import shapely

from ..engine.isolation import isolated
from ..geo.labelled import crs_text, optional_layer, to_frame
from ..specs import defaults
from ..specs.geochemistry import AssayTables
from ..specs.magnetics import LineFile
from .importers import import_assays, import_lines
from .importing import CHANGE_COLUMNS, ImportedPoints

type FilePath = str | os.PathLike[str]


@isolated
def read_assays(
    path: FilePath | Sequence[FilePath],
    *,
    crs: object = None,
    sites: geopandas.GeoDataFrame | FilePath | None = None,
    id_field: str = "",
    x_field: str = "",
    y_field: str = "",
    negatives: str = defaults.IMPORT_NEGATIVES,
    merge_repeats: bool = True,
    unit: str = defaults.UNITS[0],
    value_field: str = "",
    sheet: str = "",
    decimal_mark: str = defaults.DECIMAL_MARKS[0],
    encoding: str = defaults.ENCODING,
) -> geopandas.GeoDataFrame:
    """Read a CSV or XLSX table of assays, or join a laboratory's certificates to their `sites`.

    The table has a column for each element, or a row for each sample and element. `crs` is that of its coordinates,
    such as "EPSG:28350", 28350 or a pyproj CRS. The other arguments are the parameters of `importassays`.

    The result has a point for each sample, and each element in one unit: that of its column. A result below a
    detection limit L becomes L / 2, and one above an upper limit becomes the ore-grade result, or else that limit.
    The column `censored` names these values. Missing values are NaN.

    `attrs["changes"]` lists what was changed or left out, as records of field, change, count and detail. A table
    with two plausible readings raises a ValueError that names the argument which settles it.
    """
    given = AssayTables(
        input=[os.fspath(own) for own in ([path] if isinstance(path, str | os.PathLike) else path)],
        sites=optional_layer(sites, "sites"),
        id_field=id_field,
        x_field=x_field,
        y_field=y_field,
        crs=crs_text(crs),
        negatives=negatives,
        merge_repeats=merge_repeats,
        unit=unit,
        value_field=value_field,
        sheet=sheet,
        decimal_mark=decimal_mark,
        encoding=encoding,
    )
    return _frame(import_assays(given))


@isolated
def read_lines(
    path: FilePath,
    *,
    crs: object = None,
    x_field: str = "",
    y_field: str = "",
    decimal_mark: str = defaults.DECIMAL_MARKS[0],
    encoding: str = defaults.ENCODING,
) -> geopandas.GeoDataFrame:
    """Read flight lines from Geosoft XYZ, ASEG-GDF2 (the .dat or the .dfn), CSV or XLSX.

    `crs` comes before the file's own. The other arguments are the parameters of `importlines`.

    The result has a point for each reading, in the file's order, and a column for each channel in the file's own
    units. Dummies are NaN, and negative readings stay as they are. Headings such as `Line 1010` become the column
    `line`. `attrs["changes"]` lists what was changed or left out, as records of field, change, count and detail.
    """
    given = LineFile(
        input=os.fspath(path),
        x_field=x_field,
        y_field=y_field,
        crs=crs_text(crs),
        decimal_mark=decimal_mark,
        encoding=encoding,
    )
    return _frame(import_lines(given))


def _frame(points: ImportedPoints) -> geopandas.GeoDataFrame:
    # A WKT column may have the name that the frame needs for its points.
    fields = {name + "_text" * (name == "geometry"): cells for name, cells in points.fields().items()}
    frame = to_frame(shapely.points(points.places), fields, points.crs)
    frame.attrs["changes"] = [dict(zip(CHANGE_COLUMNS, change, strict=True)) for change in points.changes]
    return frame
