"""Small widgets for the panel."""

from qgis.PyQt.QtCore import QPointF, Qt, QUrl
from qgis.PyQt.QtGui import QColor, QDesktopServices, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QWidget

from ..processing_provider.translation import tr


def plain_label(text: str = "") -> QLabel:
    """Qt would otherwise take a layer called <b> as markup."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setWordWrap(True)
    label.setText(text)
    return label


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


class ReportButton(QPushButton):
    """Opens a report in the browser, once there is one."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(self.path)))
        self.point_to("")

    def point_to(self, path: str) -> None:
        self.path = path
        self.setEnabled(bool(path))


class Curve(QWidget):
    """The loss of the network that is training now, with the earlier ones faint behind it."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(80)
        self.clear()

    def clear(self) -> None:
        self.runs: list[list[tuple[int, float]]] = []
        self.hide()

    def add(self, step: int, loss: float) -> None:
        if not self.runs or step <= self.runs[-1][-1][0]:
            self.runs.append([])
        self.runs[-1].append((step, loss))
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        steps, top = (max((point[axis] for run in self.runs for point in run), default=0) or 1 for axis in (0, 1))
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        painter.drawText(self.rect().adjusted(0, 2, -4, 0), Qt.AlignmentFlag.AlignRight, tr("Training loss"))
        for run in self.runs:
            painter.setPen(QPen(QColor(181, 69, 27, 255 if run is self.runs[-1] else 45), 1.5))
            painter.drawPolyline(
                QPolygonF(
                    [QPointF(self.width() * step / steps, (self.height() - 2) * (1 - loss / top)) for step, loss in run]
                )
            )
        painter.end()
