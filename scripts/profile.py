"""An empty QGIS profile with the plugin's ZIP installed, driven through qgis_process."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from .package import build_zip


class Profile:
    def __init__(self, folder: Path) -> None:
        self.plugins = folder / "profiles" / "default" / "python" / "plugins"
        self.environment = os.environ | {"QGIS_CUSTOM_CONFIG_PATH": str(folder), "QT_QPA_PLATFORM": "offscreen"}
        shutil.rmtree(folder / "profiles", ignore_errors=True)
        with ZipFile(build_zip(folder / "gossan.zip")) as archive:
            archive.extractall(self.plugins)
        subprocess.run(
            ["qgis_process", "plugins", "enable", "gossan"], env=self.environment, check=True, capture_output=True
        )

    def command(self, algorithm: str, **parameters: object) -> list[str]:
        """A list is given as the same parameter several times."""
        pairs = [
            (name, item)
            for name, value in parameters.items()
            for item in (value if isinstance(value, list) else [value])
        ]
        return [
            "qgis_process",
            "--json",
            "run",
            f"gossan:{algorithm}",
            "--",
            *(f"{name}={item}" for name, item in pairs),
        ]

    def run(self, algorithm: str, **parameters: object) -> dict[str, Any]:
        """qgis_process's own answer, with `results` and `log`."""
        done = subprocess.run(
            self.command(algorithm, **parameters), env=self.environment, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"gossan:{algorithm} failed:\n{done.stderr}\n{done.stdout[-3000:]}")
        return dict(json.loads(done.stdout))
