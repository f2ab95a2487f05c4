"""Algorithms that install and test the engine. They work without one."""

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsProcessingOutputBoolean

from .. import parameters as p
from ..algorithm import EngineAlgorithm
from ..installer import install
from ..interpreter import chosen_python
from ..pins import PYTHON
from ..translation import tr
from ..uv import PYPI

SECTION = "Engine"


class InstallEngine(EngineAlgorithm):
    """Downloads the Python packages that do Gossan's calculations, into a private folder. It needs no administrator,
    and changes nothing in QGIS.

    It needs up to 3 GB of disk, or 10 GB with an NVIDIA GPU. You can cancel it and run it again. It uses the proxy that
    is set in QGIS.
    """

    title, section = "Install the engine", SECTION
    remarks = {"PYTHON": "The engine's Python"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.switch("GPU", "Use an NVIDIA GPU if one works", True),
            *p.advanced(
                p.folder(
                    "WHEELS",
                    "Folder of wheels",
                    help="For a computer that is offline. It then needs a Python of its own.",
                ),
                p.file(
                    "BASE_PYTHON",
                    "Python to build on",
                    "Programs (*)",
                    help=f"Python {PYTHON}. Blank: a private one is downloaded.",
                ),
                p.text("INDEX", "Package index", PYPI, help="A mirror's https address."),
            ),
        ]

    def execute(self, arguments: dict[str, Any], scratch: str, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        index, wheels = arguments.get("index", PYPI), arguments.get("wheels")
        if not index.startswith("https://"):
            raise QgsProcessingException(
                "INDEX must start with https://, so that the downloads cannot be tampered with."
            )
        python = install(
            arguments.get("gpu", True),
            wheels and Path(wheels),
            arguments.get("base_python", ""),
            index,
            scratch,
            feedback,
        )
        if chosen := chosen_python():
            feedback.pushWarning(
                f"Gossan still uses {chosen}. Clear it under Settings > Options > Gossan, or unset GOSSAN_PYTHON."
            )
        return {"python": str(python)}


class CheckEngine(EngineAlgorithm):
    """Says which Python runs the engine, its packages' versions and its GPU, and what to do about any problem."""

    title, section = "Check the engine", SECTION
    remarks = {"PYTHON": "The engine's Python", "GPU": "GPU", "PROBLEMS": "Problems"}

    def parameters(self) -> list[p.Parameter]:
        return []

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputBoolean("READY", tr("The engine works")))

    def execute(self, arguments: dict[str, Any], scratch: str, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        try:
            return super().execute(arguments, scratch, feedback)
        except (QgsProcessingException, OSError) as error:
            feedback.pushWarning(str(error))
            return {"ready": False, "python": "", "gpu": "", "problems": str(error)}
