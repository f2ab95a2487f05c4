"""Running another program without freezing QGIS, and stopping it on a cancel."""

import queue
import subprocess  # nosec B404
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QCoreApplication, QEventLoop, QThread

POLL_SECONDS = 0.1


def check_cancelled(feedback: QgsProcessingFeedback) -> None:
    """Raises, because a cancelled run that returns counts as a success."""
    application = QCoreApplication.instance()
    if application and QThread.currentThread() == application.thread():
        # qgis_process hears Ctrl-C only through the event loop.
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    if feedback.isCanceled():
        raise QgsProcessingException("Cancelled. No output was written.")


@contextmanager
def running(
    command: Sequence[object],
    environment: Mapping[str, str],
    given: IO[bytes] | None = None,
    errors: IO[bytes] | None = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """The process, which does not outlive the block. Its errors join its output unless they have a file."""
    # A list and no shell, so no path or name is ever parsed as a command.
    process = subprocess.Popen(  # nosec B603
        [str(part) for part in command],
        stdin=given or subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=errors or subprocess.STDOUT,
        env=environment,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def lines_of(process: subprocess.Popen[bytes], feedback: QgsProcessingFeedback) -> Iterator[bytes]:
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(process.stdout, lines), daemon=True).start()
    while True:
        check_cancelled(feedback)
        try:
            line = lines.get(timeout=POLL_SECONDS)
        except queue.Empty:
            continue
        if not line:
            return
        yield line


def _listen(pipe: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    try:
        with pipe:
            for line in pipe:
                lines.put(line)
    finally:
        lines.put(b"")
