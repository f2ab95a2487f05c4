"""What the toolbox shows of each algorithm."""

import json
import subprocess

import pytest
from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingModelChildAlgorithm, QgsSettings

from scripts import qt6_names
from scripts.profile import Profile


def own_algorithms(plugin):
    return [algorithm for algorithm in plugin.provider.algorithms() if " " not in algorithm.name()]


def test_each_has_an_icon_a_group_and_help_and_fits_in_a_model(plugin):
    for algorithm in own_algorithms(plugin):
        assert not algorithm.icon().pixmap(16).isNull() and algorithm.group() and len(algorithm.shortHelpString()) > 60
        assert QgsProcessingModelChildAlgorithm(algorithm.id()).algorithm().outputDefinitions()


def test_the_four_models_are_valid(plugin):
    models = [found for found in plugin.provider.algorithms() if isinstance(found, QgsProcessingModelAlgorithm)]
    assert {model.group() for model in models} == {"Prospectivity", "Micrographs", "Spectra", "Fringes"}
    assert [model.create().validate() for model in models] == [(True, [])] * 4


def test_qgis_in_chinese(tmp_path):
    profile = Profile(tmp_path)
    with next(tmp_path.rglob("QGIS*.ini")).open("a") as settings:
        settings.write("\n[locale]\noverrideFlag=true\nuserLocale=zh-Hans\n")
    done = subprocess.run(
        ["qgis_process", "--json", "help", "gossan:krige"], env=profile.environment, capture_output=True, check=True
    )
    assert json.loads(done.stdout)["parameters"]["INPUT"]["description"] == "样品"


def test_the_settings_page_reaches_the_worker(plugin):
    from gossan.plugin.settings import SettingsPage
    from gossan.processing_provider.interpreter import environment

    page = SettingsPage(None, lambda: None)
    page.threads.setValue(3)
    page.device.setCurrentText("cpu")
    try:
        page.apply()
        variables = environment()
    finally:
        QgsSettings().remove("gossan")
    assert (variables["OMP_NUM_THREADS"], variables["GOSSAN_THREADS"], variables["GOSSAN_DEVICE"]) == ("3", "3", "cpu")


@pytest.mark.parametrize("line", ["Qt.AlignRight", "Qt.Nothing", "dialog.exec_()", "from PyQt5.QtCore import QUrl"])
def test_the_qt6_check_finds_old_names(tmp_path, line):
    (tmp_path / "a.py").write_text(f"from qgis.PyQt.QtCore import Qt\nQt.AlignmentFlag.AlignRight\n{line}\n")
    assert len(list(qt6_names.problems(tmp_path / "a.py"))) == 1
