"""A reference to a layer, with what the user has set on it in QGIS. Standard library only."""

import os
import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

VECTOR_DRIVERS = {".gpkg": "GPKG", ".shp": "ESRI Shapefile", ".geojson": "GeoJSON", ".fgb": "FlatGeobuf"}
TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls")
GATAN_ENDINGS = (".dm3", ".dm4")
# A class raster's metadata item: JSON rows of code, name and colour.
TRAINING_SITES_TAG = "GOSSAN_TRAINING_SITES"
LEGEND_TAG = "GOSSAN_LEGEND"


@dataclass
class Layer:
    """`crs` is WKT or an authority code, and overrides the file's own.

    For each raster band, `nodata` holds the ranges (low, high) that count as nodata, and `own_nodata`
    says whether the file's value does too.
    """

    path: str
    name: str = ""
    crs: str | None = None
    nodata: list[list[tuple[float, float]]] = field(default_factory=list)
    own_nodata: list[bool] = field(default_factory=list)
    is_vector: bool = False


Source = Layer | str | os.PathLike[str]
# {"bounds": (west, south, east, north), "crs": ...}; without a CRS it is in the input's own.
Extent = Mapping[str, Any]


def layer_name(path: Path) -> str:
    """For the layer in a new file. A GeoPackage's may not start with punctuation."""
    return path.stem.lstrip(string.punctuation) or "layer"


def as_layer(source: Source) -> Layer:
    if isinstance(source, Layer):
        layer = source
    else:
        file, _, chosen = os.fspath(source).partition("|layername=")
        layer = Layer(os.fspath(source), chosen, is_vector=Path(file).suffix.lower() in VECTOR_DRIVERS)
    layer.name = layer.name or Path(layer.path).stem
    return layer
