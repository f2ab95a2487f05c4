"""Registers the provider with QGIS, on the desktop and in qgis_process."""

from qgis.core import QgsApplication

from ..processing_provider.provider import GossanProvider


class GossanPlugin:
    def __init__(self) -> None:
        self.provider: GossanProvider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = GossanProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(GossanProvider.ID)
        self.provider = None
