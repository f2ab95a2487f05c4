"""Runs a job in a worker process, and relays what it says."""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback

from .interpreter import environment, find_python
from .processes import check_cancelled, lines_of, running

ROOT = str(Path(__file__).parents[1])
BOOTSTRAP = "import sys; sys.path.insert(0, sys.argv[1]); from core_models.worker import main; main()"


def run_job(
    task: str, arguments: dict[str, Any], scratch: str, feedback: QgsProcessingFeedback, python: Path | None = None
) -> dict[str, Any]:
    python, job = python or find_python(), {"task": task, "arguments": arguments, "parent": os.getpid()}
    request, log = Path(scratch, "job.json"), Path(scratch, "worker.log")
    request.write_text(json.dumps(job, default=lambda layer: {"layer": asdict(layer)}), encoding="ascii")
    command = [python, "-c", BOOTSTRAP, ROOT]
    with (
        request.open("rb") as given,
        log.open("wb") as errors,
        running(command, environment(python, scratch), given, errors) as worker,
    ):
        last = _relay(lines_of(worker, feedback), feedback)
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


def _relay(lines: Iterator[bytes], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    """Pass events on, and give the last: a result, an error, or nothing if the worker died."""
    # A Python's own start-up files may print before the worker takes over the pipe.
    for event in (json.loads(line) for line in lines if line.startswith(b'{"') and line.rstrip().endswith(b"}")):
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
    return {}
