"""All that Gossan adds to the QGIS window."""

from qgis.core import Qgis
from qgis.gui import QgisInterface, QgsMessageBarItem
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QPushButton

from ..processing_provider.interpreter import alarm, is_out_of_date
from ..processing_provider.provider import ICON
from ..processing_provider.translation import tr
from .panel import Panel
from .settings import SettingsFactory, engine_absence

MENU = "&Gossan"


class Desktop(QObject):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self.iface = iface
        self.offer: QgsMessageBarItem | None = None
        self.panel = Panel(iface.mapCanvas())
        iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel)
        self.panel.hide()
        self.toggle = QAction(QIcon(ICON), tr("Prospectivity panel"), self)
        self.panel.setToggleVisibilityAction(self.toggle)
        self.actions = [self.toggle]
        for text, work in (
            (tr("Open the demo"), self.panel.open_demo),
            (tr("Install the engine"), self.panel.install_engine),
        ):
            self.actions.append(QAction(text, self))
            self.actions[-1].triggered.connect(work)
        for action in self.actions:
            iface.addPluginToMenu(MENU, action)
        iface.addToolBarIcon(self.toggle)
        self.settings = SettingsFactory(self.panel.install_engine)
        iface.registerOptionsWidgetFactory(self.settings)
        alarm.missing.connect(self.offer_engine)
        if is_out_of_date():
            self.offer_engine()

    def offer_engine(self) -> None:
        self._withdraw_offer()
        self.offer = self.iface.messageBar().createMessage("Gossan", engine_absence())
        button = QPushButton(tr("Install the engine"))
        button.clicked.connect(self.panel.install_engine)
        button.clicked.connect(self._withdraw_offer)
        self.offer.layout().addWidget(button)
        self.iface.messageBar().pushWidget(self.offer, Qgis.MessageLevel.Warning, 0)

    def _withdraw_offer(self) -> None:
        if self.offer is not None and not sip.isdeleted(self.offer):
            self.iface.messageBar().popWidget(self.offer)
        self.offer = None

    def remove(self) -> None:
        alarm.missing.disconnect(self.offer_engine)
        self._withdraw_offer()
        self.iface.unregisterOptionsWidgetFactory(self.settings)
        self.iface.removeToolBarIcon(self.toggle)
        for action in self.actions:
            self.iface.removePluginMenu(MENU, action)
        self.panel.runner.stop()
        self.iface.removeDockWidget(self.panel)
        # At once, so that a reload does not find the old panel still there.
        sip.delete(self.panel)
