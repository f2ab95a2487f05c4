"""Runs the plugin repository's two scanners on what goes into the ZIP."""

import json
import subprocess
import sys

from .package import ROOT, plugin_files

if __name__ == "__main__":
    files = [str(path.relative_to(ROOT)) for path in plugin_files() if path.suffix != ".png"]
    bandit = subprocess.run(
        [sys.executable, "-m", "bandit", "--quiet", *(name for name in files if name.endswith(".py"))], cwd=ROOT
    )
    answer = subprocess.run(
        [sys.executable, "-m", "detect_secrets", "scan", "--no-verify", *files],
        cwd=ROOT,
        capture_output=True,
        check=True,
    )
    secrets = json.loads(answer.stdout)["results"]
    sys.exit(json.dumps(secrets, indent=1) if secrets else bandit.returncode or print("The scanners find nothing."))
