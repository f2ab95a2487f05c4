"""Which Python runs the engine, and in what environment."""

import os
import shutil
from pathlib import Path

from qgis.core import QgsProcessingException, QgsSettings
from qgis.PyQt.QtCore import QObject, QStandardPaths, pyqtSignal

from .pins import is_up_to_date

PYTHON_SETTING, DEVICE_SETTING, THREADS_SETTING = "gossan/python", "gossan/device", "gossan/threads"
QGIS_PREFIXES = ("PYTHON", "PROJ_", "GDAL_", "GEOTIFF_", "QT_", "DYLD_", "LD_LIBRARY_PATH", "LD_PRELOAD", "__PYVENV")
THREAD_LIMITS = ("GOSSAN_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
# In the engine's home, this file names the environment that was last built whole.
CURRENT = "current.txt"


class Alarm(QObject):
    """Lets the desktop offer the installer, whichever thread found the engine missing or out of date."""

    missing = pyqtSignal()


alarm = Alarm()


def engine_home() -> Path:
    """Outside the plugin and the profile, so that it survives upgrades and is not copied with a roaming profile."""
    shared = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    # Always a subfolder, because the installer deletes what it no longer needs there.
    return Path(os.environ.get("GOSSAN_HOME") or shared, "gossan")


def python_in(folder: Path) -> Path:
    return folder / "Scripts" / "python.exe" if os.name == "nt" else folder / "bin" / "python"


def chosen_python() -> str:
    return str(os.environ.get("GOSSAN_PYTHON") or QgsSettings().value(PYTHON_SETTING, "", str))


def available_python() -> Path | None:
    if chosen := chosen_python():
        found = shutil.which(chosen)
        return Path(found).absolute() if found else None
    engine = _installed_engine()
    return python_in(engine) if engine and is_up_to_date(engine) else None


def _installed_engine() -> Path | None:
    pointer = engine_home() / CURRENT
    engine = engine_home() / pointer.read_text(encoding="utf-8") if pointer.is_file() else None
    return engine if engine and python_in(engine).is_file() else None


def is_out_of_date() -> bool:
    """Whether the engine that would be used was installed by another version of the plugin, with other packages."""
    return bool(not chosen_python() and (engine := _installed_engine()) and not is_up_to_date(engine))


def find_python() -> Path:
    if found := available_python():
        return found
    if chosen := chosen_python():
        raise QgsProcessingException(
            f"Gossan's engine is set to run on '{chosen}', which is not a program. "
            "Correct GOSSAN_PYTHON, or the Python under Settings > Options > Gossan."
        )
    alarm.missing.emit()
    state = "is out of date, since another version of Gossan installed it" if is_out_of_date() else "is not installed"
    raise QgsProcessingException(
        f"Gossan's engine {state}. Run 'Install the engine' in the Processing Toolbox, or the command "
        "'qgis_process run gossan:installengine'."
    )


def foreign_environment() -> dict[str, str]:
    """QGIS points these variables at its own libraries, which break any other Python."""
    variables = {name: value for name, value in os.environ.items() if not name.upper().startswith(QGIS_PREFIXES)}
    if root := variables.get("OSGEO4W_ROOT"):
        folders = variables.get("PATH", "").split(os.pathsep)
        variables["PATH"] = os.pathsep.join(folder for folder in folders if not Path(folder).is_relative_to(root))
    return variables


def environment() -> dict[str, str]:
    variables, settings = foreign_environment(), QgsSettings()
    if threads := settings.value(THREADS_SETTING, 0, int):
        variables |= dict.fromkeys(THREAD_LIMITS, str(threads))
    if device := settings.value(DEVICE_SETTING, "", str):
        variables.setdefault("GOSSAN_DEVICE", device)
    return variables | {"PYTHONSAFEPATH": "1"}
