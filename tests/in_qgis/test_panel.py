"""The guided panel, driven by its buttons."""

import json
import shlex
import subprocess
import time

import pytest
from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtWidgets import QApplication, QPushButton

from tests.analytic import scatter, slope
from tests.in_qgis.gdal_files import district, write_points


class Window:
    """Real widgets in place of the QGIS window, which only the desktop program has. It ignores menus and docks."""

    def __init__(self):
        canvas, bar = QgsMapCanvas(), QgsMessageBar()
        self.mapCanvas, self.messageBar = lambda: canvas, lambda: bar

    def __getattr__(self, name):
        return lambda *_: None


@pytest.fixture
def panel(plugin, tmp_path):
    from gossan.plugin.panel import Panel

    panel = Panel(QgsMapCanvas())
    panel.inputs.folder.setFilePath(str(tmp_path / "results"))
    panel.validate.setChecked(False)
    yield panel
    panel.runner.stop()
    QgsProject.instance().clear()


def finish(panel):
    deadline = time.monotonic() + 200
    while panel.runner.job or panel.targets.settling.isActive():
        assert time.monotonic() < deadline
        QCoreApplication.processEvents()
        time.sleep(0.01)


def choose_district(panel, folder):
    stack, deposits = district(folder)
    QgsProject.instance().addMapLayer(QgsRasterLayer(stack, "evidence"))
    panel.inputs.evidence.setCheckedItems(["evidence"])
    panel.inputs.deposits.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(deposits, "deposits")))


def test_from_layers_to_targets(panel, profile, tmp_path):
    panel.make.click()
    assert panel.status.text() == "Choose the known deposits first."
    choose_district(panel, tmp_path)
    panel.make.click()
    assert not panel.make.isEnabled()
    finish(panel)
    group = QgsProject.instance().layerTreeRoot().children()[0]
    assert [node.name() for node in group.findLayers()] == [
        "deposits",
        "Targets",
        "Prospectivity score",
        "Uncertainty",
        "Evidence stack",
    ]
    assert group.findLayers()[2].layer().renderer().type() == "singlebandpseudocolor"
    assert panel.report.isEnabled() and panel.curve.runs[0][-1][1] < panel.curve.runs[0][0][1]

    panel.targets.table.setCurrentItem(panel.targets.table.topLevelItem(1))
    second = next(panel.targets.layer.getFeatures("rank = 2")).geometry().boundingBox()
    assert panel.canvas.extent().contains(second) and panel.targets.why.text().startswith("P-2 scores on: Cu")

    panel.targets.slider.setValue(20)
    finish(panel)
    assert sum(target.geometry().area() for target in panel.targets.layer.getFeatures()) == pytest.approx(
        0.1 * 9_000 * 12_000, rel=0.02
    )
    assert panel.targets.layer.labelsEnabled()

    panel.copy.click()
    command = shlex.split(QApplication.clipboard().text())
    done = subprocess.run(
        [command[0], "--json", *command[1:]], env=profile.environment, capture_output=True, check=True
    )
    assert json.loads(done.stdout)["results"]["TARGET_COUNT"] == panel.targets.layer.featureCount()


def test_checking_samples_shows_their_problems(panel, tmp_path):
    places = scatter(150)
    samples = write_points(tmp_path / "s.gpkg", places, Cu=slope(*places.T), Zn=[1.0] * 150)
    panel.inputs.samples.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(samples, "<b>")))
    panel.check.click()
    finish(panel)
    assert "Zn" in panel.problems.toPlainText() and panel.variograms.path.endswith("kriging.html")


def test_the_demo_fills_the_form_and_a_cancel_leaves_nothing(panel, tmp_path):
    panel.demo.click()
    finish(panel)
    assert panel.inputs.parameters().keys() == {"SAMPLES", "MAGNETICS", "DEPOSITS", "INCLINATION", "DECLINATION"}
    panel.make.click()
    panel.cancel.click()
    finish(panel)
    assert panel.make.isEnabled() and not list(tmp_path.glob("results/map*/*"))


def test_an_engine_from_an_earlier_release_brings_up_the_installer(plugin, tmp_path, monkeypatch):
    from gossan.plugin.desktop import Desktop

    (python := tmp_path / "gossan" / "engine-old" / "bin" / "python").parent.mkdir(parents=True)
    python.touch()
    (tmp_path / "gossan" / "current.txt").write_text("engine-old")
    monkeypatch.setenv("GOSSAN_HOME", str(tmp_path))
    monkeypatch.delenv("GOSSAN_PYTHON")
    desktop = Desktop(window := Window())
    offer = window.messageBar().currentItem()
    assert "out of date" in offer.text() and offer.findChild(QPushButton).text() == "Install the engine"
    assert not desktop.panel.install.isHidden()
    desktop.remove()
