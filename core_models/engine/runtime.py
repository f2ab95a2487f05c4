"""What the engine's process needs, whoever starts it. Standard library only."""

import os
import re
import sys

from .errors import InputError
from .staging import DISK_FULL, is_disk_full

THREADS = int(os.environ.get("GOSSAN_THREADS") or min(os.process_cpu_count() or 1, 16))


def prepare_libraries() -> None:
    """For a process of Gossan's own, before they are imported."""
    # Offline, PROJ's network gives infinite coordinates.
    os.environ["PROJ_NETWORK"] = "OFF"
    # OpenBLAS's idle threads otherwise spin for a tenth of a second, on the cores that torch and the kriging need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")


def is_gpu_full(error: Exception) -> bool:
    """torch has a class for this, but cuBLAS, cuDNN and Apple's GPUs only say so."""
    said = re.search("out of memory|ALLOC_FAILED", str(error))
    return isinstance(error, RuntimeError) and (type(error).__name__ == "OutOfMemoryError" or bool(said))


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return (
            f"The Python at {sys.executable} lacks the package '{error.name}'. Run 'Check the engine' to see what to "
            "do."
        )
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Use a larger cell size or a smaller extent."
    if is_gpu_full(error):
        return "The GPU ran out of memory. Close other programs that use it, or set DEVICE to 'cpu'."
    if is_disk_full(error):
        return DISK_FULL
    return f"Gossan failed unexpectedly ({type(error).__name__}: {error}). Please report it with the log above."
