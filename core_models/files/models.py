"""The model file: safetensors arrays, with everything else as JSON in its header. Nothing in it can run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..errors import InputError

FORMAT = 1


def write_model(path: str | Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    text = json.dumps({"format": FORMAT, "kind": kind, **header}, default=lambda value: value.tolist())
    contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
    Path(path).write_bytes(save(contiguous, {"gossan": text}))


def read_model(path: str | Path, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    name = Path(path).name
    if not Path(path).is_file():
        raise InputError(f"There is no model file at {path}.")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get("gossan", "null"))
            if not isinstance(header, dict):
                raise InputError(f"'{name}' holds weights from another program, not a Gossan model.")
            if header["format"] > FORMAT:
                raise InputError(
                    f"'{name}' is in the newer model format {header['format']}, and this Gossan reads up to "
                    f"{FORMAT}. Update Gossan."
                )
            if header["kind"] != kind:
                raise InputError(f"'{name}' is a {header['kind']} model, and this algorithm needs a {kind} model.")
            return header, file.get_tensors()
    except (SafetensorError, json.JSONDecodeError) as error:
        raise InputError(f"'{name}' is truncated, damaged or not a model file. Copy or train it again.") from error
