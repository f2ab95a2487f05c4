"""The algorithms without QGIS."""

import importlib
from types import ModuleType
from typing import Any

from ..specs.catalogue import declaration_of
from ..specs.declaration import Algorithm
from ..specs.parameters import Kind
from . import journal
from .isolation import isolated
from .origins import PATH_TEXTS
from .staging import staged


def task_of(declared: type[Algorithm]) -> ModuleType:
    return importlib.import_module(f"..{declared.about.task}", __package__)


@isolated
def call(job: Algorithm) -> dict[str, Any]:
    return task_of(type(job)).run(job) or {}


def run(algorithm: str, **parameters: object) -> dict[str, Any]:
    declared = declaration_of(algorithm)
    given = {name: value for name, value in declared.of(parameters).values().items() if value not in (None, "")}
    kinds = {name: declared.parameters[name] for name in given}
    folders = {name: given[name] for name, own in kinds.items() if own.kind == Kind.FOLDER_OUTPUT}
    files = {name: given[name] for name, own in kinds.items() if own.is_output and name not in folders}
    inputs = [
        getattr(source, "path", source)
        for name, own in kinds.items()
        if own.is_input or name in PATH_TEXTS
        for source in (given[name] if own.several else [given[name]])
    ]
    with journal.recorded_problems() as problems, staged(files, folders, inputs, journal.warn) as stages:
        results = call(declared.of(given | stages))
    return {name.lower(): path for name, path in (files | folders).items()} | results | {"warnings": problems}
