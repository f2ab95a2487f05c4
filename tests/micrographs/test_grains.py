"""Measures of shapes whose size is known."""

import geopandas
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gossan
from gossan.core_models.learning.metrics import Confusion
from gossan.core_models.micrographs import grains, texture


def measured(folder, codes, **options):
    Image.fromarray(codes.astype(np.uint8)).save(folder / "codes.png")
    gossan.run("measuregrains", input=folder / "codes.png", output=folder / "g.gpkg", table=folder / "t.csv", **options)
    found = geopandas.read_file(folder / "g.gpkg")
    return found.iloc[np.lexsort((found.centroid.x, found.area, found.code))].reset_index(drop=True), pd.read_csv(
        folder / "t.csv", index_col="code"
    )


def section():
    """A disc that is half one mineral and half another, a tilted ellipse, and a square on the edge."""
    y, x = np.indices((300, 400)) + 0.5
    codes = np.where(np.hypot(x - 100, y - 100) < 60, np.where(x - 100 < 0.5 * (y - 100), 1, 2), 0)
    along, across = (x - 290) * np.cos(np.pi / 6) - (y - 180) / 2, (x - 290) / 2 + (y - 180) * np.cos(np.pi / 6)
    codes[np.hypot(along / 80, across / 40) < 1] = 4
    codes[280:, :20] = 4
    codes[250, 100] = 1
    return codes


def test_sizes_shapes_and_percentages(tmp_path):
    found, table = measured(tmp_path, section(), pixel_size=0.5, report=tmp_path / "r.html")
    square, ellipse = found.iloc[2], found.iloc[3]
    assert len(found) == 4 and square.at_edge and not ellipse.at_edge
    assert (square.area_um2, square.perimeter_um, square.geometry.bounds) == (100, 40, (0, -300, 20, -280))
    expected = [np.pi * 800, 2 * 800**0.5, 80, 40, 193.8, 30]
    names = ["area_um2", "diameter_um", "length_um", "width_um", "perimeter_um", "orientation"]
    assert ellipse[names].tolist() == pytest.approx(expected, rel=0.03, abs=1.5)
    assert table.percent[1] == pytest.approx(100 * np.pi * 1800 / 120_000, rel=0.01)
    assert table.percent_of_minerals.sum() == pytest.approx(100)
    assert table.d50_um[4] == ellipse.diameter_um


def test_contacts_are_seen_across_a_polishing_line(tmp_path):
    radius = np.hypot(*np.indices((200, 200)) - 99.5)
    codes = np.select([radius < 40, radius < 41, radius < 80], [1, 0, 2])
    bridged, strict = measured(tmp_path, codes)[1], measured(tmp_path, codes, gap=0)[1]
    assert bridged["contact_px class 2"][1] == pytest.approx(2 * np.pi * 40, rel=0.05)
    assert bridged["contact_px other"][2] == pytest.approx(2 * np.pi * 80, rel=0.05)
    assert strict["contact_px class 2"][1] == 0


def test_tiles_change_nothing(tmp_path, monkeypatch):
    whole, table = measured(tmp_path, section())
    monkeypatch.setattr(grains, "TILE_SIDE", 70)
    monkeypatch.setattr(texture, "TILE_SIDE", 70)
    tiled, tiled_table = measured(tmp_path, section())
    pd.testing.assert_frame_equal(tiled_table, table)
    assert tiled.geom_equals(whole).all()
    np.testing.assert_allclose(tiled.perimeter_px, whole.perimeter_px, rtol=0.01)


def test_a_section_without_grains(tmp_path):
    found, table = measured(tmp_path, np.zeros((20, 30)), report=tmp_path / "r.html")
    assert found.empty and table.percent[0] == 100


def test_measures_agree_with_scikit_learn():
    from sklearn import metrics

    truth, answers = np.random.default_rng(0).choice(4, (2, 500), p=[0.5, 0.3, 0.15, 0.05])
    found = Confusion.of(np.r_[truth, -1], np.r_[answers, 2], 4)
    assert found.accuracy == metrics.accuracy_score(truth, answers)
    assert found.class_accuracy[2] == pytest.approx(metrics.accuracy_score(truth == 2, answers == 2))
    for ours, theirs in (
        (found.precision, metrics.precision_score),
        (found.recall, metrics.recall_score),
        (found.iou, metrics.jaccard_score),
    ):
        np.testing.assert_allclose(ours, theirs(truth, answers, average=None))


def test_solidity_passing_sizes_and_contacts_in_micrometres(tmp_path):
    codes = np.zeros((100, 200))
    codes[10:50, 10:50], codes[30:50, 30:50] = 1, 0
    for left in range(60, 180, 20):
        codes[10:20, left : left + 10] = 1
    found, table = measured(tmp_path, codes, pixel_size=2)
    assert found.solidity.tolist() == pytest.approx([1] * 6 + [1200 / 1400])
    # Six of the seven grains are small, but the large one has two thirds of the area.
    assert [table.d10_um[1], table.d50_um[1]] == pytest.approx(4 * np.sqrt(np.array([100, 1200]) / np.pi))
    assert table["contact_um other"][1] == pytest.approx(2 * np.pi / 4 * (160 + 6 * 40))
