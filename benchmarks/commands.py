"""Measuring a whole command."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from scripts.package import ROOT
from scripts.profile import Profile


class Cost(NamedTuple):
    """`gigabytes` is the peak of all its processes together."""

    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def measure(command: Sequence[object], environment: Mapping[str, str]) -> Cost:
    started, peak = time.monotonic(), 0
    process = psutil.Popen([str(part) for part in command], env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(recursive=True)]))
        time.sleep(0.05)
    assert process.returncode == 0
    return Cost(time.monotonic() - started, peak / 1e9)


def ours(profile: Profile, algorithm: str, **parameters: object) -> Cost:
    return measure(profile.command(algorithm, **parameters), profile.environment)


@contextmanager
def running_qgis() -> Iterator[Callable[..., float]]:
    """A function that runs an algorithm in a QGIS that stays open, and gives the seconds that it took."""
    command = [ROOT / ".conda" / "bin" / "python", "-m", "benchmarks.qgis_session"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT) as qgis:

        def run(algorithm: str, **parameters: object) -> float:
            print(json.dumps([algorithm, parameters], default=str), file=qgis.stdin, flush=True)
            return float(next(line for line in qgis.stdout if line.startswith("seconds ")).split()[1])

        yield run


def run_parts(*parts: Callable[[Profile, Path], None]) -> None:
    """Those that the command line names, or all. Each gets a new profile and an empty folder."""
    named = {part.__name__: part for part in parts}
    for chosen in sys.argv[1:] or named:
        with TemporaryDirectory() as scratch:
            named[chosen](Profile(Path(scratch, "profile")), Path(scratch))
        sys.stdout.flush()
