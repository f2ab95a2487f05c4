"""Ranked targets."""

import geopandas
import numpy as np
import pytest
import shapely

from gossan.core_models.engine.errors import InputError
from gossan.core_models.prospectivity.tasks import delineatetargets, predictprospectivity, trainprospectivity
from tests.analytic import NORTH, WEST
from tests.builders import cell_places, district, write_raster, write_shapes


@pytest.fixture
def delineate(tmp_path):
    """Five per cent of the ground stands out, in patches of 0.6, 1.6 and 0.2 square km."""
    scores = np.linspace(0, 0.1, 4800).reshape(60, 80)
    scores[2:8, 60:70], scores[40:50, 4:20], scores[20:24, 30:35] = 0.9, 0.8, 0.7
    scores[3, 61] = 0.95

    def run(values=scores, **options):
        delineatetargets.run(write_raster(tmp_path / "s.tif", values), tmp_path / "t.gpkg", **options)
        return geopandas.read_file(tmp_path / "t.gpkg")

    return run


def test_targets_are_ranked_measured_and_placed(delineate, tmp_path):
    deposits = write_shapes(
        tmp_path / "d.gpkg", cell_places([(45, 5), (41, 18), (10, 10)]), Name=["Alpha", "=Beta", "Far"]
    )
    targets = delineate(deposits=deposits, uncertainty=write_raster(tmp_path / "u.tif", np.indices((60, 80))[0]))
    assert targets.target.tolist() == ["P-1", "P-2", "P-3"]
    np.testing.assert_allclose([targets.area_km2, targets.area / 1e6], [[0.6, 1.6, 0.2]] * 2)
    np.testing.assert_allclose(
        [targets.max_score, targets.uncertainty], [[0.95, 0.8, 0.7], [4.5, 44.5, 21.5]], rtol=1e-6
    )
    assert targets.geometry[0].bounds == (WEST + 6000, NORTH - 800, WEST + 7000, NORTH - 200)
    assert (targets.peak_x[0], targets.peak_y[0]) == (WEST + 6150, NORTH - 350)
    assert (targets.status.tolist(), targets.deposits.tolist()) == (["new", "known", "new"], [0, 2, 0])
    assert set(targets.names[1].split(", ")) == {"Alpha", "=Beta"}


def test_size_permits_exclusions_and_mine_buffers(delineate, tmp_path):
    assert delineate(min_area=0.6).area_km2.tolist() == pytest.approx([0.6, 1.6])
    west = write_shapes(tmp_path / "w.gpkg", [box := shapely.box(WEST, NORTH - 6000, WEST + 3980, NORTH)])
    assert delineate(permitted=west, area_percent=7.5).max_score.tolist() == pytest.approx([0.8, 0.7])
    assert not delineate(excluded=west).intersects(box).any()
    mine = write_shapes(tmp_path / "m.gpkg", cell_places([(45, 5)]))
    assert delineate(deposits=mine, mine_buffer=800).nearest_m.min() >= 799


def test_a_plateau_of_equal_scores_does_not_become_one_huge_target(delineate):
    scores = np.zeros((60, 80))
    with pytest.raises(InputError, match="same score"):
        delineate(scores)
    scores[:5, :5] = 1
    assert delineate(scores).area_km2.tolist() == pytest.approx([0.25])


def test_each_target_names_what_drives_it(tmp_path):
    evidence, deposits, _ = district(tmp_path)
    trainprospectivity.run(evidence, deposits, model := tmp_path / "m.safetensors", method="forest", validation="none")
    predictprospectivity.run(evidence, model, tmp_path / "s.tif")
    delineatetargets.run(tmp_path / "s.tif", tmp_path / "t.shp", model=model, evidence=evidence)
    assert geopandas.read_file(tmp_path / "t.shp").drivers[:8].str.startswith("Cu").all()
