"""Runs a job in a worker process, and relays what it says."""

import json
import os
import queue
import subprocess
import threading
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QCoreApplication, QEventLoop, QThread

from .interpreter import environment, find_python

ROOT = str(Path(__file__).parents[1])
BOOTSTRAP = "import sys; sys.path.insert(0, sys.argv[1]); from core_models.worker import main; main()"
POLL_SECONDS = 0.1


def check_cancelled(feedback: QgsProcessingFeedback) -> None:
    """Raises, because a cancelled run that returns counts as a success."""
    application = QCoreApplication.instance()
    if application and QThread.currentThread() == application.thread():
        # qgis_process hears Ctrl-C only through the event loop.
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    if feedback.isCanceled():
        raise QgsProcessingException("Cancelled. No output was written.")


def run_job(task: str, arguments: dict[str, Any], scratch: str, feedback: QgsProcessingFeedback) -> dict[str, Any]:
    python, job = find_python(), {"task": task, "arguments": arguments, "parent": os.getpid()}
    request, log = Path(scratch, "job.json"), Path(scratch, "worker.log")
    request.write_text(json.dumps(job, default=lambda layer: {"layer": asdict(layer)}), encoding="ascii")
    with request.open("rb") as given, log.open("wb") as errors:
        worker = subprocess.Popen(
            [python, "-c", BOOTSTRAP, ROOT],
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment(python, scratch),
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    try:
        last = _relay(worker, feedback)
    finally:
        worker.kill()
        worker.wait()
    if "result" in last:
        return dict(last["result"])
    check_cancelled(feedback)
    if last:
        if last["detail"]:
            feedback.pushConsoleInfo(last["detail"])
        raise QgsProcessingException(last["error"])
    feedback.pushConsoleInfo(log.read_text(encoding="utf-8", errors="replace")[-4000:])
    raise QgsProcessingException(
        f"Gossan's engine ({python}) stopped without an answer, with exit code {worker.returncode}. It was killed, "
        "ran out of memory, or is not Python 3.11 or later. No output was written."
    )


def _relay(worker: subprocess.Popen[bytes], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    """Pass events on, and give the last: a result, an error, or nothing if the worker died."""
    events: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(worker.stdout, events), daemon=True).start()
    while True:
        check_cancelled(feedback)
        try:
            event = events.get(timeout=POLL_SECONDS)
        except queue.Empty:
            continue
        if "progress" in event:
            feedback.setProgress(event["progress"])
        elif "info" in event:
            feedback.pushInfo(event["info"])
        elif "warning" in event:
            feedback.pushWarning(event["warning"])
        else:
            return event


def _listen(pipe: IO[bytes], events: queue.SimpleQueue[dict[str, Any]]) -> None:
    try:
        with pipe:
            for line in pipe:
                # A Python's own start-up files may print before the worker takes over the pipe.
                if line.startswith(b'{"') and line.endswith(b"}\n"):
                    events.put(json.loads(line))
    finally:
        events.put({})
