"""Outputs appear whole or not at all."""

import os
from pathlib import Path

import pytest

from core_models.errors import InputError
from core_models.staging import staged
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
