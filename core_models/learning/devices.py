"""Choosing where torch computes."""

import os
from collections.abc import Iterator
from functools import lru_cache

import torch

from ..engine import journal
from ..engine.errors import InputError, require_choice
from ..engine.isolation import isolation, swapped
from ..specs import defaults


@isolation.setting
def _repeatable() -> Iterator[None]:
    """The same seed must give the same map, and TF32 would move scores in the third decimal."""
    # Each level inherits from the one before, so a later one is changed only if the user had set it.
    with (
        swapped(torch.backends, fp32_precision="ieee"),
        swapped(torch.backends.cudnn, fp32_precision="ieee", deterministic=True, benchmark=False),
        swapped(torch.backends.cudnn.conv, fp32_precision="ieee"),  # type: ignore[attr-defined]
        swapped(torch.backends.cuda.matmul, fp32_precision="ieee"),
    ):
        yield


@isolation.setting
def _own_random_numbers() -> Iterator[None]:
    """Even a network that is only loaded draws random weights first."""
    with torch.random.fork_rng(devices=[]):
        yield


def _works(name: str) -> bool:
    """A card can be 'available' and yet have no kernels in this build, so run one."""
    try:
        ones = torch.ones(1, 1, 3, 3, device=name)
        return torch.nn.functional.conv2d(ones, ones).item() == 9
    except RuntimeError, AssertionError:
        return False


def working_gpu() -> str:
    """'cuda', 'mps' or blank."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return next((name for name, is_there in present.items() if is_there and _works(name)), "")


@lru_cache
def choose_device(choice: str) -> torch.device:
    choice = os.environ.get("GOSSAN_DEVICE", choice) if choice == "auto" else choice
    require_choice("DEVICE", choice, defaults.DEVICES)
    gpu = "" if choice == "cpu" else working_gpu()
    if gpu == "cuda":
        journal.info(f"Using the GPU: {torch.cuda.get_device_name()}.")
    elif choice == "cuda":
        raise InputError("DEVICE is 'cuda', but this engine finds no working NVIDIA GPU. Choose 'auto' or 'cpu'.")
    elif gpu:
        journal.info("Using the Apple GPU.")
    return torch.device(gpu or "cpu")


def reduced_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast("cpu", torch.bfloat16, device.type == "cpu" and torch.cpu._is_avx512_bf16_supported())
