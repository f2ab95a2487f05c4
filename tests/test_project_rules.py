"""The checks that keep the plugin loadable in QGIS, and the versions in step."""

import importlib.metadata
import json
import sys
import tomllib

from packaging.requirements import Requirement

from scripts.import_rules import linted_for_the_wrong_python, violations
from scripts.package import ROOT
from scripts.reference import reference
from scripts.texts import interface_texts


def test_the_import_rules_catch_indirect_imports(tmp_path):
    for name, text in {"plugin/a.py": "from ..core_models import b", "core_models/b.py": "import rasterio"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    assert sorted(violations(tmp_path)) == [
        "plugin/a.py must not import rasterio",
    ]


def test_a_module_that_qgis_imports_must_be_linted_for_its_python(tmp_path):
    settings = '[tool.ruff.per-file-target-version]\n"plugin/**" = "py311"'
    files = {"plugin/a.py": "from ..core_models import b", "core_models/b.py": "", "pyproject.toml": settings}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [line.split(",")[0] for line in linted_for_the_wrong_python(tmp_path)] == ["QGIS imports core_models/b.py"]


def test_the_tests_run_on_the_python_and_the_packages_that_users_get():
    version = (ROOT / ".python-version").read_text().strip()
    assert version == f"{sys.version_info.major}.{sys.version_info.minor}"
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"] == f">={version}"
    pins = map(Requirement, (ROOT / "requirements.txt").read_text().splitlines())
    needed = [pin for pin in pins if not pin.marker or pin.marker.evaluate()]
    assert [pin for pin in needed if importlib.metadata.version(pin.name) not in pin.specifier] == []


def test_the_reference_is_current():
    assert (ROOT / "docs" / "algorithms.md").read_text(encoding="utf-8") == reference(), "run make reference"


def test_the_catalogue_translates_every_text_and_no_other():
    catalogue = json.loads((ROOT / "processing_provider" / "i18n" / "zh-Hans.json").read_bytes())
    assert catalogue.keys() == set(interface_texts())
