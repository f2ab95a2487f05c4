"""Writes docs/algorithms.md from the algorithms themselves."""

import importlib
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
    if results := algorithm.figures | algorithm.remarks:
        lines += ["", "Also returns " + ", ".join(f"`{name}`" for name in results) + "."]
    return "\n".join(lines) + "\n"


def reference(provider: QgsProcessingProvider) -> str:
    classes = importlib.import_module("gossan.processing_provider.algorithms").ALGORITHMS
    algorithms = [provider.algorithm(algorithm.__name__.lower()) for algorithm in classes]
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
        plugin.unload()
        application.exitQgis()
