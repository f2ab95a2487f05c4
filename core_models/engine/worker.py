"""Runs jobs in turn. It reads each as a line of JSON, and answers with a line of JSON for each event.

A job without arguments only loads its task.
"""

import gc
import json
import logging
import os
import sys
import tempfile
import threading
import time
import traceback
from importlib.util import find_spec
from types import ModuleType
from typing import Any, TextIO

from ..specs.catalogue import declaration_of
from ..specs.layer import Layer
from . import journal
from .api import call, task_of
from .errors import InputError
from .runtime import explain, prepare_libraries

MOST_IDLE_MEMORY = 0.1
UNUSED_BY_IMPORTS = ("geopandas", "pandas", "pyarrow", "coverage")


class Channel(logging.Handler):
    """The pipe to QGIS."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self.pipe = stream
        self.percent = -1

    def send(self, **event: object) -> None:
        self.pipe.write(json.dumps(event, default=lambda value: value.tolist()) + "\n")
        self.pipe.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send(**{"warning" if record.levelno >= logging.WARNING else "info": record.getMessage()})

    def progress(self, fraction: float) -> None:
        if int(100 * fraction) > self.percent:
            self.percent = int(100 * fraction)
            self.send(progress=self.percent)


def exit_with(parent_id: int) -> None:
    if not find_spec("psutil"):
        # Checking the engine will say so.
        return
    import psutil

    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)


def decode(value: dict[str, Any]) -> object:
    return Layer(**value["layer"]) if value.keys() == {"layer"} else value


def load(task: str) -> ModuleType:
    # Libraries look for these and can do without them, and they take longer to import than a small job takes to run.
    hidden = [name for name in UNUSED_BY_IMPORTS if name not in sys.modules]
    sys.modules |= dict.fromkeys(hidden)  # type: ignore[arg-type]
    gc.disable()
    try:
        return task_of(declaration_of(task))
    finally:
        for name in hidden:
            del sys.modules[name]
        # The libraries' own objects need not be searched for garbage.
        gc.freeze()
        gc.enable()


def work(job: dict[str, Any]) -> dict[str, Any]:
    # Temporary files go where QGIS can remove them, even after killing the worker.
    tempfile.tempdir = os.environ["TMPDIR"] = job["scratch"]
    with journal.recorded_problems():
        load(job["task"])
        result = call(declaration_of(job["task"]).of(job["arguments"]))
    # This closes the job's files, which Windows would otherwise keep locked.
    gc.collect()
    return result


def is_reusable() -> bool:
    """Not if it would sit on much of the memory, or on a GPU's."""
    if not find_spec("psutil") or ("torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()):
        return False
    import psutil

    return bool(psutil.Process().memory_info().rss < psutil.virtual_memory().total * MOST_IDLE_MEMORY)


def main() -> None:
    # Libraries print; only events may reach the pipe.
    channel = Channel(os.fdopen(os.dup(1), "w", encoding="ascii"))
    os.dup2(2, 1)
    journal.log.addHandler(channel)
    journal.log.setLevel(logging.INFO)
    journal.listener.set(channel.progress)
    journal.loss_listener.set(lambda step, loss: channel.send(loss=[step, loss]))
    prepare_libraries()
    for number, line in enumerate(sys.stdin):
        job, channel.percent = json.loads(line, object_hook=decode), -1
        if not number:
            threading.Thread(target=exit_with, args=[job["parent"]], daemon=True).start()
        try:
            if "arguments" not in job:
                load(job["task"])
                continue
            result = work(job)
        except Exception as error:
            channel.send(error=explain(error), detail="" if isinstance(error, InputError) else traceback.format_exc())
            break
        channel.send(result=result, is_reusable=is_reusable())
    # Tearing down torch takes longer than many jobs do.
    os._exit(0)
