"""Measuring a whole qgis_process command."""

import subprocess
import time

import psutil

from scripts.profile import Profile


def measured(profile: Profile, algorithm: str, **parameters: object) -> str:
    """The time of the whole command, and the peak memory of its processes together."""
    started, peak = time.monotonic(), 0
    process = psutil.Popen(profile.command(algorithm, **parameters), env=profile.environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        family = psutil.process_iter(["ppid", "memory_info"])
        peak = max(
            peak,
            sum(
                p.info["memory_info"].rss
                for p in family
                if process.pid in (p.pid, p.info["ppid"]) and p.info["memory_info"]
            ),
        )
        time.sleep(0.05)
    assert process.returncode == 0
    return f"{time.monotonic() - started:.1f} s, {peak / 1e9:.2f} GB"
