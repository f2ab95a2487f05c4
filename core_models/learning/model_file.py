"""The model file: safetensors arrays, with everything else as JSON in its header. Nothing in it can run."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..engine.errors import InputError
from ..engine.runtime import is_gpu_full
from ..engine.staging import staged
from .arrays import Arrays

# Each kind of model is written in the oldest format that can hold it, so that older releases open what they can.
FIRST_FORMAT, NEWEST_FORMAT = 1, 2


class Stored(Protocol):
    KIND: ClassVar[str]

    def pack(self) -> tuple[dict[str, Any], Arrays]: ...

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: Arrays, device: str) -> Self: ...


def save_model(path: str | os.PathLike[str], model: Stored) -> None:
    """A failure, such as a full disk, leaves an earlier file whole."""
    with staged({"MODEL": os.fspath(path)}, {}, []) as paths:
        write_model(paths["MODEL"], model.KIND, *model.pack())


def load_model[M: Stored](path: str | Path, kind: type[M], device: str, method: str = "") -> M:
    """A `method` is one that the model is to be trained further with."""
    header, arrays = read_model(path, kind.KIND)
    if method and header.get("method") != method:
        raise InputError(f"START_MODEL was trained with METHOD '{header.get('method')}', so choose that one.")
    try:
        return kind.unpack(header, arrays, device)
    except (KeyError, TypeError, RuntimeError) as error:
        if is_gpu_full(error):
            raise
        raise InputError(f"'{Path(path).name}' is damaged ({error}). Train it again.") from error


def write_model(path: str | Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    text = json.dumps({"format": FIRST_FORMAT, "kind": kind, **header}, default=lambda value: value.tolist())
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
            if header["format"] > NEWEST_FORMAT:
                raise InputError(
                    f"'{name}' is in the newer model format {header['format']}, and this Gossan reads up to "
                    f"{NEWEST_FORMAT}. Update Gossan."
                )
            if header["kind"] != kind:
                raise InputError(f"'{name}' is a {header['kind']} model, and this algorithm needs a {kind} model.")
            return header, file.get_tensors()
    except (SafetensorError, json.JSONDecodeError) as error:
        raise InputError(f"'{name}' is truncated, damaged or not a model file. Copy or train it again.") from error
