"""Runs one Processing algorithm at a time in the background."""

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import QCoreApplication, QObject, pyqtSignal

Parameters = dict[str, Any]


class Feedback(QgsProcessingFeedback):
    """Its methods are called on the task's thread, so they only send signals."""

    said = pyqtSignal(str)
    warned = pyqtSignal(str)
    failed = pyqtSignal(str)
    loss_reported = pyqtSignal(int, float)

    def setProgressText(self, text: str) -> None:
        self.said.emit(text)

    def pushInfo(self, text: str) -> None:
        self.said.emit(text)

    def pushWarning(self, text: str) -> None:
        self.warned.emit(text)

    def reportError(self, text: str, fatalError: bool = False) -> None:
        self.failed.emit(text)

    def push_loss(self, step: int, loss: float) -> None:
        self.loss_reported.emit(step, loss)


def algorithm(name: str) -> QgsProcessingAlgorithm:
    return QgsApplication.processingRegistry().algorithmById(f"gossan:{name}")


def new_context() -> QgsProcessingContext:
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


class Runner(QObject):
    started = pyqtSignal(Feedback)
    ended = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: tuple[QgsProcessingAlgRunnerTask, QgsProcessingContext, Feedback] | None = None
        self.is_stopping = False

    def start(self, name: str, parameters: Parameters, then: Callable[[Parameters], None]) -> None:
        """`then` gets the results of a run that succeeds."""
        if self.job:
            return
        context, feedback = new_context(), Feedback()
        self.started.emit(feedback)
        is_valid, problem = algorithm(name).checkParameterValues(parameters, context)
        if not is_valid:
            feedback.reportError(problem)
            self.ended.emit()
            return
        task = QgsProcessingAlgRunnerTask(algorithm(name), parameters, context, feedback)
        # The task does not own its context or feedback, so they are held until it ends.
        self.job = task, context, feedback
        task.executed.connect(partial(self._finish, then))
        QgsApplication.taskManager().addTask(task)

    def _finish(self, then: Callable[[Parameters], None], succeeded: bool, results: Parameters) -> None:
        self.job = None
        if succeeded and not self.is_stopping:
            then(results)
        self.ended.emit()

    def cancel(self) -> None:
        if self.job:
            self.job[0].cancel()

    def stop(self) -> None:
        """Cancel, and wait until the task has let go of the plugin."""
        self.is_stopping = True
        self.cancel()
        while self.job:
            QCoreApplication.processEvents()
