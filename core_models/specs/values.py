"""Checking a parameter's value, whether it comes from Python, a command line or a dialog."""

import os
import re
from collections.abc import Mapping
from typing import Any

from ..engine.errors import InputError, require_choice
from .layer import Layer
from .parameters import Kind, Parameter

TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
WANTED = {
    Kind.INTEGER: "a whole number from {low:g} to {high:g}",
    Kind.BAND: "a whole number from {low:g} to {high:g}",
    Kind.NUMBER: "a number from {low:g} to {high:g}",
    Kind.SWITCH: "true or false",
    Kind.EXTENT: "xmin,xmax,ymin,ymax [CRS]",
}


def checked(name: str, value: Any, parameter: Parameter) -> Any:
    """The value in the type that the task expects. A blank one gives the default."""
    # numpy's and pandas's numbers and lists.
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or (isinstance(value, str | list | tuple) and not value):
        return parameter.blank_value
    if parameter.several:
        return tuple(_one(name, item, parameter) for item in (value if isinstance(value, list | tuple) else [value]))
    return _one(name, value, parameter)


def _one(name: str, value: Any, parameter: Parameter) -> Any:
    if isinstance(value, Layer) or (parameter.kind == Kind.EXTENT and isinstance(value, Mapping)):
        return value
    if (parameter.is_input or parameter.is_output) and not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be the path of one {parameter.kind}, not a {type(value).__name__}.")
    text = _as_text(value)
    if parameter.kind == Kind.CHOICE:
        require_choice(name, text, parameter.options)
    try:
        return _parsed(text, parameter)
    except (ValueError, KeyError) as error:
        wanted = WANTED[parameter.kind].format(low=parameter.low, high=parameter.high)
        raise InputError(f"{name} is '{text}', but must be {wanted}.") from error


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _parsed(text: str, parameter: Parameter) -> Any:
    match parameter.kind:
        case Kind.NUMBER | Kind.INTEGER | Kind.BAND:
            number = float(text) if parameter.kind == Kind.NUMBER else int(text)
            if not parameter.low <= number <= parameter.high:
                raise ValueError(text)
            return number
        case Kind.SWITCH:
            return TRUTHS[text.lower()]
        case Kind.EXTENT:
            corners, _, crs = text.partition("[")
            west, east, south, north = map(float, re.split(r"[,\s]+", corners.strip()))
            return {"bounds": (west, south, east, north), "crs": crs.rstrip("] ") or None}
    return text
