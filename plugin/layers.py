"""Putting results into the project. They carry their own styles."""

from collections.abc import Mapping
from pathlib import Path

from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsMarkerSymbol, QgsProject, QgsRasterLayer, QgsVectorLayer


def opened(path: str | Path, name: str) -> QgsMapLayer:
    return QgsRasterLayer(str(path), name) if Path(path).suffix == ".tif" else QgsVectorLayer(str(path), name)


def points(path: Path, name: str, shape: str, colour: str, size: float) -> QgsVectorLayer:
    layer = QgsVectorLayer(str(path), name)
    symbol = {"name": shape, "color": colour, "outline_color": "black", "size": str(size)}
    layer.renderer().setSymbol(QgsMarkerSymbol.createSimple(symbol))
    return layer


def add_group(name: str, layers: Mapping[QgsMapLayer, bool]) -> QgsLayerTreeGroup:
    """At the top of the project. Each layer comes with whether it shows."""
    group = QgsProject.instance().layerTreeRoot().insertGroup(0, name)
    for layer, is_shown in layers.items():
        node = group.addLayer(QgsProject.instance().addMapLayer(layer, False))
        node.setItemVisibilityChecked(is_shown)
        node.setExpanded(is_shown)
    return group
