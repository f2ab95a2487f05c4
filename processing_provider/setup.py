"""The two algorithms that must work without an engine."""

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback

from ..core_models.specs.engine import InstallEngine
from .algorithm import EngineAlgorithm
from .installer import install
from .interpreter import chosen_python


class Installing(EngineAlgorithm):
    def execute(self, arguments: dict[str, Any], scratch: str, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        job = InstallEngine.of(arguments)
        if not job.index.startswith("https://"):
            raise QgsProcessingException(
                "INDEX must start with https://, so that the downloads cannot be tampered with."
            )
        wheels = Path(job.wheels) if job.wheels else None
        python = install(job.gpu, wheels, job.base_python or "", job.index, scratch, feedback)
        if chosen := chosen_python():
            feedback.pushWarning(
                f"Gossan still uses {chosen}. Clear it under Settings > Options > Gossan, or unset GOSSAN_PYTHON."
            )
        return {"python": str(python)}


class Checking(EngineAlgorithm):
    def execute(self, arguments: dict[str, Any], scratch: str, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        try:
            return super().execute(arguments, scratch, feedback)
        except (QgsProcessingException, OSError) as error:
            feedback.pushWarning(str(error))
            return {"ready": False, "python": "", "gpu": "", "problems": str(error)}
