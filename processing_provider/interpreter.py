"""Which Python runs the engine, and in what environment."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from qgis.core import QgsProcessingException, QgsSettings

SETTING = "gossan/python"
ENGINE_PACKAGES = ("torch", "rasterio", "numba")
QGIS_PREFIXES = ("PYTHON", "PROJ_", "GDAL_", "GEOTIFF_", "QT_", "DYLD_", "LD_LIBRARY_PATH", "LD_PRELOAD")


def own_python() -> Path | None:
    """QGIS's interpreter. `sys.executable` may be QGIS itself."""
    candidates = (Path(sys.prefix, "python.exe"), Path(sys.prefix, "bin", f"python3.{sys.version_info.minor}"))
    return next((path for path in candidates if path.is_file()), None)


def find_python() -> Path:
    chosen = os.environ.get("GOSSAN_PYTHON") or QgsSettings().value(SETTING, "", str)
    if chosen:
        if not (found := shutil.which(chosen)):
            raise QgsProcessingException(
                f"Gossan's engine is set to run on '{chosen}', which is not a program. "
                f"Correct GOSSAN_PYTHON, or the setting {SETTING}."
            )
        return Path(found).absolute()
    if (own := own_python()) and all(map(find_spec, ENGINE_PACKAGES)):
        return own
    raise QgsProcessingException(
        "Gossan's engine is not installed. Make a Python environment with its packages, as the README describes, "
        "and set GOSSAN_PYTHON to that Python."
    )


def environment(python: Path, scratch: str) -> dict[str, str]:
    """QGIS points these variables at its own libraries, which break any other Python."""
    variables, own = dict(os.environ), own_python()
    # A virtual environment links to its base interpreter, so compare folders, not files.
    if not (own and python.parent.samefile(own.parent)):
        variables = {name: value for name, value in variables.items() if not name.upper().startswith(QGIS_PREFIXES)}
        if root := variables.get("OSGEO4W_ROOT"):
            folders = variables.get("PATH", "").split(os.pathsep)
            variables["PATH"] = os.pathsep.join(folder for folder in folders if not Path(folder).is_relative_to(root))
    # Temporary files go where QGIS can remove them, even after killing the worker.
    return variables | {"TMPDIR": scratch, "PROJ_NETWORK": "OFF", "GDAL_CACHEMAX": "256", "PYTHONSAFEPATH": "1"}
