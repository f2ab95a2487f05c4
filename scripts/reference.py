"""Writes docs/algorithms.md, and the engine's own list of parameters, from the algorithms themselves."""

import importlib
import json
import sys
from html import unescape
from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingParameterDefinition,
    QgsProcessingProvider,
)

from .package import ROOT
from .profile import Profile

INTRODUCTION = """# Algorithm reference

Generated from the code by `make reference`. Run an algorithm as `qgis_process run gossan:ID -- NAME=value`, and
repeat a name to give a list. **Bold** parameters are required, and outputs are marked →. Choices go by name.
"""
KINDS = {
    **dict.fromkeys(("source", "raster", "multilayer", "file"), "path"),
    **{"enum": "choice", "boolean": "switch", "extent": "extent", "band": "integer", "number": "number"},
    "folderDestination": "output folder",
}


def _row(parameter: QgsProcessingParameterDefinition) -> str:
    optional = parameter.flags() & Qgis.ProcessingParameterFlag.Optional
    name = f"`{parameter.name()}`" if optional else f"**`{parameter.name()}`**"
    options = ": " + ", ".join(f"`{option}`" for option in parameter.options()) if parameter.type() == "enum" else ""
    default = parameter.defaultValue()
    shown = "all" if isinstance(default, list) else "" if default is None else f"`{default}`"
    meaning = f"{parameter.description()}{options}. {parameter.help()}".strip()
    return f"| {'→ ' * parameter.isDestination()}{name} | {meaning} | {shown} |"


def _section(algorithm: QgsProcessingAlgorithm) -> str:
    lines = [
        f"## {algorithm.name()}",
        "",
        f"**{algorithm.displayName()}.** "
        + unescape(algorithm.shortHelpString()).replace("\n", "\n\n").replace("<", "\\<"),
    ]
    lines += ["", "| Parameter | Meaning | Default |", "|---|---|---|", *map(_row, algorithm.parameterDefinitions())]
    if results := [own.name() for own in algorithm.outputDefinitions() if not own.autoCreated()]:
        lines += ["", "Also returns " + ", ".join(f"`{name}`" for name in results) + "."]
    return "\n".join(lines) + "\n"


def _definition(parameter: QgsProcessingParameterDefinition) -> dict[str, object]:
    kind = KINDS.get(parameter.type(), "output" if parameter.isDestination() else "text")
    own: dict[str, object] = {"kind": kind, "meaning": f"{parameter.description()}. {parameter.help()}".strip()}
    if parameter.type() == "number":
        is_whole = parameter.dataType() == Qgis.ProcessingNumberParameterType.Integer
        own |= {"kind": "integer" if is_whole else "number", "low": parameter.minimum(), "high": parameter.maximum()}
    elif parameter.type() == "band":
        own |= {"low": 1, "high": 65_535}
    elif kind == "choice":
        own["options"] = parameter.options()
    if parameter.type() == "multilayer" or (parameter.type() in ("enum", "field") and parameter.allowMultiple()):
        own["several"] = True
    if not parameter.flags() & Qgis.ProcessingParameterFlag.Optional:
        own["required"] = True
    return own | ({} if parameter.defaultValue() is None else {"default": parameter.defaultValue()})


def _algorithms(provider: QgsProcessingProvider) -> list[QgsProcessingAlgorithm]:
    classes = importlib.import_module("gossan.processing_provider.algorithms").ALGORITHMS
    return [provider.algorithm(algorithm.__name__.lower()) for algorithm in classes]


def definitions(provider: QgsProcessingProvider) -> str:
    """JSON with a line for each algorithm that has a task."""
    lines = []
    for algorithm in _algorithms(provider):
        if (ROOT / "core_models" / "tasks" / f"{algorithm.name()}.py").is_file():
            parameters = {parameter.name(): _definition(parameter) for parameter in algorithm.parameterDefinitions()}
            own = {"title": algorithm.title, "help": algorithm.paragraphs(), "parameters": parameters}
            lines.append(f'"{algorithm.name()}": {json.dumps(own)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def reference(provider: QgsProcessingProvider) -> str:
    algorithms = _algorithms(provider)
    groups: dict[str, list[str]] = {}
    for algorithm in algorithms:
        groups.setdefault(algorithm.group(), []).append(f"[{algorithm.name()}](#{algorithm.name()})")
    contents = "".join(f"- {group}: {', '.join(links)}\n" for group, links in groups.items())
    return "\n".join([INTRODUCTION, contents, *map(_section, algorithms)])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        sys.path.insert(0, str(Profile(Path(folder)).plugins))
        application = QgsApplication([], False)
        application.initQgis()
        plugin = importlib.import_module("gossan").classFactory(None)
        plugin.initProcessing()
        (ROOT / "docs" / "algorithms.md").write_text(reference(plugin.provider), encoding="utf-8")
        (ROOT / "core_models" / "algorithms.json").write_text(definitions(plugin.provider), encoding="ascii")
        plugin.unload()
        application.exitQgis()
