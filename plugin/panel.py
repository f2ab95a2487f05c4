"""The guided panel. All that it does is run Processing algorithms and show what they give."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgsDockWidget, QgsMapCanvas, QgsScrollArea
from qgis.PyQt.QtWidgets import (
    QApplication,
    QCheckBox,
    QGroupBox,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ..core_models.engine.errors import InputError
from ..core_models.engine.stages import clear_abandoned
from ..core_models.specs import demo
from ..processing_provider import styles
from ..processing_provider.interpreter import available_python
from ..processing_provider.translation import tr
from .commands import command_for
from .inputs import Inputs
from .layers import add_group, opened, points
from .runner import Feedback, Parameters, Runner
from .targets import TargetList
from .widgets import Curve, ReportButton, plain_label, row


class Panel(QgsDockWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__("Gossan")
        self.setObjectName("GossanPanel")
        self.canvas, self.runner = canvas, Runner(self)
        self.mapped: Parameters = {}
        self.drawn_percent = 0.0
        self.inputs, self.targets = Inputs(), TargetList(self.canvas)
        self.install, self.demo = QPushButton(tr("Install the engine")), QPushButton(tr("Open the demo"))
        self.check, self.variograms = QPushButton(tr("Check the samples")), ReportButton(tr("See the variograms"))
        self.validate = QCheckBox(tr("Test the map on hidden ground (slower)"), checked=True)
        self.make, self.copy, self.report = (
            QPushButton(tr("Make the map")),
            QPushButton(tr("Copy the command")),
            ReportButton(tr("See the report")),
        )
        self.bar, self.cancel, self.curve = QProgressBar(), QPushButton(tr("Cancel")), Curve()
        self.status, self.problems = (
            plain_label(),
            QPlainTextEdit(readOnly=True, placeholderText=tr("Data problems appear here.")),
        )
        self.starters = {
            self.install: self.install_engine,
            self.demo: self.open_demo,
            self.check: self.check_samples,
            self.make: self.make_map,
        }
        for button, work in (self.starters | {self.copy: self.copy_command, self.cancel: self.runner.cancel}).items():
            button.clicked.connect(work)
        self.runner.started.connect(self._follow)
        self.runner.ended.connect(self._rest)
        self.visibilityChanged.connect(self._show_state)
        self.targets.share_chosen.connect(self.redraw_targets)
        self._arrange()
        self._show_state()

    def _arrange(self) -> None:
        self.inputs.form.addRow(row(self.check, self.variograms))
        self.problems.setFixedHeight(70)
        mapping, body, scroll = QGroupBox(tr("2. Make the map")), QWidget(), QgsScrollArea(widgetResizable=True)
        steps = QVBoxLayout(mapping)
        steps.addWidget(self.validate)
        steps.addLayout(row(self.make, self.report, self.copy))
        steps.addLayout(row(self.bar, self.cancel))
        for widget in (self.curve, self.status, self.problems):
            steps.addWidget(widget)
        layout = QVBoxLayout(body)
        layout.addLayout(row(self.install, self.demo))
        for widget, stretch in ((self.inputs, 0), (mapping, 0), (self.targets, 1)):
            layout.addWidget(widget, stretch)
        scroll.setWidget(body)
        scroll.setMinimumWidth(body.minimumSizeHint().width() + 20)
        self.setWidget(scroll)

    def _show_state(self, *_: object, starting: bool = False) -> None:
        is_busy = starting or bool(self.runner.job)
        for button in self.starters:
            button.setEnabled(not is_busy)
        for widget in (self.bar, self.cancel):
            widget.setVisible(is_busy)
        self.install.setVisible(available_python() is None)

    def _follow(self, feedback: Feedback) -> None:
        self.bar.setValue(0)
        feedback.progressChanged.connect(self._advance)
        feedback.warned.connect(self._note)
        feedback.failed.connect(self.status.setText)
        feedback.loss_reported.connect(self.curve.add)
        self._show_state(starting=True)

    def _note(self, problem: str) -> None:
        self.problems.appendPlainText(f"• {problem}")

    def _advance(self, percent: float) -> None:
        self.bar.setValue(round(percent))

    def _rest(self) -> None:
        self._show_state()
        if not self.runner.is_stopping:
            self.redraw_targets()

    def _start(self, name: str, parameters: Parameters, then: Callable[[Parameters], None]) -> None:
        """A job that the user asked for, whose messages replace the last one's."""
        self.setUserVisible(True)
        if self.runner.job:
            return
        for widget in (self.status, self.problems, self.curve):
            widget.clear()
        # No later run writes in the folder of one that was killed.
        for folder in (folder for kind in ("demo", "check", "map") for folder in self._home().glob(f"{kind}-*")):
            clear_abandoned(folder, self._note)
        self.runner.start(name, parameters, then)
        if self.runner.job:
            self.runner.job[2].said.connect(self.status.setText)

    def _home(self) -> Path:
        return Path(self.inputs.folder.filePath() or Path.home()).absolute()

    def _new_folder(self, kind: str) -> Path:
        """Each run has its own, so that none replaces an earlier one's results."""
        home, name = self._home(), f"{kind}-{time.strftime('%Y%m%d-%H%M')}"
        return next(path for copy in count(1) if not (path := home / (f"{name}-{copy}" if copy > 1 else name)).exists())

    def install_engine(self) -> None:
        self._start("installengine", {}, lambda _: self.status.setText(tr("The engine is ready.")))

    def open_demo(self) -> None:
        self._start("demosurvey", {"OUTPUT": str(self._new_folder("demo"))}, self._show_demo)

    def _show_demo(self, results: Parameters) -> None:
        file = partial(demo.demo_file, Path(results["OUTPUT"]))
        withheld = points(file("withheld_deposits"), tr("Withheld deposits"), "star", "#39ff6a", 4.2)
        known = points(file("known_deposits"), tr("Known deposits"), "triangle", "white", 3)
        samples, magnetics = (
            points(file("samples"), tr("Samples"), "circle", "black", 0.4),
            opened(file("magnetics"), tr("Magnetic grid")),
        )
        styles.magnetics(magnetics)
        add_group(tr("Simulated district"), {withheld: False, known: True, samples: True, magnetics: True})
        for box, layer in (
            (self.inputs.samples, samples),
            (self.inputs.magnetics, magnetics),
            (self.inputs.deposits, known),
        ):
            box.setLayer(layer)
        self.inputs.evidence.deselectAllOptions()
        self.inputs.date.clear()
        self.inputs.setCollapsed(False)
        self.inputs.inclination.setValue(demo.INCLINATION)
        self.inputs.declination.setValue(demo.DECLINATION)
        self.canvas.setExtent(self.canvas.mapSettings().layerExtentToOutputExtent(magnetics, magnetics.extent()))
        self.status.setText(tr("The demo's data is chosen. Now make the map."))

    def check_samples(self) -> None:
        samples = self.inputs.parameters().get("SAMPLES")
        if not samples:
            self.status.setText(tr("Choose the samples first."))
            return
        folder = self._new_folder("check")
        self._start(
            "krige",
            {"INPUT": samples, "OUTPUT": str(folder / "elements.tif"), "REPORT": str(folder / "kriging.html")},
            self._show_check,
        )

    def _show_check(self, results: Parameters) -> None:
        self.variograms.point_to(results["REPORT"])
        self.status.setText(tr("The samples can be gridded. See the variograms, and any problems below."))

    def _parameters(self) -> Parameters:
        options = {
            "VALIDATION": "spatial" if self.validate.isChecked() else "none",
            "AREA_PERCENT": self.targets.percent,
        }
        return self.inputs.parameters() | options | demo.usual_outputs(self._new_folder("map"))

    def copy_command(self) -> None:
        parameters = self._parameters()
        project = Path(parameters["OUTPUT"]).with_name("inputs.qgs")
        try:
            QApplication.clipboard().setText(command_for("mapprospectivity", parameters, project))
        except (InputError, OSError) as error:
            self.status.setText(f"{tr('No command was copied.')} {error}")
            return
        note = tr("It needs {}, which holds the layers' settings.").format(project) if project.exists() else ""
        self.status.setText(f"{tr('The command is on the clipboard.')} {note}".strip())

    def make_map(self) -> None:
        parameters = self._parameters()
        if "DEPOSITS" not in parameters:
            self.status.setText(tr("Choose the known deposits first."))
            return
        self._start("mapprospectivity", parameters, partial(self._show_map, parameters))

    def _show_map(self, parameters: Parameters, results: Parameters) -> None:
        self.mapped, self.drawn_percent = parameters, parameters["AREA_PERCENT"]
        names = {
            "TARGETS": tr("Targets"),
            "OUTPUT": tr("Prospectivity score"),
            "UNCERTAINTY": tr("Uncertainty"),
            "STACK": tr("Evidence stack"),
        }
        layers = {key: opened(results[key], name) for key, name in names.items()}
        # The score would hide the user's own layer of deposits.
        deposits = QgsProject.instance().mapLayer(parameters["DEPOSITS"])
        shown = {deposits.clone(): True} if deposits else {}
        shown |= {layer: key in ("TARGETS", "OUTPUT") for key, layer in layers.items()}
        add_group(f"Gossan {Path(results['OUTPUT']).parent.name}", shown)
        self.targets.show_targets(layers["TARGETS"])
        self.report.point_to(results["REPORT"])
        self.problems.verticalScrollBar().setValue(0)
        self.inputs.setCollapsed(True)
        self.status.setText(results["VERDICT"])

    def redraw_targets(self) -> None:
        """Called again when a job ends, so a slide during one is not lost."""
        if self.runner.job or self.targets.layer is None or self.targets.percent == self.drawn_percent:
            return
        self.drawn_percent, mapped = self.targets.percent, self.mapped
        path = Path(mapped["TARGETS"]).with_name(f"targets_{self.drawn_percent:g}_percent.gpkg")
        if path.exists():
            return self._show_targets({"OUTPUT": str(path)})
        parameters = {
            name: own for name, own in mapped.items() if name in ("DEPOSITS", "SAMPLES", "UNCERTAINTY", "MODEL")
        }
        parameters |= {
            "INPUT": mapped["OUTPUT"],
            "EVIDENCE": mapped["STACK"],
            "AREA_PERCENT": self.drawn_percent,
            "OUTPUT": str(path),
        }
        self.runner.start("delineatetargets", parameters, self._show_targets)

    def _show_targets(self, results: Parameters) -> None:
        if (layer := self.targets.layer) is not None:
            layer.setDataSource(results["OUTPUT"], layer.name(), "ogr")
            layer.triggerRepaint()
            self.targets.show_targets(layer)
