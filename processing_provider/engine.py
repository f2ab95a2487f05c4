"""Runs a job in a worker process, and relays what it says.

The worker then waits a while for another job, because loading its libraries takes longer than many jobs do.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback

from .interpreter import available_python, environment, find_python
from .pins import PYTHON, ROOT
from .processes import Process, check_cancelled

# An older Python could not even read the engine's code, so it says its version and stops.
# The plugin is imported as gossan, whatever its folder is called and without the plugins beside it.
BOOTSTRAP = f"""
import sys
if sys.version_info < ({PYTHON.replace(".", ", ")}):
    sys.exit(print('{{"old_python": "%d.%d"}}' % sys.version_info[:2]))
from importlib.util import module_from_spec, spec_from_file_location
spec = spec_from_file_location("gossan", sys.argv[1])
sys.modules["gossan"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["gossan"])
from gossan.core_models.engine.worker import main
main()
"""
IDLE_SECONDS = 120

Event = dict[str, Any]


class Worker:
    """`setting` is all that it inherited, since it can serve only jobs that would start one just like it."""

    def __init__(self, python: Path, variables: dict[str, str]) -> None:
        self.setting, self.log = (python, variables, os.getcwd()), TemporaryFile()  # noqa: SIM115
        self.process = Process([python, "-c", BOOTSTRAP, ROOT / "__init__.py"], variables, self.log)

    def send(self, **job: object) -> None:
        line = json.dumps({**job, "parent": os.getpid()}, default=lambda layer: {"layer": asdict(layer)})
        with suppress(OSError):
            self.process.send(line.encode())

    def answer(self, feedback: QgsProcessingFeedback) -> Event:
        """Pass events on, and give the last: a result, an error, or nothing if the worker died."""
        # A Python's own start-up files may print before the worker takes over the pipe.
        lines = (
            line for line in self.process.lines(feedback) if line.startswith(b'{"') and line.rstrip().endswith(b"}")
        )
        for event in map(json.loads, lines):
            if "progress" in event:
                feedback.setProgress(event["progress"])
            elif "info" in event:
                feedback.pushInfo(event["info"])
            elif "warning" in event:
                feedback.pushWarning(event["warning"])
            elif "loss" in event:
                # Processing has no channel for a curve, so only a feedback that asks for one gets it.
                if hasattr(feedback, "push_loss"):
                    feedback.push_loss(*event["loss"])
            else:
                return dict(event)
        self.log.seek(0)
        feedback.pushConsoleInfo(self.log.read()[-4000:].decode(errors="replace"))
        return {}

    def stop(self) -> None:
        self.process.stop()
        self.log.close()


class Bench:
    """Holds at most one idle worker. Jobs that run at once each have their own."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.idle: tuple[Worker, threading.Timer] | None = None

    def take(self) -> Worker | None:
        with self.lock:
            idle, self.idle = self.idle, None
        if idle:
            idle[1].cancel()
        return idle[0] if idle else None

    def keep(self, worker: Worker) -> None:
        timer = threading.Timer(IDLE_SECONDS, self.release)
        timer.daemon = True
        with self.lock:
            if self.idle is None:
                self.idle = worker, timer
                return timer.start()
        worker.stop()

    def release(self) -> None:
        if worker := self.take():
            worker.stop()


bench = Bench()


def _worker_for(python: Path) -> Worker:
    variables, worker = environment(), bench.take()
    if worker and worker.setting == (python, variables, os.getcwd()) and worker.process.exit_code is None:
        return worker
    if worker:
        worker.stop()
    return Worker(python, variables)


@contextmanager
def loading(task: str) -> Iterator[None]:
    """Has a worker load the task's libraries while the block exports its layers."""
    if python := available_python():
        worker = _worker_for(python)
        worker.send(task=task)
        bench.keep(worker)
    try:
        yield
    except BaseException:
        bench.release()
        raise


def run_job(
    task: str, arguments: dict[str, Any], scratch: str, feedback: QgsProcessingFeedback, python: Path | None = None
) -> dict[str, Any]:
    python, last = python or find_python(), {}
    worker = _worker_for(python)
    try:
        worker.send(task=task, arguments=arguments, scratch=scratch)
        last = worker.answer(feedback)
    finally:
        if last.get("is_reusable"):
            bench.keep(worker)
        else:
            worker.stop()
    if "result" in last:
        return dict(last["result"])
    check_cancelled(feedback)
    if "old_python" in last:
        raise QgsProcessingException(
            f"Gossan's engine needs Python {PYTHON}, and {python} is Python {last['old_python']}. Unset GOSSAN_PYTHON, "
            "clear the Python under Settings > Options > Gossan, and run 'qgis_process run gossan:installengine'."
        )
    if last:
        if last["detail"]:
            feedback.pushConsoleInfo(last["detail"])
        raise QgsProcessingException(last["error"])
    raise QgsProcessingException(
        f"Gossan's engine ({python}) stopped without an answer, with exit code {worker.process.exit_code}. It was "
        "killed, ran out of memory, or is not Python. No output was written."
    )
