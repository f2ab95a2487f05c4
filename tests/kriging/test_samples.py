"""Samples as they really arrive."""

import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from scipy.spatial import KDTree

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geochemistry.columns import Column, Conventions, read_measurement
from gossan.core_models.geochemistry.levelling import Leveller
from tests.analytic import NORTH, UTM, WEST, scatter, slope
from tests.builders import band_names, centres_of, describe, read, sample, write_raster, write_shapes

POINTS = scatter(400)
VALUES = slope(*POINTS.T)
NAN = np.nan


def assay(name, cells, negatives="auto"):
    return read_measurement(Column(name, np.asarray(cells)), Conventions(negatives)).cells


@pytest.fixture
def grid(tmp_path):
    def run(points=POINTS, crs=UTM, options=None, **columns):
        samples = write_shapes(tmp_path / "samples.gpkg", points, crs, **columns)
        gossan.run("krige", input=samples, output=tmp_path / "out.tif", **{"cell_size": 100, **(options or {})})
        return tmp_path / "out.tif"

    return run


def assert_is_the_slope(path, band=0):
    inside = scatter(50, 5, (5_000, 3_000)) + np.array([500, -500])
    there = np.column_stack(
        pyproj.Transformer.from_crs(UTM, describe(path).crs or UTM, always_xy=True).transform(*inside.T)
    )
    np.testing.assert_allclose(sample(path, there)[:, band], slope(*inside.T), atol=0.2)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", None, "", "n.a.", "NS", "-9999", "-9999.99", "N/A", " - "], [1.5, *[NAN] * 8]),
        (["<0.5", "< 0,5", "-0.5", "≤0.5", "2"], [0.25, 0.25, 0.25, 0.25, 2]),
        ([">10000", "> 10 000", "7"], [10000, 10000, 7]),
        (["1,234.5", "2,000", "12"], [1234.5, 2000, 12]),
        (["1.234,5", "2.000", "0,125"], [1234.5, 2000, 0.125]),
        (["<2", "BDL", "nd", "30"], [1, 1, 1, 30]),
        (["1e-3", "１２", "3 ppm", "lost"], [0.001, 12, 3, NAN]),
    ],
)
def test_laboratory_text(cells, expected):
    np.testing.assert_array_equal(assay("Cu_ppm", np.array(cells, object)), expected)


def test_ambiguous_comma_is_not_guessed():
    with pytest.raises(InputError, match="'1,234', where the comma"):
        assay("Cu", np.array(["1,234", "17"], object))


@pytest.mark.parametrize(
    ("name", "negatives", "are_limits"),
    [
        *[(name, "auto", True) for name in ("Au", "AS_", "Fe2O3_%", "Cu (ppm)", "Znppm", "铜")],
        *[(name, "auto", False) for name in ("residual", "Cu_residual", "log_Cu", "Eh", "d34S")],
        ("Au", "values", False),
        ("Eh", "detection_limit", False),
        ("reading", "detection_limit", True),
    ],
)
def test_negatives(name, negatives, are_limits):
    values = assay(name, np.array([-2, -2, -1, -1, 5, -9999.0]), negatives)
    np.testing.assert_array_equal(values, [1, 1, 0.5, 0.5, 5, NAN] if are_limits else [-2, -2, -1, -1, 5, NAN])


def test_varied_negatives_are_real_even_for_an_element():
    values = np.random.default_rng(0).normal(size=50)
    np.testing.assert_array_equal(assay("Cu", values), values)


def test_minus_999_among_deep_lows_is_a_reading():
    assert assay("tmi", np.array([-1200, -999, -500, -9999.0]))[:3].tolist() == [-1200, -999, -500]


@pytest.mark.parametrize("gap", [0, 0.001])
def test_samples_at_one_place_are_averaged(grid, log, gap):
    options = {"variogram": "gaussian sill=9 range=3000 nugget=0"}
    out = grid(
        np.vstack([POINTS, POINTS[:20] + gap]), options=options, v=np.r_[VALUES[:20] + 3, VALUES[20:], VALUES[:20] - 3]
    )
    assert_is_the_slope(out)
    assert "20 sample(s) repeat" in log.text


def test_gaps_affect_only_their_own_field(grid, log):
    gappy = VALUES.astype(str).astype(object)
    gappy[::4], gappy[1::8] = "n.a.", "-9999"
    both = read(grid(Cu=VALUES, Zn=gappy, Pb=np.where(np.arange(400) % 5, VALUES, NAN)))
    assert "left empty: 50 of Zn" in log.text
    np.testing.assert_allclose(both[1:, 5:-5, 5:-5], [both[0, 5:-5, 5:-5]] * 2, atol=0.2)
    np.testing.assert_array_equal(both[0], read(grid(Cu=VALUES))[0])


def test_skewed_assays_stay_positive_and_a_nugget_stays_local(grid):
    gold = np.random.default_rng(0).lognormal(0, 0.8, 400) * 10 ** np.sin(POINTS[:, 0] / 800)
    gold[:30] = 0
    plain = read(grid(Au=gold))[0]
    gold[100] = 1e6
    out = grid(Au=gold)
    east, north = centres_of(out)
    far = np.hypot(east - POINTS[100, 0], north - POINTS[100, 1]) > 600
    assert np.nanmin(read(out)) > 0
    assert np.nanquantile((read(out)[0] / plain)[far], 0.99) < 2
    assert np.nanmedian(read(out)) == pytest.approx(np.median(gold), rel=0.5)


def test_useless_fields_ids_and_coordinates_are_left_out(grid, log):
    rng = np.random.default_rng(0)
    out = grid(
        SampleID=rng.integers(1e6, size=400),
        Easting=POINTS[:, 0],
        Y=POINTS[:, 1],
        Y_ppm=VALUES,
        lithology=["basalt", "shale"] * 200,
        Cu=VALUES,
        Ag=np.full(400, 0.1),
        Pt=np.r_[1.0, 2.0, [NAN] * 398],
    )
    assert band_names(out) == ["Y_ppm", "Cu"]
    assert "'Ag' is constant" in log.text
    assert "'Pt' has only 2 value(s)" in log.text


def test_a_bare_y_can_be_yttrium(grid):
    assert band_names(grid(Y=np.random.default_rng(0).lognormal(3, 0.3, 400), Zr=VALUES)) == ["Y", "Zr"]


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "+proj=utm +zone=33 +datum=WGS84 +units=us-ft", None])
def test_distances_are_true_metres_in_any_crs(grid, crs):
    points = np.column_stack(pyproj.Transformer.from_crs(UTM, crs or UTM, always_xy=True).transform(*POINTS.T))
    out = grid(points, crs, v=VALUES)
    assert (describe(out).crs, describe(out).res) == (crs and UTM, (100, 100))
    assert describe(out).shape == (40, 60)
    assert_is_the_slope(out)


@pytest.mark.parametrize("shift", [0, 162])
def test_a_survey_over_two_zones_or_the_180th_meridian(grid, shift):
    points = np.random.default_rng(0).uniform((17.5, 45), (18.7, 45.5), (300, 2))
    shifted = np.column_stack([(points[:, 0] + shift + 180) % 360 - 180, points[:, 1]])
    out = grid(shifted, "EPSG:4326", {"cell_size": 1000}, v=points[:, 0] + 2 * points[:, 1])
    to_grid = pyproj.Transformer.from_crs(4326, describe(out).crs, always_xy=True)
    there = to_grid.transform([17.7 + shift, 18.5 + shift], [45.1, 45.4])
    assert sample(out, np.transpose(there))[:, 0] == pytest.approx([107.9, 109.3], abs=0.02)
    assert describe(out).width == pytest.approx(95, abs=3)


def test_no_crs_takes_the_templates_only_where_they_overlap(grid, tmp_path):
    template = write_raster(tmp_path / "t.tif", np.zeros((40, 60)))
    assert describe(grid(crs=None, options={"template": template}, v=VALUES)).crs == UTM
    with pytest.raises(InputError, match="'samples' has no CRS"):
        grid(POINTS - 4e5, None, {"template": template}, v=VALUES)


@pytest.mark.parametrize("stray", [(0, 0), POINTS[0, ::-1]])
def test_a_misplaced_sample_is_named_and_left_out(grid, log, stray):
    out = grid(np.vstack([POINTS, stray]), name=["ok"] * 400 + ["S-77"], v=np.r_[VALUES, 1])
    assert describe(out).shape == (40, 60)
    assert "feature 401 ('S-77')" in log.text


def test_ground_far_from_samples_is_nodata_but_gaps_are_filled(grid):
    ring = POINTS[np.hypot(POINTS[:, 0] - WEST - 3000, POINTS[:, 1] - NORTH + 2000) > 900]
    points = np.vstack([ring, ring + np.array([14_000, 0])])
    out = grid(points, v=slope(*points.T))
    assert np.isnan(read(out)[0, :, 75:125]).all()
    assert np.isfinite(read(out)[0, 2:-2, 2:58]).all()
    out = grid(points, options={"max_distance": 300}, v=slope(*points.T))
    distances = KDTree(points).query(np.stack(centres_of(out), axis=-1))[0]
    np.testing.assert_array_equal(np.isnan(read(out)[0]), distances > 300)


def test_soil_lines_and_a_dense_detail_grid_leave_no_holes(grid):
    lines = np.array([(WEST + x, NORTH - y) for x in range(0, 6001, 600) for y in range(0, 4001, 25)], float)
    for points in (lines, np.vstack([scatter(150), scatter(5000, 1, (900, 900)) + np.array([2000, -2000])])):
        assert np.isfinite(read(grid(points, v=slope(*points.T)))[0, 3:-3, 3:-3]).all()


def test_multipoints_with_heights(grid):
    shapes = [shapely.MultiPoint([(*point, 300), (*(point + 0.001), 310)]) for point in POINTS]
    assert_is_the_slope(grid(shapes, v=VALUES))


def test_an_absurd_cell_size_is_refused_with_one_that_works(grid):
    with pytest.raises(InputError, match=r"2.4e\+11 cells.*cell size of 1 m would work"):
        grid(options={"cell_size": 0.01}, v=VALUES)


def test_800000_points(grid):
    points = scatter(800_000)
    assert_is_the_slope(grid(points, v=slope(*points.T) + np.random.default_rng(0).normal(0, 0.05, len(points))))


def test_levelling_removes_a_step_but_keeps_the_regional_trend(grid, tmp_path):
    east = POINTS[:, 0] > WEST + 2500
    options = {"level_by": "survey", "report": tmp_path / "r.html"}
    out = grid(options=options, survey=np.where(east, "<script>", "2016"), v=VALUES + 5 * ~east)
    np.testing.assert_allclose(read(out)[0, 5:-5, 5:-5], slope(*centres_of(out))[5:-5, 5:-5], atol=0.5)
    report = (tmp_path / "r.html").read_text()
    assert "ignores catchments" in report
    assert "&lt;script&gt;" in report
    assert "<script>" not in report


def test_groups_that_never_meet_are_levelled_only_on_request(grid, log):
    points = np.vstack([POINTS, POINTS[:200] + np.array([20_000, 0])])
    copper = np.repeat([20, 150], [400, 200]) * np.random.default_rng(0).lognormal(0, 0.1, 600)
    for level_apart, expected in ((False, 150), (True, 20)):
        options = {"level_by": "block", "level_apart": level_apart, "transform": "log"}
        out = grid(points, options=options, Cu=copper, block=np.repeat(["west", "east"], [400, 200]))
        assert np.median(sample(out, points[400:])) == pytest.approx(expected, rel=0.05)
    assert "not levelled to it: 'east'" in log.text and "Cu in 'east' is multiplied by 0.13" in log.text


def test_batches_of_a_distant_block_are_levelled_to_each_other():
    points, noise = np.vstack([POINTS, POINTS[:300] + 50_000]), np.random.default_rng(0).normal(0, 0.05, 700)
    batches = np.r_[["a"] * 400, np.where(POINTS[:300, 0] > WEST + 2000, "b", "c")]
    values = np.select([batches == "a", batches == "b"], [1, 3], 3.5) + noise
    assert Leveller(points, batches).offsets(values) == pytest.approx([0, 0, 0.5], abs=0.04)


def test_levelling_undoes_a_laboratory_bias_between_the_tellus_surveys(data):
    surveys = [pd.read_csv(data / "tellus" / f"stream_sediments_{year}.csv") for year in (2013, 2016)]
    table, labels = pd.concat(surveys), np.repeat([2013, 2016], list(map(len, surveys)))
    leveller, logs = (
        Leveller(table[["Easting", "Northing"]].to_numpy(float), labels, level_apart=True),
        np.log10(table.Cu_mgkg.to_numpy()),
    )
    biased = logs + 0.3 * (labels == 2016)
    levelled = biased - leveller.offsets(biased)[leveller.groups]
    assert np.median(levelled[labels == 2016]) == pytest.approx(np.median(levelled[labels == 2013]), abs=0.05)
    np.testing.assert_allclose(levelled, logs - leveller.offsets(logs)[leveller.groups], atol=1e-6)
