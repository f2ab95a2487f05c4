"""Runs mypy on the plugin under its installed name, whatever the checkout's folder is called.

What QGIS imports is checked again for QGIS's oldest Python, whose standard library has less in it.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from .import_rules import loaded_by_qgis
from .package import ROOT, plugin_files

QGIS_PYTHON = "3.11"

if __name__ == "__main__":
    stage = ROOT / ".mypy_cache" / "stage"
    shutil.rmtree(stage / "gossan", ignore_errors=True)
    for path in [*plugin_files(), *(ROOT / "scripts").glob("*.py")]:
        copy = Path(stage, "gossan", path.relative_to(ROOT))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    mypy = [sys.executable, "-m", "mypy", "--config-file", str(ROOT / "pyproject.toml")]
    in_qgis = [str(Path("gossan", path.relative_to(ROOT))) for path in sorted(loaded_by_qgis(ROOT))]
    for_qgis = ["--python-version", QGIS_PYTHON, "--follow-imports", "skip", "--no-warn-unused-ignores", *in_qgis]
    sys.exit(max(subprocess.run([*mypy, *options], cwd=stage).returncode for options in (["gossan"], for_qgis)))
