"""Pretrained weights, from the Hugging Face hub or a folder."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file

from ..engine import journal
from ..engine.errors import InputError
from ..engine.isolation import swapped
from .arrays import Arrays

WEIGHTS = "model.safetensors"


def pretrained_weights(encoder: str) -> Arrays:
    """`encoder` is a name on the hub, a file, a folder that holds one, or 'none' for no weights."""
    if encoder == "none":
        return {}
    path = Path(encoder) / WEIGHTS if Path(encoder).is_dir() else Path(encoder)
    if not Path(encoder).exists() and not path.is_absolute():
        path = _downloaded(encoder)
    try:
        return load_file(path)
    except (SafetensorError, OSError) as error:
        raise InputError(f"ENCODER: {path} is missing, or is not a safetensors file.") from error


def _downloaded(name: str) -> Path:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(name, WEIGHTS), str):
            return Path(cached)
        journal.info(f"Downloading the encoder {name}. This happens once.")
        # The user may name any repository, so no revision is pinned. Only arrays are read from the file.
        with swapped(constants, HF_HUB_DISABLE_TELEMETRY=True):
            found = hf_hub_download(name, WEIGHTS)  # nosec B615
        return Path(found)
    # The hub's client raises the errors of whichever HTTP library it is built on.
    except Exception as error:
        raise InputError(
            f"The encoder '{name}' could not be downloaded ({type(error).__name__}). If this computer is offline, copy "
            f"https://huggingface.co/{name}/resolve/main/{WEIGHTS} into a folder, and give that folder as ENCODER."
        ) from error
