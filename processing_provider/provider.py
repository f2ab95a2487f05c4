"""The `gossan` provider."""

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core_models.specs.catalogue import ALGORITHMS
from ..core_models.specs.layer import VECTOR_DRIVERS
from .algorithm import EngineAlgorithm
from .engine import bench
from .setup import Checking, Installing

ICON = str(Path(__file__).parents[1] / "plugin" / "icon.svg")


class GossanProvider(QgsProcessingProvider):
    ID = "gossan"

    def id(self) -> str:
        return self.ID

    def name(self) -> str:
        return "Gossan"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in VECTOR_DRIVERS]

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def unload(self) -> None:
        bench.release()

    def loadAlgorithms(self) -> None:
        special = {"installengine": Installing, "checkengine": Checking}
        for name, declared in ALGORITHMS.items():
            self.addAlgorithm(special.get(name, EngineAlgorithm)(declared))
        for path in sorted((Path(__file__).parent / "models").glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(path))
            self.addAlgorithm(model)
