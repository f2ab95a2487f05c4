"""The Python API and the gossan command."""

import json

import numpy as np
import pytest

from gossan.core_models.engine import api, command, journal
from gossan.core_models.engine.errors import InputError
from gossan.core_models.specs.catalogue import TASKS
from tests.analytic import UTM, WEST, scatter, slope
from tests.builders import band_names, centres_of, describe, read, write_shapes

POINTS = scatter(150)


@pytest.fixture
def samples(tmp_path, monkeypatch):
    monkeypatch.setattr(journal.log, "handlers", [])
    return write_shapes(tmp_path / "s.gpkg", POINTS, layer="soil", a=slope(*POINTS.T), b=POINTS[:, 0], c=[1.0] * 150)


def test_python_values_and_command_line_text_give_the_same_grid(samples, tmp_path, capsys):
    extent = f"{WEST + 1000},{WEST + 3000},5007000,5009000 [{UTM}]"
    results = api.run(
        "krige", input=samples, fields=["a", "c"], cell_size=100, extent=extent, output=tmp_path / "a.tif"
    )
    assert results["output"] == str(tmp_path / "a.tif") and results["warnings"]
    command.main(
        [
            "run",
            "gossan:krige",
            f"INPUT={samples}",
            "FIELDS=a",
            "FIELDS=b",
            "CELL_SIZE=100",
            f"EXTENT={extent}",
            f"OUTPUT={tmp_path}/b.tif",
        ]
    )
    second = json.loads(capsys.readouterr().out)["output"]
    assert band_names(second) == ["a", "b"] and describe(second).shape == (20, 20)
    for path in (results["output"], second):
        np.testing.assert_allclose(read(path)[0], slope(*centres_of(path)), atol=0.15)


def test_numpy_values_are_taken_and_reports_name_no_folders(samples, tmp_path):
    outputs = {"output": tmp_path / "a.tif", "report": tmp_path / "r.html"}
    api.run(
        "krige",
        input=samples,
        fields=np.array(["a", "b"]),
        cell_size=np.float32(200),
        neighbours=np.int64(9),
        **outputs,
    )
    assert (band_names(outputs["output"]), describe(outputs["output"]).res) == (["a", "b"], (200, 200))
    assert tmp_path.name not in outputs["report"].read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_paths_that_look_like_parts_of_a_url(tmp_path, suffix):
    (folder := tmp_path / "new! [2]; final").mkdir()
    (folder / "a.csv").write_text("x,y,v\n" + "".join(f"{x},{y},{slope(x, y)}\n" for x, y in POINTS))
    points = api.run("importassays", input=folder / "a.csv", crs=UTM, output=folder / f"a;b!.{suffix}")["output"]
    grid = api.run("krige", input=points, cell_size=100, output=folder / "a!.tif")["output"]
    assert describe(grid).crs == UTM
    np.testing.assert_allclose(read(grid)[0, 5:-5, 5:-5], slope(*centres_of(grid))[5:-5, 5:-5], atol=0.15)


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["CELLSIZE=5"], "no parameter CELLSIZE. Did you mean CELL_SIZE"),
        (["NEIGHBOURS=1.5"], "a whole number from 0"),
        (["TRANSFORM=cube"], "one of: auto, log, none"),
        (["100"], "NAME=value"),
    ],
)
def test_mistakes_are_named(samples, tmp_path, pairs, cause):
    with pytest.raises(SystemExit, match=cause):
        command.main(["run", "krige", f"INPUT={samples}", f"OUTPUT={tmp_path}/a.tif", *pairs])


def test_inputs_are_safe_and_a_second_layer_must_be_named(samples, tmp_path):
    with pytest.raises(InputError, match="would overwrite the input"):
        api.run("krige", input=samples, output=samples)
    with pytest.raises(InputError, match="needs OUTPUT"):
        api.run("krige", input=samples)
    write_shapes(samples, POINTS, layer="rock", z=POINTS[:, 1])
    with pytest.raises(InputError, match="layers soil, rock"):
        api.run("krige", input=samples, output=tmp_path / "a.tif")
    assert band_names(api.run("krige", input=f"{samples}|layername=rock", output=tmp_path / "a.tif")["output"]) == ["z"]


def test_help_lists_every_parameter(samples, capsys):
    for name, definition in TASKS.items():
        command.main(["help", name])
        text = capsys.readouterr().out
        assert all(f"\n{parameter} (" in text for parameter in definition.parameters)
