"""What a layer has in QGIS that its source lacks, so that a command given only the source would answer differently."""

from pathlib import Path

from qgis.core import QgsMapLayer, QgsRasterLayer, QgsVectorLayer

from .export import name_of, nodata_of
from .sources import file_of
from .translation import tr

MADE_IN_QGIS = ("memory", "virtual")


def unsaved(layer: QgsMapLayer) -> str:
    """Why not even a project file can pass the layer on, with {} for its name; or blank."""
    if layer.providerType() in MADE_IN_QGIS or layer.source().startswith("/vsimem/"):
        return tr("'{}' exists only in QGIS. Save it as a file, and choose that.")
    if isinstance(layer, QgsVectorLayer) and layer.isModified():
        return tr("'{}' has unsaved edits. Save them first.")
    if isinstance(layer, QgsVectorLayer) and layer.fields().names() != layer.dataProvider().fields().names():
        return tr("'{}' has joined or virtual fields. Export it to a file, and choose that.")
    return ""


def has_settings(layer: QgsMapLayer, names_bands: bool) -> bool:
    """Whether the project gives it a CRS, nodata, an encoding or a name that counts. A filter is in its source."""
    provider = layer.dataProvider()
    if provider is None:
        return False
    if layer.crs() != provider.crs() or (names_bands and name_of(layer) != Path(file_of(layer)).stem):
        return True
    if isinstance(layer, QgsRasterLayer):
        ranges, own = nodata_of(layer)
        return any(ranges) or not all(own)
    if not file_of(layer).lower().endswith(".shp"):
        return False
    afresh = QgsVectorLayer(layer.source(), "", "ogr", QgsVectorLayer.LayerOptions(False))
    return bool(afresh.isValid() and provider.encoding() != afresh.dataProvider().encoding())
