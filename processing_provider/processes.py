"""Running another program without freezing QGIS, and stopping it on a cancel."""

import queue
import subprocess  # nosec B404
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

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


class Process:
    """Its errors join its output unless they are given a file."""

    def __init__(
        self, command: Sequence[object], environment: Mapping[str, str], errors: IO[bytes] | None = None
    ) -> None:
        # A list and no shell, so no path or name is ever parsed as a command.
        self.child: Any = subprocess.Popen(  # nosec B603
            [str(part) for part in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors or subprocess.STDOUT,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.said: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with self.child.stdout:
            for line in self.child.stdout:
                self.said.put(line)
        self.child.wait()
        self.said.put(b"")

    @property
    def exit_code(self) -> int | None:
        return self.child.poll()

    def send(self, line: bytes) -> None:
        self.child.stdin.write(line + b"\n")
        self.child.stdin.flush()

    def lines(self, feedback: QgsProcessingFeedback) -> Iterator[bytes]:
        """Until it exits. A cancel raises."""
        while True:
            check_cancelled(feedback)
            with suppress(queue.Empty):
                if not (line := self.said.get(timeout=POLL_SECONDS)):
                    return
                yield line

    def stop(self) -> None:
        self.child.kill()
        self.child.wait()
        with suppress(OSError):
            self.child.stdin.close()
