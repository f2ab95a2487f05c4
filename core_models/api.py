"""The algorithms without QGIS. Their parameters are in algorithms.json, which `make reference` writes."""

import difflib
import importlib
import json
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from . import journal
from .errors import InputError, require_choice
from .files.origins import PATH_TEXTS
from .runtime import prepare_libraries
from .staging import staged

Definition = dict[str, Any]
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
WANTED = {
    "integer": "a whole number from {low:g} to {high:g}",
    "number": "a number from {low:g} to {high:g}",
    "switch": "true or false",
    "extent": "xmin,xmax,ymin,ymax [CRS]",
}


@cache
def algorithms() -> dict[str, Definition]:
    return dict(json.loads(Path(__file__).with_name("algorithms.json").read_bytes()))


def definition_of(algorithm: str) -> Definition:
    if (name := algorithm.removeprefix("gossan:")) not in algorithms():
        raise InputError(f"There is no algorithm '{algorithm}'.{_suggestion(name, algorithms())}")
    return {"name": name, **algorithms()[name]}


def _suggestion(name: str, known: dict) -> str:
    return "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, 1))


def run(algorithm: str, **parameters: object) -> dict[str, Any]:
    definition = definition_of(algorithm)
    known: dict[str, Definition] = definition["parameters"]
    given = {name.upper(): value for name, value in parameters.items() if not _is_blank(value)}
    for name in given.keys() - known.keys():
        raise InputError(f"{definition['name']} has no parameter {name}.{_suggestion(name, known)}")
    if missing := [name for name, own in known.items() if own.get("required") and name not in given]:
        raise InputError(f"{definition['name']} needs {', '.join(missing)}.")
    values = {name: _converted(name, value, known[name]) for name, value in given.items()}
    files, folders = (
        {name: value for name, value in values.items() if known[name]["kind"] == kind}
        for kind in ("output", "output folder")
    )
    paths = [value for name, value in values.items() if known[name]["kind"] == "path" or name in PATH_TEXTS]
    prepare_libraries()
    task = importlib.import_module(f".tasks.{definition['name']}", __package__)
    inputs = [path for value in paths for path in (value if isinstance(value, list) else [value])]
    with journal.recorded_problems() as problems, staged(files, folders, inputs, journal.warn) as stages:
        results = task.run(**{name.lower(): value for name, value in (values | stages).items()}) or {}
    return {name.lower(): path for name, path in (files | folders).items()} | results | {"warnings": problems}


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str | list | tuple) and not value)


def _converted(name: str, value: Any, definition: Definition) -> Any:
    """From a Python value or from the text of a command line."""
    # numpy's and pandas's numbers and lists.
    value = value.tolist() if hasattr(value, "tolist") else value
    if definition.get("several"):
        items = value if isinstance(value, list | tuple) else [value]
        return [_converted(name, item, definition | {"several": False}) for item in items]
    kind = definition["kind"]
    text = (
        ",".join(map(str, value))
        if isinstance(value, list | tuple)
        else os.fspath(value)
        if isinstance(value, os.PathLike)
        else str(value)
    )
    try:
        if kind in ("integer", "number"):
            number = int(text) if kind == "integer" else float(text)
            if not definition["low"] <= number <= definition["high"]:
                raise ValueError(text)
            return number
        if kind == "switch":
            return TRUTHS[text.lower()]
        if kind == "extent":
            corners, _, crs = text.partition("[")
            west, east, south, north = map(float, re.split(r"[,\s]+", corners.strip()))
            return {"bounds": (west, south, east, north), "crs": crs.rstrip("] ") or None}
    except (ValueError, KeyError) as error:
        wanted = WANTED[kind].format(**definition)
        raise InputError(f"{name} is '{text}', but must be {wanted}.") from error
    if kind == "choice":
        require_choice(name, text, definition["options"])
    return text
