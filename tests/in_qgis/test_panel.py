"""The guided panel, driven by its buttons."""

import json
import shlex
import socket
import subprocess
import time

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsField, QgsProject, QgsRasterLayer, QgsRasterRange, QgsVectorLayer
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QCoreApplication, QMetaType
from qgis.PyQt.QtWidgets import QApplication, QPushButton

from tests.analytic import scatter, slope
from tests.in_qgis.gdal_files import band_names, crs_of, district, read, write_points, write_raster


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


def run_copied(panel, profile):
    panel.copy.click()
    command = shlex.split(QApplication.clipboard().text())
    done = subprocess.run(
        [command[0], "--json", *command[1:]], env=profile.environment, capture_output=True, check=True
    )
    return json.loads(done.stdout)["results"]


def test_from_layers_to_targets(panel, tmp_path):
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
    assert panel.canvas.extent().contains(second) and panel.targets.why.text().startswith("P-2 scores on: Cu ")

    panel.targets.slider.setValue(20)
    finish(panel)
    new = panel.targets.layer.getFeatures("status = 'new'")
    assert sum(target.geometry().area() for target in new) == pytest.approx(0.093 * 9_000 * 12_000, rel=0.06)
    assert panel.targets.layer.labelsEnabled()


def test_the_command_carries_what_is_set_only_in_the_project(panel, profile, tmp_path):
    (folder := tmp_path / "l'été 2").mkdir()
    stack, deposits = district(folder)
    values = read(stack)[1]
    values[:20], values[30] = -5, 0
    grid = QgsProject.instance().addMapLayer(
        QgsRasterLayer(write_raster(folder / "g.tif", values, None, nodata=0), "Cu")
    )
    grid.setCrs(QgsCoordinateReferenceSystem("EPSG:32610"))
    grid.dataProvider().setUserNoDataValue(1, [QgsRasterRange(-5, -5)])
    grid.dataProvider().setUseSourceNoDataValue(1, False)
    sites = QgsProject.instance().addMapLayer(QgsVectorLayer(deposits, "deposits"))
    sites.setCrs(grid.crs())
    sites.setSubsetString("name <> 'D3'")
    sites.selectByIds([1, 2])
    panel.inputs.evidence.setCheckedItems(["Cu"])
    panel.inputs.deposits.setLayer(sites)
    panel.make.click()
    finish(panel)
    copied = run_copied(panel, profile)
    assert "inputs.qgs" in panel.status.text() and copied["OUTPUT"] != panel.mapped["OUTPUT"]
    assert (crs_of(copied["OUTPUT"]), band_names(copied["STACK"])) == ("EPSG:32610", ["Cu"])
    np.testing.assert_array_equal(read(copied["STACK"])[0], np.where(values == -5, np.nan, values))
    np.testing.assert_allclose(read(copied["OUTPUT"]), read(panel.mapped["OUTPUT"]), atol=1e-5)
    assert copied["TARGET_COUNT"] == panel.targets.layer.featureCount()


def test_a_command_that_would_answer_differently_is_not_copied(panel, tmp_path):
    def copied():
        QApplication.clipboard().clear()
        panel.copy.click()
        return QApplication.clipboard().text()

    deposits = QgsProject.instance().addMapLayer(QgsVectorLayer(district(tmp_path)[1], "mines"))
    panel.inputs.deposits.setLayer(deposits)
    deposits.startEditing()
    assert "deposits.gpkg" in copied() and not (tmp_path / "results").exists()
    deposits.deleteFeature(1)
    assert not copied() and "'mines' has unsaved edits" in panel.status.text()
    deposits.rollBack()
    deposits.addExpressionField("1", QgsField("one", QMetaType.Type.Int))
    assert not copied() and "virtual fields" in panel.status.text()
    panel.inputs.deposits.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer("Point", "drawn", "memory")))
    assert not copied() and "'drawn' exists only in QGIS" in panel.status.text()


def test_checking_samples_shows_their_problems_and_clears_up_after_a_killed_run(panel, tmp_path):
    (stage := tmp_path / "results" / "map-20260101-0900" / ".gossan-0a1b2c3d").mkdir(parents=True)
    (stage / "owner").write_text(socket.gethostname())
    places = scatter(150)
    samples = write_points(tmp_path / "s.gpkg", places, Cu=slope(*places.T), Zn=[1.0] * 150)
    panel.inputs.samples.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(samples, "<b>")))
    panel.check.click()
    finish(panel)
    assert "Zn" in panel.problems.toPlainText() and panel.variograms.path.endswith("kriging.html")
    assert not stage.exists()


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
