"""Installing and checking the engine. `make install-check` builds a real one."""

import platform
import subprocess
import sys
import sysconfig
from zipfile import ZipFile

import pytest

from gossan.processing_provider import pins
from scripts.package import ROOT

# Stands in for uv: it records its arguments, and makes an environment that borrows the packages in a folder.
UV = """#!/bin/sh
echo "$@ insecure=$UV_INSECURE_HOST home=$PYTHONHOME" >> {log}
if [ "$1" = venv ]; then
    {python} -m venv --without-pip "$2" && echo {packages} > "$(echo "$2"/lib/*/site-packages)/borrowed.pth"
fi
"""
PACKAGES = sysconfig.get_path("purelib")
QGIS_PYTHON = ROOT / ".conda" / "bin" / "python"


@pytest.fixture
def isolated(profile, tmp_path, monkeypatch):
    monkeypatch.setitem(profile.environment, "GOSSAN_HOME", str(tmp_path / "home"))
    monkeypatch.setitem(profile.environment, "UV_INSECURE_HOST", "localhost")
    monkeypatch.delitem(profile.environment, "GOSSAN_PYTHON")
    return profile


def wheels(folder, packages, python=sys.executable):
    with ZipFile(folder / f"uv-0.1-py3-none-manylinux2014_{platform.machine()}.whl", "w") as wheel:
        wheel.writestr("uv-0.1.data/scripts/uv", UV.format(log=folder / "calls", python=python, packages=packages))
    return folder


def test_a_working_engine_is_used_and_outlives_a_failed_attempt(isolated, tmp_path):
    installed = isolated.run("installengine", WHEELS=wheels(tmp_path, PACKAGES))["results"]["PYTHON"]
    calls = (tmp_path / "calls").read_text().splitlines()
    assert "--no-index" in calls[-1] and all(call.endswith("insecure= home=") for call in calls)
    with pytest.raises(RuntimeError, match=r"does not work.*torch \(missing\)"):
        isolated.run("installengine", WHEELS=wheels(tmp_path, ""))
    assert len(list((tmp_path / "home" / "gossan").glob("engine-*"))) == 1
    answer = isolated.run("checkengine")
    assert (answer["results"]["READY"], answer["results"]["PYTHON"]) == (True, installed)
    said = " ".join(answer["log"]["info"])
    assert f"Python {pins.PYTHON}." in said
    for pin in pins.REQUIREMENTS.read_text().splitlines():
        if pin.startswith(("torch==", "rasterio==", "scikit-learn==")):
            assert pin.replace("==", " ") in said


@pytest.mark.parametrize("record", [None, "# Python 3.14\ntorch==2.0.0\n"])
def test_an_engine_from_another_release_is_out_of_date_until_it_is_installed_again(isolated, tmp_path, record):
    old = tmp_path / "home" / "gossan" / "engine-old"
    subprocess.run([QGIS_PYTHON, "-m", "venv", "--without-pip", old], check=True)
    (old.parent / "current.txt").write_text(old.name)
    if record:
        (old / pins.RECORD).write_text(record)
    with pytest.raises(RuntimeError, match=r"out of date.*qgis_process run gossan:installengine"):
        isolated.run("demospectra", OUTPUT=tmp_path / "spectra")
    assert "out of date" in isolated.run("checkengine")["results"]["PROBLEMS"]
    isolated.run("installengine", WHEELS=wheels(tmp_path, PACKAGES))
    isolated.run("demospectra", OUTPUT=tmp_path / "spectra")
    assert (tmp_path / "spectra" / "simulated_library.csv").is_file() and not old.exists()


def test_an_older_python_is_refused_by_name(isolated, tmp_path, monkeypatch):
    with pytest.raises(RuntimeError, match=r"BASE_PYTHON is Python 3\.11"):
        isolated.run("installengine", WHEELS=wheels(tmp_path, PACKAGES, QGIS_PYTHON), BASE_PYTHON=QGIS_PYTHON)
    monkeypatch.setitem(isolated.environment, "GOSSAN_PYTHON", str(QGIS_PYTHON))
    with pytest.raises(RuntimeError, match=r"is Python 3\.11\. Unset GOSSAN_PYTHON"):
        isolated.run("demospectra", OUTPUT=tmp_path / "spectra")


@pytest.mark.parametrize(
    ("machine", "kernel", "release", "said"),
    [
        ("x86_64", "Darwin Kernel Version 24.1.0: root:xnu/RELEASE_X86_64", "15.1", "This Mac has an Intel"),
        ("arm64", "Darwin Kernel Version 23.6.0: root:xnu/RELEASE_ARM64_T6000", "14.6", "The engine needs macOS"),
        ("arm64", "Darwin Kernel Version 24.1.0: root:xnu/RELEASE_ARM64_T8112", "15.1", ""),
        ("x86_64", "Darwin Kernel Version 24.1.0: root:xnu/RELEASE_ARM64_T8112", "10.16", ""),
    ],
)
def test_a_mac_without_builds_is_told_so(machine, kernel, release, said):
    obstacle = pins.mac_obstacle(machine, kernel, release)
    assert obstacle.startswith(said) and bool(obstacle) == bool(said)


def test_bad_sources_are_refused(isolated, tmp_path):
    with pytest.raises(RuntimeError, match="no wheel of uv"):
        isolated.run("installengine", WHEELS=tmp_path)
    with pytest.raises(RuntimeError, match="must start with https"):
        isolated.run("installengine", INDEX="http://localhost/simple")


def test_checking_a_bare_python_says_what_to_do(isolated, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    monkeypatch.setitem(isolated.environment, "GOSSAN_PYTHON", str(tmp_path / "bare" / "bin" / "python"))
    results = isolated.run("checkengine")["results"]
    assert not results["READY"] and "Install the engine" in results["PROBLEMS"]
