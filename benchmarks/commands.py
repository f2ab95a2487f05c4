"""Measuring a whole command."""

import importlib
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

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
def running_qgis(profile: Profile) -> Iterator[Callable[..., object]]:
    """A function that runs an algorithm in a QGIS inside this process."""
    from qgis.core import QgsProcessingFeedback
    from qgis.testing import start_app

    def plain(value: object) -> object:
        return list(map(plain, value)) if isinstance(value, list) else str(value)

    def run(algorithm: str, **parameters: object) -> object:
        given = {name: plain(value) for name, value in parameters.items()}
        return importlib.import_module("processing").run(
            f"gossan:{algorithm}", given, feedback=QgsProcessingFeedback(False)
        )

    start_app()
    sys.path.insert(0, str(profile.plugins))
    plugin = importlib.import_module("gossan").classFactory(None)
    plugin.initProcessing()
    yield run
    plugin.unload()
    sys.path.remove(str(profile.plugins))
    del sys.modules["gossan"]


def run_parts(*parts: Callable[[Profile, Path], None]) -> None:
    """Those that the command line names, or all. Each gets a new profile and an empty folder."""
    named = {part.__name__: part for part in parts}
    for chosen in sys.argv[1:] or named:
        with TemporaryDirectory() as scratch:
            named[chosen](Profile(Path(scratch, "profile")), Path(scratch))
        sys.stdout.flush()
