"""Layers as files that the engine can read, holding what the user sees in QGIS."""

import math
import sys
from itertools import count, islice
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsProviderRegistry,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ..core_models.engine import completeness
from ..core_models.specs.layer import TABLE_ENDINGS, Layer
from .processes import check_cancelled
from .sources import file_of

FEATURES_AT_ONCE = 5_000
LARGEST = sys.float_info.max


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else None


class Exporter:
    def __init__(self, scratch: str, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> None:
        self.paths = (str(Path(scratch, f"input{number}")) for number in count())
        self.context, self.feedback = context, feedback

    def layer(self, layer: QgsMapLayer) -> Layer:
        if isinstance(layer, QgsVectorLayer):
            return self.features(QgsProcessingFeatureSource(layer, self.context), layer, True)
        if not isinstance(layer, QgsRasterLayer):
            raise QgsProcessingException(f"'{layer.name()}' is neither a raster nor a vector layer.")
        on_disk = layer.providerType() == "gdal" and not layer.source().startswith("/vsimem/")
        return Layer(
            layer.source() if on_disk else self._copy_cells(layer),
            name_of(layer),
            crs_text(layer.crs()),
            *nodata_of(layer),
        )

    def features(self, source: QgsProcessingFeatureSource, layer: QgsVectorLayer | None, is_whole: bool) -> Layer:
        name = name_of(layer) if layer else source.sourceName()
        if source.wkbType() == Qgis.WkbType.NoGeometry:
            raise QgsProcessingException(
                f"'{name}' is a table without geometry. Make points of it with 'Import assays' first."
            )
        path = (is_whole and layer and _as_stored(layer)) or self._copy_features(source, name)
        return Layer(path, name, crs_text(source.sourceCrs()), is_vector=True)

    def table(self, layer: QgsVectorLayer, is_whole: bool) -> Layer:
        """The file itself, because the engine finds its header and its coordinates."""
        path = file_of(layer)
        if not path.lower().endswith(TABLE_ENDINGS) or not is_whole or layer.subsetString() or layer.isModified():
            raise QgsProcessingException(
                f"'{name_of(layer)}' is a table without geometry. Save the rows that you want as a CSV, and give that."
            )
        return Layer(path, name_of(layer))

    def _copy_features(self, source: QgsProcessingFeatureSource, name: str) -> str:
        path, options = f"{next(self.paths)}.fgb", QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.fileEncoding, options.layerOptions = "FlatGeobuf", "UTF-8", ["SPATIAL_INDEX=NO"]
        # Unknown, because one shapefile may hold both single and multipart shapes.
        writer = QgsVectorFileWriter.create(
            path,
            source.fields(),
            Qgis.WkbType.Unknown,
            QgsCoordinateReferenceSystem(),
            self.context.transformContext(),
            options,
        )
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        features, failed = source.getFeatures(QgsFeatureRequest(), unchecked), bool(writer.errorMessage())
        located = 0
        while not failed and (batch := list(islice(features, FEATURES_AT_ONCE))):
            failed = not writer.addFeatures(batch)
            # Some versions of GDAL leave out the others.
            located += sum(not feature.geometry().isEmpty() for feature in batch)
            check_cancelled(self.feedback)
        message = writer.errorMessage()
        del writer
        if failed or not completeness.is_whole(Path(path), located):
            raise QgsProcessingException(f"'{name}' could not be copied for the engine. Is the disk full? {message}")
        return path

    def _copy_cells(self, layer: QgsRasterLayer) -> str:
        if not layer.width():
            raise QgsProcessingException(f"'{layer.name()}' has no cells of its own. Save it as a GeoTIFF first.")
        path, pipe = f"{next(self.paths)}.tif", QgsRasterPipe()
        pipe.set(layer.dataProvider().clone())
        outcome = QgsRasterFileWriter(path).writeRaster(
            pipe, layer.width(), layer.height(), layer.extent(), layer.crs(), self.context.transformContext()
        )
        if outcome != Qgis.RasterFileWriterResult.Success or not _has_last_row(path):
            raise QgsProcessingException(
                f"'{layer.name()}' could not be copied for the engine. Is the disk full? If not, save it as a GeoTIFF."
            )
        return path


def _has_last_row(path: str) -> bool:
    """GDAL writes it on closing, where a failure raises nothing."""
    try:
        dataset = gdal.Open(path)
        return bool(dataset and dataset.ReadRaster(0, dataset.RasterYSize - 1, dataset.RasterXSize, 1))
    except RuntimeError:
        return False


def _as_stored(layer: QgsVectorLayer) -> str:
    """Where the engine can read the layer for itself, if QGIS shows just what a GeoPackage holds; else blank."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path, chosen = str(parts.get("path") or ""), parts.get("layerName")
    plain = layer.source() == (f"{path}|layername={chosen}" if chosen else path) and path.lower().endswith(".gpkg")
    if not (plain and layer.providerType() == "ogr" and layer.crs().isValid() and Path(path).is_file()):
        return ""
    if layer.isEditable() or layer.subsetString() or layer.fields().names() != layer.dataProvider().fields().names():
        return ""
    # Without a name QGIS opens the first of several layers, where the engine would ask which.
    return layer.source() if chosen or layer.dataProvider().subLayerCount() == 1 else ""


def name_of(layer: QgsMapLayer) -> str:
    """Bands are named after layers, so a file must give the same name from a script as from a project."""
    path = Path(file_of(layer))
    return str(path.stem if layer.name() in (path.name, layer.source()) else layer.name())


def nodata_of(layer: QgsRasterLayer) -> tuple[list[list[tuple[float, float]]], list[bool]]:
    """For each band, the ranges that are set in QGIS, and whether the file's own value counts too."""
    provider, bands = layer.dataProvider(), range(1, layer.bandCount() + 1)
    ranges = [[_limits(span.min(), span.max()) for span in provider.userNoDataValues(band)] for band in bands]
    # A band without a nodata value of its own also reports that it does not use one.
    return ranges, [provider.useSourceNoDataValue(band) or not provider.sourceHasNoDataValue(band) for band in bands]


def _limits(low: float, high: float) -> tuple[float, float]:
    return -LARGEST if math.isnan(low) else low, LARGEST if math.isnan(high) else high
