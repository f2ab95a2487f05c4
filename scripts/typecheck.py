"""Runs mypy on the plugin under its installed name, whatever the checkout's folder is called."""

import shutil
import subprocess
import sys
from pathlib import Path

from .package import ROOT, plugin_files

if __name__ == "__main__":
    stage = ROOT / ".mypy_cache" / "stage"
    shutil.rmtree(stage / "gossan", ignore_errors=True)
    for path in [*plugin_files(), *(ROOT / "scripts").glob("*.py")]:
        copy = Path(stage, "gossan", path.relative_to(ROOT))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    sys.exit(subprocess.run(["mypy", "--config-file", ROOT / "pyproject.toml", "gossan"], cwd=stage).returncode)
