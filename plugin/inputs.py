"""The panel's choice of layers."""

from pathlib import Path

from qgis.core import Qgis, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import (
    QgsCheckableComboBox,
    QgsCollapsibleGroupBoxBasic,
    QgsDoubleSpinBox,
    QgsFileWidget,
    QgsMapLayerComboBox,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFormLayout, QLineEdit

from ..processing_provider.translation import tr
from .runner import Parameters
from .widgets import row


def _layer_box(kind: Qgis.LayerFilter) -> QgsMapLayerComboBox:
    box = QgsMapLayerComboBox()
    box.setFilters(kind)
    box.setAllowEmptyLayer(True)
    box.setLayer(None)
    return box


def _angle_box(limit: int, blank: str) -> QgsDoubleSpinBox:
    box = QgsDoubleSpinBox()
    box.setRange(-limit - 1, limit)
    box.setSuffix("°")
    box.setClearValueMode(QgsDoubleSpinBox.ClearValueMode.MinimumValue, blank)
    box.clear()
    return box


class Inputs(QgsCollapsibleGroupBoxBasic):
    def __init__(self) -> None:
        super().__init__(tr("1. Choose the data"))
        self.samples, self.magnetics = _layer_box(Qgis.LayerFilter.PointLayer), _layer_box(Qgis.LayerFilter.RasterLayer)
        self.deposits, self.evidence = _layer_box(Qgis.LayerFilter.HasGeometry), QgsCheckableComboBox()
        self.inclination, self.declination = _angle_box(90, tr("Inclination")), _angle_box(180, tr("Declination"))
        self.date, self.folder = QLineEdit(placeholderText="1998-06-30"), QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.setFilePath(str(Path.home() / "Gossan"))
        self.form = QFormLayout(self)
        self.form.addRow(tr("Samples"), self.samples)
        self.form.addRow(tr("Magnetic grid"), self.magnetics)
        self.form.addRow(tr("Field direction"), row(self.inclination, self.declination))
        self.form.addRow(tr("Or the survey date"), self.date)
        self.form.addRow(tr("More evidence"), self.evidence)
        self.form.addRow(tr("Known deposits"), self.deposits)
        self.form.addRow(tr("Save results in"), self.folder)
        QgsProject.instance().layersAdded.connect(self.list_evidence)
        QgsProject.instance().layersRemoved.connect(self.list_evidence)
        self.list_evidence()

    def list_evidence(self) -> None:
        """Rasters, and lines such as faults. Polygons need a field, which the algorithm's own dialog asks for."""
        ticked = self.evidence.checkedItemsData()
        self.evidence.clear()
        for key, layer in QgsProject.instance().mapLayers().items():
            is_lines = isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Line
            if is_lines or (isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"):
                state = Qt.CheckState.Checked if key in ticked else Qt.CheckState.Unchecked
                self.evidence.addItemWithCheckState(layer.name(), state, key)

    def parameters(self) -> Parameters:
        """For mapprospectivity."""
        boxes = {"SAMPLES": self.samples, "MAGNETICS": self.magnetics, "DEPOSITS": self.deposits}
        chosen: Parameters = {name: box.currentLayer().id() for name, box in boxes.items() if box.currentLayer()}
        angles = {"INCLINATION": self.inclination, "DECLINATION": self.declination}
        others = {
            "EVIDENCE": [key for key in self.evidence.checkedItemsData() if key not in chosen.values()],
            "SURVEY_DATE": self.date.text().strip(),
        }
        chosen |= {name: box.value() for name, box in angles.items() if box.value() > box.minimum()}
        return chosen | {name: value for name, value in others.items() if value}
