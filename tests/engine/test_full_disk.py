"""A disk that fills, early or in the last byte, is an error and leaves the earlier output as it was."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyogrio.raw
import pytest
import shapely
from PIL import Image

from gossan.core_models.engine import api
from gossan.core_models.engine.errors import InputError
from gossan.core_models.engine.staging import staged
from gossan.core_models.fringes.coco import write_coco
from gossan.core_models.geo import vectors
from gossan.core_models.learning.model_file import save_model
from gossan.core_models.reporting.page import Page
from tests.analytic import UTM, scatter
from tests.builders import write_raster
from tests.disks import full_at, sizes_short_of, snapshot

NOISE = np.random.default_rng(0).random((60, 60))


def assert_all_or_nothing(folder, write):
    write()
    earlier = snapshot(folder)
    for size in sizes_short_of(max(len(content or "") for content in earlier.values())):
        with pytest.raises(InputError, match=r"disk (is )?full"), full_at(size):
            write()
        assert snapshot(folder) == earlier, size


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("count", [3, 1500])
@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson", "fgb"])
def test_layers(tmp_path, ending, count):
    (table := tmp_path / "a.csv").write_text("x,y,Cu\n" + "".join(f"{x},{y},{x % 90}\n" for x, y in scatter(count)))
    out = tmp_path / "out" / f"a.{ending}"
    assert_all_or_nothing(out.parent, lambda: api.run("importassays", input=table, crs=UTM, output=out))


@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson", "fgb"])
@pytest.mark.parametrize("shapes", [[], [None, shapely.Point(1, 2), shapely.Point()]])
def test_layers_with_no_features_or_no_shapes_are_not_taken_for_cut_ones(tmp_path, ending, shapes):
    vectors.save(
        path := tmp_path / f"a.{ending}", np.array(shapes, object), "Point", {"n": np.arange(len(shapes))}, UTM
    )
    assert len(pyogrio.raw.read(path)[2]) == len(shapes)


def test_a_raster(tmp_path):
    grid, out = write_raster(tmp_path / "a.tif", NOISE), tmp_path / "out" / "a.tif"
    assert_all_or_nothing(out.parent, lambda: api.run("importgrid", input=grid, output=out))


def test_a_sidecar_that_holds_the_crs(tmp_path):
    out = tmp_path / "out" / "a.tif"

    def write():
        with staged({"OUTPUT": str(out)}, {}, []) as paths:
            write_raster(paths["OUTPUT"], [[1.0]], crs="+proj=eqearth +datum=WGS84")

    assert_all_or_nothing(out.parent, write)
    assert max(out.parent.iterdir(), key=lambda path: path.stat().st_size).name == "a.tif.aux.xml"


def test_a_table(tmp_path):
    grid, out = write_raster(tmp_path / "a.tif", NOISE), tmp_path / "out" / "a.csv"
    assert_all_or_nothing(out.parent, lambda: api.run("powerspectrum", input=grid, output=out))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.html", Page("Report").save),
        ("a.png", Image.fromarray((255 * NOISE).astype(np.uint8)).save),
    ],
)
def test_other_files(tmp_path, name, save):
    def write():
        with staged({"OUTPUT": str(tmp_path / name)}, {}, []) as paths:
            save(paths["OUTPUT"])

    assert_all_or_nothing(tmp_path, write)


def test_a_model(tmp_path):
    model = SimpleNamespace(KIND="fringe", pack=lambda: ({}, {"a": NOISE}))
    assert_all_or_nothing(tmp_path, lambda: save_model(tmp_path / "a.safetensors", model))


def test_a_folder(tmp_path):
    def write():
        with staged({}, {"COCO": str(tmp_path)}, []) as paths:
            write_coco(Path(paths["COCO"]), [("a", NOISE, [np.array([[9.0, 9.0], [9.0, 40.0]])])])

    assert_all_or_nothing(tmp_path, write)
