"""The ranked targets, to click down."""

from qgis.core import QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QGroupBox, QLabel, QSizePolicy, QSlider, QTreeWidget, QTreeWidgetItem, QVBoxLayout

from ..core_models.specs.defaults import AREA_PERCENT
from ..processing_provider.translation import tr
from .widgets import plain_label, row

STEPS_TO_A_PERCENT, MOST_PERCENT = 2, 25
SETTLING_MILLISECONDS, MOST_LISTED = 300, 300
ZOOM_OUT = 3


class TargetList(QGroupBox):
    share_chosen = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(tr("3. Look at the targets"))
        self.canvas, self.layer_id = canvas, ""
        self.slider, self.share, self.table, self.why = (
            QSlider(Qt.Orientation.Horizontal),
            QLabel(),
            QTreeWidget(),
            plain_label(),
        )
        self.slider.setRange(1, MOST_PERCENT * STEPS_TO_A_PERCENT)
        self.slider.valueChanged.connect(lambda: self.share.setText(f"{self.percent:g}%"))
        self.slider.setValue(round(AREA_PERCENT * STEPS_TO_A_PERCENT))
        self.settling = QTimer(self, singleShot=True, interval=SETTLING_MILLISECONDS)
        self.slider.valueChanged.connect(lambda: self.settling.start())
        self.settling.timeout.connect(self.share_chosen)
        self.table.setHeaderLabels([tr("Target"), tr("Status"), tr("Score"), "km²"])
        self.table.setRootIsDecorated(False)
        self.table.header().setDefaultSectionSize(72)
        self.table.setMinimumHeight(130)
        self.table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.table.currentItemChanged.connect(self._visit)
        layout = QVBoxLayout(self)
        layout.addLayout(row(QLabel(tr("Share of the ground")), self.slider, self.share))
        layout.addWidget(self.why)
        layout.addWidget(self.table, 1)

    @property
    def percent(self) -> float:
        return float(self.slider.value() / STEPS_TO_A_PERCENT)

    @property
    def layer(self) -> QgsVectorLayer | None:
        """None once the user has removed it."""
        return QgsProject.instance().mapLayer(self.layer_id)

    def show_targets(self, layer: QgsVectorLayer) -> None:
        self.layer_id = layer.id()
        self.table.clear()
        self.why.clear()
        statuses = {"new": tr("new"), "near": tr("near"), "known": tr("known")}
        for target in sorted(layer.getFeatures(), key=lambda target: target["rank"])[:MOST_LISTED]:
            status = statuses[target["status"]]
            item = QTreeWidgetItem(
                self.table, [target["target"], status, f"{target['mean_score']:.3f}", f"{target['area_km2']:.2f}"]
            )
            item.setData(0, Qt.ItemDataRole.UserRole, target.id())

    def _visit(self, item: QTreeWidgetItem | None) -> None:
        if item is None or (layer := self.layer) is None:
            return
        target = layer.getFeature(item.data(0, Qt.ItemDataRole.UserRole))
        box = self.canvas.mapSettings().layerExtentToOutputExtent(layer, target.geometry().boundingBox())
        whole = self.canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
        self.canvas.setExtent(box.scaled(ZOOM_OUT).buffered(whole.width() / 50))
        self.canvas.refresh()
        self.canvas.flashFeatureIds(layer, [target.id()])
        text = tr(
            "{target} scores on: {drivers}. Uncertainty {uncertainty:.2f}; {kilometres:.1f} km from a known deposit."
        )
        self.why.setText(
            text.format(
                target=target["target"],
                drivers=target["drivers"] or "?",
                uncertainty=target["uncertainty"] or 0,
                kilometres=(target["nearest_m"] or 0) / 1000,
            )
        )
