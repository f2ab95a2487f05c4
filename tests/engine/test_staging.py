"""Outputs appear whole or not at all."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from gossan.core_models.engine.errors import InputError
from gossan.core_models.engine.staging import staged
from scripts.package import ROOT
from tests.analytic import scatter
from tests.builders import write_shapes


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_success_replaces_the_file_and_its_stale_statistics(tmp_path):
    for name in ("a.tif", "a.tif.aux.xml", "other.txt"):
        (tmp_path / name).write_text("old")
    with staged({"OUTPUT": str(tmp_path / "a.tif")}, {}, []) as paths:
        Path(paths["OUTPUT"]).write_text("new")
    assert contents(tmp_path) == {"a.tif": "new", "other.txt": "old"}


def test_one_locked_file_keeps_all_the_old_ones(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_text("old")
    replace = os.replace

    def refuse_b(source, target):
        if Path(source) == tmp_path / "b":
            raise PermissionError(13, "in use", str(source))
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse_b)
    with (
        pytest.raises(InputError, match="in use"),
        staged({name: str(tmp_path / name) for name in "ab"}, {}, []) as paths,
    ):
        for path in paths.values():
            Path(path).write_text("new")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_losses_are_refused(tmp_path):
    project = write_shapes(tmp_path / "project.gpkg", scatter(3), layer="drillholes")
    (tmp_path / "link.gpkg").symlink_to(project)
    for files, inputs, message in (
        ({"OUTPUT": str(tmp_path / "link.gpkg")}, [project], "overwrite the input"),
        ({"OUTPUT": project}, [], r"other layers \(drillholes\)"),
        ({"A": str(tmp_path / "x"), "B": str(tmp_path / "x")}, [], "A and B are both"),
    ):
        with pytest.raises(InputError, match=message), staged(files, {}, inputs):
            pass


def begin_run(folder, then="time.sleep(60)"):
    """Another process, which has written its output in a stage."""
    code = f"""
import os, pathlib, time
from gossan.core_models.engine.staging import staged
with staged({{"OUTPUT": {str(folder / "a.txt")!r}}}, {{}}, []) as paths:
    pathlib.Path(paths["OUTPUT"]).write_text("theirs")
    print(flush=True)
    {then}
"""
    run = subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    run.stdout.readline()
    return run


def another_run(folder):
    """Its warnings."""
    said = []
    with staged({"OUTPUT": str(folder / "b.txt")}, {}, [], said.append) as paths:
        Path(paths["OUTPUT"]).write_text("mine")
    return said


def age(folder, days):
    for path in folder.rglob("*"):
        os.utime(path, (time.time() - days * 86_400,) * 2)


def test_a_killed_runs_stage_is_cleared_and_a_live_ones_is_not(tmp_path):
    live, killed = begin_run(tmp_path, "input()"), begin_run(tmp_path)
    killed.kill()
    killed.communicate()
    assert another_run(tmp_path) == [] and len(list(tmp_path.glob(".gossan-*"))) == 1
    age(tmp_path, 400)
    another_run(tmp_path)
    live.communicate(b"\n")
    assert contents(tmp_path) == {"a.txt": "theirs", "b.txt": "mine"}


def test_two_runs_in_one_process_leave_each_other_alone(tmp_path):
    with staged({"OUTPUT": str(tmp_path / "a.txt")}, {}, []) as paths:
        Path(paths["OUTPUT"]).write_text("first")
        another_run(tmp_path)
    assert contents(tmp_path) == {"a.txt": "first", "b.txt": "mine"}


def test_stages_of_another_computer_or_of_an_earlier_release_wait_a_month(tmp_path):
    for name in (".gossan-0a1b2c3d/owner", ".gossan-0a1b2c3d/new/a.tif", ".gossan-x_9qk2mz/a.tif", ".gossan-notes/a"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("another computer")
    for days, left in ((29, 3), (31, 1)):
        age(tmp_path, days)
        another_run(tmp_path)
        assert len(list(tmp_path.glob(".gossan-*"))) == left


def test_an_earlier_output_that_was_set_aside_is_kept_and_named(tmp_path):
    (tmp_path / "a.txt").write_text("earlier")
    (legacy := tmp_path / ".gossan-x_9qk2mz" / "~c.tif").parent.mkdir()
    legacy.write_text("earlier")
    begin_run(tmp_path, "move = os.replace; os.replace = lambda *pair: (move(*pair), os._exit(9))").communicate()
    age(tmp_path, 400)
    said = another_run(tmp_path)
    kept = [path for path in tmp_path.rglob("*") if path.is_file() and path.read_text() == "earlier"]
    assert sorted(path.name for path in kept) == ["a.txt", "~c.tif"]
    assert len(said) == 2 and all(path.relative_to(tmp_path).parts[0] in " ".join(said) for path in kept)


@pytest.mark.parametrize("step", [1, 2])
def test_ctrl_c_while_the_files_move_puts_the_old_one_back(tmp_path, monkeypatch, step):
    (tmp_path / "b.txt").write_text("earlier")
    replace, calls = os.replace, count(1)

    def interrupted(source, target):
        replace(source, target)
        if next(calls) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        another_run(tmp_path)
    assert contents(tmp_path) == {"b.txt": "earlier"}


def test_an_old_file_that_cannot_go_back_is_kept(tmp_path, monkeypatch):
    (tmp_path / "b.txt").write_text("earlier")
    replace = os.replace

    def only_outwards(source, target):
        if Path(target).parent == tmp_path:
            raise PermissionError(13, "in use", str(target))
        replace(source, target)

    monkeypatch.setattr(os, "replace", only_outwards)
    with pytest.raises(InputError, match=r"The earlier b\.txt is now") as refusal:
        another_run(tmp_path)
    assert Path(str(refusal.value).rpartition(" is now ")[2][:-1]).read_text() == "earlier"


def test_a_geopackage_that_holds_a_project_is_not_replaced(tmp_path):
    path = write_shapes(tmp_path / "targets.gpkg", scatter(3))
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE qgis_projects (name); INSERT INTO qgis_projects VALUES ('Eskay')")
    with pytest.raises(InputError, match="the project Eskay"), staged({"OUTPUT": path}, {}, []):
        pass
