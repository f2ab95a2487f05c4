"""Installing and checking the engine. `make install-check` builds a real one."""

import platform
import subprocess
import sys
from zipfile import ZipFile

import pytest

# Stands in for uv: it records its arguments, makes an environment, and installs nothing.
UV = """#!/bin/sh
echo "$@ insecure=$UV_INSECURE_HOST home=$PYTHONHOME" >> {log}
if [ "$1" = venv ]; then exec {python} -m venv --without-pip {options} "$2"; fi
"""


@pytest.fixture
def isolated(profile, tmp_path, monkeypatch):
    monkeypatch.setitem(profile.environment, "GOSSAN_HOME", str(tmp_path / "home"))
    monkeypatch.setitem(profile.environment, "UV_INSECURE_HOST", "localhost")
    return profile


def wheels(folder, options):
    with ZipFile(folder / f"uv-0.1-py3-none-manylinux2014_{platform.machine()}.whl", "w") as wheel:
        wheel.writestr(
            "uv-0.1.data/scripts/uv", UV.format(log=folder / "calls", python=sys.executable, options=options)
        )
    return folder


def test_a_working_engine_is_used_and_outlives_a_failed_attempt(isolated, tmp_path):
    installed = isolated.run("installengine", WHEELS=wheels(tmp_path, "--system-site-packages"))["results"]["PYTHON"]
    calls = (tmp_path / "calls").read_text().splitlines()
    assert "--no-index" in calls[-1] and all(call.endswith("insecure= home=") for call in calls)
    with pytest.raises(RuntimeError, match=r"does not work.*torch \(missing\)"):
        isolated.run("installengine", WHEELS=wheels(tmp_path, ""))
    assert len(list((tmp_path / "home" / "gossan").glob("engine-*"))) == 1
    results = isolated.run("checkengine")["results"]
    assert (results["READY"], results["PYTHON"]) == (True, installed)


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
