"""Gossan's page under Settings > Options."""

from collections.abc import Callable

from qgis.core import QgsSettings
from qgis.gui import QgsFileWidget, QgsOptionsPageWidget, QgsOptionsWidgetFactory
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QLabel, QPushButton, QSpinBox, QWidget

from ..core_models.specs.defaults import DEVICES
from ..processing_provider.interpreter import (
    DEVICE_SETTING,
    PYTHON_SETTING,
    THREADS_SETTING,
    available_python,
    is_out_of_date,
)
from ..processing_provider.provider import ICON
from ..processing_provider.translation import tr
from .widgets import plain_label


def engine_absence() -> str:
    if is_out_of_date():
        return tr("The engine is out of date. Install it again for this version of Gossan.")
    return tr("The engine is not installed.")


class SettingsPage(QgsOptionsPageWidget):
    def __init__(self, parent: QWidget | None, install: Callable[[], None]) -> None:
        super().__init__(parent)
        self.setObjectName("gossanSettings")
        settings, form = QgsSettings(), QFormLayout(self)
        self.python, self.device, self.threads = QgsFileWidget(), QComboBox(), QSpinBox()
        self.python.setFilePath(settings.value(PYTHON_SETTING, "", str))
        self.device.addItems(DEVICES)
        self.device.setCurrentText(settings.value(DEVICE_SETTING, DEVICES[0], str))
        self.threads.setRange(0, 256)
        self.threads.setSpecialValueText(tr("No limit"))
        self.threads.setValue(settings.value(THREADS_SETTING, 0, int))
        button = QPushButton(tr("Install the engine"))
        button.clicked.connect(install)
        form.addRow(tr("The engine's Python"), plain_label(str(available_python() or engine_absence())))
        form.addRow(QLabel(), button)
        form.addRow(tr("Use this Python instead"), self.python)
        form.addRow(tr("Device, where an algorithm says auto"), self.device)
        form.addRow(tr("Threads"), self.threads)

    def apply(self) -> None:
        settings = QgsSettings()
        settings.setValue(PYTHON_SETTING, self.python.filePath())
        settings.setValue(DEVICE_SETTING, self.device.currentText())
        settings.setValue(THREADS_SETTING, self.threads.value())


class SettingsFactory(QgsOptionsWidgetFactory):
    def __init__(self, install: Callable[[], None]) -> None:
        super().__init__("Gossan", QIcon(ICON))
        self.install = install

    def createWidget(self, parent: QWidget | None = None) -> SettingsPage:
        return SettingsPage(parent, self.install)
