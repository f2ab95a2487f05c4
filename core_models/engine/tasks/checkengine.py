"""The engine's account of itself. It must run in a Python that lacks every package."""

import importlib
import importlib.metadata
import platform
import shutil
import sys

from ...specs.engine import CheckEngine
from .. import journal

MODULES = (
    "numpy scipy numba sklearn skimage pandas torch torchvision safetensors huggingface_hub rasterio affine pyogrio "
    "shapely pyproj pykrige matplotlib PIL openpyxl psutil ppigrf rsciio geopandas xarray rioxarray"
)
PACKAGE_NAMES = {
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "huggingface_hub": "huggingface-hub",
    "PIL": "pillow",
    "rsciio": "rosettasciio",
}
REINSTALL = "Run 'Install the engine', or install Gossan's requirements.txt into this Python."


def run(job: CheckEngine) -> dict[str, object]:
    journal.info(f"Python {platform.python_version()} at {sys.executable}.")
    versions, broken = {}, {}
    for name in MODULES.split():
        try:
            importlib.import_module(name)
            package = PACKAGE_NAMES.get(name, name)
            versions[package] = importlib.metadata.version(package)
        # A package that is built for another system can fail in any way.
        except Exception as error:
            broken[name] = (
                "missing" if isinstance(error, ModuleNotFoundError) and error.name == name else str(error)[:200]
            )
    journal.info(", ".join(f"{name} {version}" for name, version in versions.items()) + ".")
    problems = []
    if broken:
        problems.append(
            f"These packages do not load: {journal.listing((f'{name} ({why})' for name, why in broken.items()), 30)}. "
            f"{REINSTALL}"
        )
    elif trouble := _projection_trouble():
        problems.append(f"Coordinates cannot be converted ({trouble}). Unset PROJ_DATA and PROJ_LIB. {REINSTALL}")
    is_ready, gpu = not problems, "" if "torch" in broken else _gpu()
    journal.info(f"GPU: {gpu or 'none, so the networks run on the processor'}.")
    if not gpu and shutil.which("nvidia-smi"):
        problems.append(
            "There is an NVIDIA driver, but no GPU operation succeeds. Update the driver, then run 'Install the "
            "engine' with GPU on."
        )
    for problem in problems:
        journal.warn(problem)
    return {"ready": is_ready, "python": sys.executable, "gpu": gpu, "problems": " ".join(problems)}


def _projection_trouble() -> str:
    import pyproj
    from rasterio.crs import CRS

    try:
        CRS.from_epsg(32633)
        east, _ = pyproj.Transformer.from_crs(4326, 32633, always_xy=True).transform(15, 45)
    except (ValueError, RuntimeError) as error:
        return str(error)
    return "" if abs(east - 500_000) < 1 else "the answer is wrong"


def _gpu() -> str:
    import torch

    from ...learning.devices import working_gpu

    kind = working_gpu()
    return torch.cuda.get_device_name() if kind == "cuda" else "Apple GPU" if kind else ""
