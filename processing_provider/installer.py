"""Building the engine's private environment. An earlier one serves until the new one is known to work."""

import platform
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QLockFile

from .engine import bench, run_job
from .interpreter import CURRENT, engine_home, python_in
from .pins import PYTHON, REQUIREMENTS, mac_obstacle, record_pins
from .uv import Uv, UvError

# With the downloads, which are removed at the end.
GIGABYTES = {"cpu": 3, "auto": 10}
LINUX_INDEX_GIGABYTES = 7
PREFIX = "engine-"


def install(
    try_gpu: bool, wheels: Path | None, python: str, index: str, scratch: str, feedback: QgsProcessingFeedback
) -> Path:
    if sys.platform == "darwin" and (
        obstacle := mac_obstacle(platform.machine(), platform.version(), platform.mac_ver()[0])
    ):
        raise QgsProcessingException(f"{obstacle} Nothing was downloaded.")
    home = engine_home()
    home.mkdir(parents=True, exist_ok=True)
    backend = "auto" if try_gpu and shutil.which("nvidia-smi") else "cpu"
    _require_room(GIGABYTES[backend])
    lock = QLockFile(str(home / "installing.lock"))
    lock.setStaleLockTime(0)
    if not lock.tryLock(0):
        raise QgsProcessingException("The engine is already being installed, by this QGIS or another.")
    feedback.pushInfo(
        f"Installing into {home}. This needs up to {GIGABYTES[backend]} GB. Cancelling keeps what is downloaded."
    )
    folder = Path(mkdtemp(prefix=PREFIX, dir=home))
    try:
        uv = Uv(home, index, wheels, feedback)
        _make_environment(uv, folder, python or (PYTHON if wheels else ""))
        _require_version(folder)
        found = _fill(uv, folder, backend, wheels, scratch)
        if backend != "cpu" and not wheels and not found["gpu"]:
            feedback.pushWarning("The GPU did not pass its test, so the smaller build for the processor is installed.")
            _make_environment(uv, folder, python)
            _fill(uv, folder, "cpu", None, scratch)
        record_pins(folder)
        (home / CURRENT).write_text(folder.name, encoding="utf-8")
        shutil.rmtree(uv.cache, ignore_errors=True)
    except UvError as error:
        raise QgsProcessingException(f"The engine could not be installed. Nothing else was changed. {error}") from error
    finally:
        bench.release()
        current = (home / CURRENT).read_text(encoding="utf-8") if (home / CURRENT).is_file() else ""
        for unused in (path for path in home.glob(f"{PREFIX}*/pyvenv.cfg") if path.parent.name != current):
            shutil.rmtree(unused.parent, ignore_errors=True)
        if folder.name != current:
            shutil.rmtree(folder, ignore_errors=True)
        lock.unlock()
    return python_in(folder)


def _require_room(gigabytes: int) -> None:
    if (free := shutil.disk_usage(engine_home()).free / 1e9) < gigabytes:
        raise QgsProcessingException(
            f"The engine needs {gigabytes} GB in {engine_home()}, and {free:.1f} GB are free. "
            "GOSSAN_HOME chooses another folder."
        )


def _require_version(folder: Path) -> None:
    settings = (folder / "pyvenv.cfg").read_text(encoding="utf-8").splitlines()
    version = next(line.partition("=")[2].strip() for line in settings if line.startswith("version"))
    if not f"{version}.".startswith(f"{PYTHON}."):
        raise QgsProcessingException(f"BASE_PYTHON is Python {version}, and the engine needs {PYTHON}.")


def _make_environment(uv: Uv, folder: Path, python: str) -> None:
    """On a Python of its own if one can be downloaded, since some that come with QGIS cannot load wheels."""
    bench.release()
    make = ("venv", folder, "--clear", "--no-project", "--python")
    if python:
        return uv.run(*make, python, progress=(0, 10))
    try:
        uv.run(*make, PYTHON, "--managed-python", progress=(0, 10))
    except UvError:
        uv.feedback.pushWarning("A private Python could not be downloaded. Looking for one on this computer.")
        uv.run(*make, PYTHON, "--no-python-downloads")


def _fill(uv: Uv, folder: Path, backend: str, wheels: Path | None, scratch: str) -> dict:
    """Install the packages, and give the engine's own account of itself."""
    add = (
        "pip",
        "install",
        "--python",
        python_in(folder),
        "--only-binary",
        ":all:",
        "--compile-bytecode",
        "-r",
        REQUIREMENTS,
    )
    if wheels:
        uv.run(*add, "--no-index", "--find-links", wheels)
    else:
        try:
            uv.run(*add, "--torch-backend", backend, progress=(10, 90))
        except UvError:
            uv.feedback.pushWarning(
                "PyTorch's own server could not be used. Taking the package index's build, which on Linux is a 3 GB "
                "download."
            )
            if sys.platform == "linux":
                _require_room(LINUX_INDEX_GIGABYTES)
            uv.run(*add, progress=(10, 90))
    uv.feedback.setProgressText("Testing the engine")
    found = run_job("checkengine", {}, scratch, uv.feedback, python_in(folder))
    if not found["ready"]:
        raise QgsProcessingException(f"The new engine does not work, and was removed. {found['problems']}")
    return found
