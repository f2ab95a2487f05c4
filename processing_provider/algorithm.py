"""What every algorithm does: export its inputs, run its task, and put styled outputs in place."""

from collections.abc import Iterator
from contextlib import nullcontext
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
)
from qgis.PyQt.QtGui import QIcon

from ..core_models.engine.errors import InputError
from ..core_models.engine.staging import staged
from ..core_models.specs.declaration import Algorithm
from . import styles
from .arguments import argument, is_blank
from .engine import loading, run_job
from .export import Exporter
from .parameters import definition_of
from .processes import check_cancelled
from .repeating import has_settings, unsaved
from .sources import given, is_part, sources_of
from .styles import save_styles, style_when_loaded
from .translation import tr


class EngineAlgorithm(QgsProcessingAlgorithm):
    """A declaration as a Processing algorithm."""

    def __init__(self, declared: type[Algorithm]) -> None:
        super().__init__()
        self.declared, self.about = declared, declared.about
        self.styles = {name: getattr(styles, own.style) for name, own in declared.parameters.items() if own.style}

    def name(self) -> str:
        return self.about.name

    def displayName(self) -> str:
        return tr(self.about.title)

    def group(self) -> str:
        return tr(self.about.section)

    def groupId(self) -> str:
        return self.about.subject

    def shortHelpString(self) -> str:
        return "\n".join(escape(tr(paragraph), quote=False) for paragraph in self.about.help)

    def svgIconPath(self) -> str:
        return str(Path(__file__).parent / "icons" / f"{self.groupId()}.svg")

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def createInstance(self) -> "EngineAlgorithm":
        return type(self)(self.declared)

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for name, parameter in self.declared.parameters.items():
            self.addParameter(definition_of(name, parameter))
        for results, output in (
            (self.about.figures, QgsProcessingOutputNumber),
            (self.about.remarks, QgsProcessingOutputString),
            (self.about.truths, QgsProcessingOutputBoolean),
        ):
            for name, label in results.items():
                self.addOutput(output(name, tr(label)))

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        feedback = feedback or QgsProcessingFeedback()
        files, folders = self._destinations(parameters, context)
        try:
            with TemporaryDirectory(dir=QgsProcessingUtils.tempFolder(context), ignore_cleanup_errors=True) as scratch:
                exporter = Exporter(scratch, context, feedback)
                values = self._arguments(parameters, exporter)
                inputs = [
                    source for _, item in self._given(parameters, context) for source in sources_of(item, context)
                ]
                with staged(files, folders, inputs, feedback.pushWarning) as paths:
                    arguments = {name: value for name, value in (values | paths).items() if value is not None}
                    results = self.execute(arguments, scratch, feedback)
                    save_styles(
                        [(paths[name], files[name], style) for name, style in self.styles.items() if name in files]
                    )
                    check_cancelled(feedback)
        except (InputError, OSError) as error:
            raise QgsProcessingException(str(error)) from error
        for name in self.styles.keys() & files.keys():
            style_when_loaded(files[name], self.styles[name], context)
        feedback.setProgress(100)
        return {**files, **folders, **{name.upper(): value for name, value in results.items()}}

    def execute(self, arguments: dict[str, Any], scratch: str, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        return run_job(self.name(), arguments, scratch, feedback)

    def asQgisProcessCommand(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[str, bool]:
        """QGIS names each layer by its source alone, so no command is offered where that would change the answer."""
        differs = any(map(is_part, parameters.values())) or any(
            unsaved(item) or has_settings(item, definition.type() == "multilayer")
            for definition, item in self._given(parameters, context)
            if isinstance(item, QgsMapLayer)
        )
        return ("", False) if differs else super().asQgisProcessCommand(parameters, context)

    def _given(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> Iterator[tuple[QgsProcessingParameterDefinition, QgsMapLayer | str]]:
        for definition in self.parameterDefinitions():
            for item in given(definition, parameters.get(definition.name()), context):
                yield definition, item

    def _arguments(self, parameters: dict[str, Any], exporter: Exporter) -> dict[str, object]:
        inputs = [definition for definition in self.parameterDefinitions() if not definition.isDestination()]
        has_layers = any(definition.type() in ("source", "raster", "multilayer") for definition in inputs)
        with loading(self.name()) if has_layers else nullcontext():
            return {
                own.name(): argument(self.declared.parameters[own.name()], own, parameters, exporter) for own in inputs
            }

    def _destinations(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[dict[str, str], dict[str, str]]:
        """Each is evaluated once, because a temporary output gets a new path every time."""
        files: dict[str, str] = {}
        folders: dict[str, str] = {}
        for definition in self.destinationParameterDefinitions():
            name, kind = definition.name(), definition.type()
            if is_blank(parameters.get(name)) and definition.flags() & Qgis.ProcessingParameterFlag.Optional:
                continue
            if kind in ("fileDestination", "folderDestination"):
                path = self.parameterAsFileOutput(parameters, name, context)
            else:
                path = self.parameterAsOutputLayer(parameters, name, context)
            (folders if kind == "folderDestination" else files)[name] = path
        return files, folders
