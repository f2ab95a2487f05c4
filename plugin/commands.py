"""A qgis_process command that gives the same answer as the panel."""

import shlex
import sys
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProcessingUtils, QgsProject, QgsRasterLayer

from ..core_models.engine.completeness import require_whole
from ..core_models.engine.errors import InputError
from ..processing_provider.repeating import has_settings, unsaved
from ..processing_provider.sources import file_of, given
from ..processing_provider.translation import tr
from .runner import Parameters, algorithm, new_context


def command_for(name: str, parameters: Parameters, project_file: Path) -> str:
    """Layers that have settings of their own are saved in `project_file`, which the command then opens."""
    context, project, pairs = new_context(), QgsProject(), []
    for key, value in parameters.items():
        definition = algorithm(name).parameterDefinition(key)
        for item in list(given(definition, value, context)) or [value]:
            text = _passed(item, definition.type() == "multilayer", project) if isinstance(item, QgsMapLayer) else item
            pairs.append(f"{key}={text}")
    options = [f"--PROJECT_PATH={project_file}"] if project.count() else []
    if options:
        _save(project, project_file)
    return " ".join(map(_quoted, ["qgis_process", "run", f"gossan:{name}", *options, "--", *pairs]))


def _passed(layer: QgsMapLayer, names_bands: bool, project: QgsProject) -> str:
    if reason := unsaved(layer):
        raise InputError(reason.format(layer.name()))
    if not has_settings(layer, names_bands):
        return str(QgsProcessingUtils.layerToStringIdentifier(layer))
    if not file_of(layer):
        # Its source may hold a password, which is not to be saved beside the results.
        reason = tr(
            "'{}' has a name, CRS or nodata that only this project knows. Export it to a file, and choose that."
        )
        raise InputError(reason.format(layer.name()))
    copy = layer.clone()
    if isinstance(layer, QgsRasterLayer):
        for band in range(1, layer.bandCount() + 1):
            copy.dataProvider().setUserNoDataValue(band, layer.dataProvider().userNoDataValues(band))
            copy.dataProvider().setUseSourceNoDataValue(band, layer.dataProvider().useSourceNoDataValue(band))
    return str(project.addMapLayer(copy).id())


def _save(project: QgsProject, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    project.write(str(file))
    require_whole(file)


def _quoted(word: str) -> str:
    """Windows's command prompt knows only double quotes."""
    plain = shlex.quote(word)
    return '"' + word.replace('"', '""') + '"' if sys.platform == "win32" and plain != word else plain
