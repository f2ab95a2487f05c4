"""Registers the provider with QGIS, and on the desktop the panel and the settings."""

import sys
from typing import Any

from qgis.core import QgsApplication

from ..processing_provider.provider import GossanProvider


class GossanPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: GossanProvider | None = None
        self.desktop: Any = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = GossanProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self.iface:
            # qgis_process has no use for widgets.
            from .desktop import Desktop

            self.desktop = Desktop(self.iface)

    def unload(self) -> None:
        if self.desktop:
            self.desktop.remove()
        QgsApplication.processingRegistry().removeProvider(GossanProvider.ID)
        self.provider = self.desktop = None
        # QGIS forgets only the modules that it saw imported by name, and an upgrade would find the others stale.
        for name in [name for name in sys.modules if name.startswith(f"{__name__.partition('.')[0]}.")]:
            del sys.modules[name]
