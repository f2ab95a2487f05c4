"""Training and prediction, from files to files."""

import json
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from affine import Affine
from safetensors.numpy import save_file
from scipy import ndimage

from gossan import prospectivity
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo.rasters import Raster
from gossan.core_models.learning.arrays import group
from gossan.core_models.learning.model_file import load_model, read_model, write_model
from gossan.core_models.prospectivity import prediction
from gossan.core_models.prospectivity.methods.forest import Forest
from gossan.core_models.prospectivity.methods.scorer import Channels
from gossan.core_models.prospectivity.model import Model
from gossan.core_models.prospectivity.model_input import ModelInput
from gossan.core_models.prospectivity.validation.skill import percentiles
from gossan.core_models.specs import defaults
from tests.analytic import NORTH, WEST
from tests.builders import (
    band_names,
    cell_places,
    district,
    north_up,
    read,
    run,
    short_of_memory,
    write_raster,
    write_shapes,
)
from tests.prospectivity.studies import study_of

QUICK = {
    "ensemble": {"epochs": 80},
    "cnn": {"epochs": 80},
    "patches": {"window": 12, "kernels": 16, "learning_rate": 0.01},
    "published": {"window": 12, "kernels": 16, "epochs": 5, "learning_rate": 0.003},
}
STORED = Path(__file__).parents[1] / "stored"


def train(evidence, deposits, folder, method="forest", **options):
    model = folder / f"{method}.safetensors"
    options = {"validation": "none", **QUICK.get(method, {}), **options}
    run("trainprospectivity", evidence, deposits, model, method=method, **options)
    return model


def predict(evidence, model, folder, **options):
    run("predictprospectivity", evidence, model, folder / "score.tif", **options)
    return read(folder / "score.tif")[0]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return district(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module", params=defaults.METHODS)
def model(request, home):
    return train(*home[:2], Path(home[0]).parent, request.param)


@pytest.fixture(scope="module")
def forest(home, tmp_path_factory):
    return train(*home[:2], tmp_path_factory.mktemp("forest"))


def test_every_method_finds_the_deposits_of_another_district(model, tmp_path):
    evidence, _, cells = district(tmp_path, seed=1)
    scores = predict(evidence, model, tmp_path)
    assert 0 <= scores.min() < scores.max() <= 1
    assert percentiles(scores[*cells.T], scores.ravel()).mean() > 0.88


def test_tiles_equal_the_whole_and_single_windows(model, home, tmp_path, monkeypatch):
    values = read(home[0])
    values[1, 30:40, :25] = np.nan
    evidence = write_raster(tmp_path / "holed.tif", values, names=band_names(home[0]))
    whole = predict(evidence, model, tmp_path, uncertainty=tmp_path / "whole.tif")
    np.testing.assert_array_equal(np.isnan(whole), np.isnan(values[1]))
    monkeypatch.setattr(prediction, "tile_size_for", lambda channels: 37)
    tiled = predict(evidence, model, tmp_path, uncertainty=tmp_path / "tiled.tif")
    np.testing.assert_allclose(tiled, whole, atol=1e-5)
    np.testing.assert_allclose(read(tmp_path / "tiled.tif"), read(tmp_path / "whole.tif"), atol=1e-5)
    assert np.nanmean(read(tmp_path / "whole.tif")) > 0

    trained, cells = load_model(model, Model, "cpu"), np.argwhere(~np.isnan(whole))[::23]
    windows = Channels(ModelInput(Raster(evidence), trained), trained.encoder).describe(trained.scorer, cells)
    np.testing.assert_allclose(trained.scorer.score_samples(windows)[0], whole[*cells.T], atol=1e-5)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("ensemble", {}),
        ("cnn", {}),
        ("patches", {"window": 48, "kernels": 8, "epochs": 200, "learning_rate": 0.004}),
        ("published", {}),
    ],
)
def test_a_planted_anomalys_score_is_centred_on_it(tmp_path, method, options):
    def planted(name, sites, seed):
        rows, columns = np.indices((160, 280))
        values = sum(np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 6) for row, column in sites)
        noise = np.random.default_rng(seed).normal(0, 0.002, values.shape)
        return write_raster(tmp_path / name, values + noise, names=["Cu"])

    sites = [(35, 40), (120, 55), (40, 235), (125, 225)]
    model = train(
        planted("a.tif", sites, 0), write_shapes(tmp_path / "d.gpkg", cell_places(sites)), tmp_path, method, **options
    )
    scores = predict(planted("b.tif", [(71, 150)], 1), model, tmp_path)[31:112, 110:191]
    excess = np.maximum(scores - (scores.max() + scores.min()) / 2, 0)
    assert ndimage.center_of_mass(excess) == pytest.approx((40, 40), abs=1)


def test_the_same_seed_gives_the_same_map(home, tmp_path):
    maps = [
        predict(home[0], train(*home[:2], tmp_path, "ensemble", epochs=10, seed=seed), tmp_path) for seed in (5, 5, 6)
    ]
    np.testing.assert_array_equal(maps[0], maps[1])
    assert not np.array_equal(maps[0], maps[2])


def test_deposits_that_cannot_be_used_are_counted(home, tmp_path, log):
    values = read(home[0])
    values[0, :10, :10] = np.nan
    x, y = cell_places([(60, 70)])[0]
    shapes = [
        *shapely.points(cell_places([(89, 119), (40, 40), (40, 40), (5, 5), (-30, 10)])),
        shapely.Point(x, y).buffer(250),
        None,
    ]
    deposits = geopandas.GeoSeries(shapes, crs="EPSG:32633").to_crs(4326)
    study = study_of(
        write_raster(tmp_path / "s.tif", values), write_shapes(tmp_path / "d.gpkg", deposits.values, "EPSG:4326")
    )
    assert study.labels.deposits.tolist() == [[40, 40], [60, 70], [89, 119]]
    assert "1 without a location, 1 off the grid, 1 on nodata, 1 in the same cell as another" in log.text


def test_labels_come_only_from_the_training_area(home, tmp_path):
    area = write_shapes(tmp_path / "a.gpkg", [shapely.box(WEST, NORTH - 9000, WEST + 6000, NORTH)])
    labels = study_of(*home[:2], training_area=area).labels
    assert sorted(labels.deposits.tolist()) == sorted(home[2][home[2][:, 1] < 60].tolist())
    assert (labels.background[:, 1].min(), labels.background[:, 1].max()) == (0, 59)
    inside = write_shapes(tmp_path / "inside.gpkg", cell_places(labels.deposits))
    maps = [
        predict(home[0], train(home[0], known, tmp_path, "patches", training_area=area, epochs=5), tmp_path)
        for known in (home[1], inside)
    ]
    np.testing.assert_array_equal(*maps)


@pytest.mark.parametrize("method", ["ensemble", "weights_of_evidence"])
def test_weights_and_barren_sites_steer_the_model(tmp_path, method):
    rng = np.random.default_rng(0)
    values, cells = rng.normal(size=(2, 60, 80)), np.argwhere(np.ones((6, 8))) * 10 + 5
    first, second, barren = np.split(rng.permutation(cells), [14, 28])
    for band, sites in ((0, first), (1, second), (1, barren)):
        values[band, *sites.T] += 5
    evidence = write_raster(tmp_path / "s.tif", values)
    deposits = write_shapes(tmp_path / "d.gpkg", cell_places(np.vstack([first, second])), size=[9] * 14 + [1] * 14)

    def lead(**options):
        scores = predict(evidence, train(evidence, deposits, tmp_path, method, **options), tmp_path)
        return scores[*first.T].mean() - scores[*second.T].mean()

    assert lead(weight_field="size") > lead() + 0.02
    assert lead(barren=write_shapes(tmp_path / "b.gpkg", cell_places(barren))) > lead() + 0.02


def test_bands_are_matched_by_name_and_rows_by_position(home, forest, tmp_path):
    values, expected = read(home[0]), predict(home[0], forest, tmp_path)
    shuffled = write_raster(tmp_path / "a.tif", values[[2, 0, 0, 1]], names=["mag", "extra", "Zn", "Cu"])
    np.testing.assert_array_equal(predict(shuffled, forest, tmp_path), expected)
    south_up = write_raster(
        tmp_path / "b.tif", values[:, ::-1], Affine(100, 0, WEST, 0, 100, NORTH - 9000), names=["Zn", "Cu", "mag"]
    )
    np.testing.assert_allclose(predict(south_up, forest, tmp_path), expected, atol=1e-5)
    with pytest.raises(InputError, match="lacks: Cu"):
        predict(write_raster(tmp_path / "c.tif", values[[0, 2]], names=["Zn", "mag"]), forest, tmp_path)
    with pytest.raises(InputError, match=r"cells of 100 m, but .* cells of 50 m"):
        predict(write_raster(tmp_path / "d.tif", values, north_up(50), names=["Zn", "Cu", "mag"]), forest, tmp_path)


def test_gaps_are_scored_only_on_request_and_strange_ground_is_flagged(home, forest, tmp_path, log):
    values = read(home[0])
    values[0, :, 100:], values[2, 10:20, 10:20] = np.nan, 60
    evidence = write_raster(tmp_path / "a.tif", values, names=band_names(home[0]))
    strict = predict(evidence, forest, tmp_path)
    assert np.isnan(strict[:, 100:]).all()
    assert "'Zn' costs most: 1,800 cells" in log.text
    lenient = predict(evidence, forest, tmp_path, score_gaps=True, flags=tmp_path / "flags.tif")
    np.testing.assert_array_equal(lenient[:, :100], strict[:, :100])
    assert np.isfinite(lenient).all()
    np.testing.assert_array_equal(read(tmp_path / "flags.tif")[0], 2 * np.isnan(values[0]) + (values[2] == 60))


def test_categories_are_matched_by_name_not_by_code(home, tmp_path):
    def stacked(name, rocks):
        strips = [shapely.box(WEST + 4000 * n, NORTH - 9000, WEST + 4000 * (n + 1), NORTH) for n in range(3)]
        run("stack", [home[0], write_shapes(tmp_path / f"{name}.gpkg", strips, rock=rocks)], tmp_path / f"{name}.tif")
        return tmp_path / f"{name}.tif"

    deposits = write_shapes(tmp_path / "d.gpkg", cell_places([(row, 42 + row % 35) for row in range(0, 90, 3)]))
    model = train(stacked("a", ["basalt", "dacite", "shale"]), deposits, tmp_path, "weights_of_evidence")
    scores = predict(stacked("b", ["dacite", "shale", "tuff"]), model, tmp_path, flags=tmp_path / "flags.tif")
    assert scores[:, :40].mean() > scores[:, 40:].mean() + 0.3
    np.testing.assert_array_equal(read(tmp_path / "flags.tif")[0].mean(axis=0), np.arange(120) >= 80)


def test_weights_of_evidence_match_the_textbook_formula(tmp_path):
    favourable = np.zeros((60, 100))
    favourable[:, :20] = 1
    cells = [(row, column) for row in range(0, 60, 2) for column in (3, 9, 15, 70)]
    evidence = write_raster(tmp_path / "s.tif", favourable)
    model = train(evidence, write_shapes(tmp_path / "d.gpkg", cell_places(cells)), tmp_path, "weights_of_evidence")
    _, absent, present = load_model(model, Model, "cpu").scorer.table[0, 0]
    barren_share = 1200 / 6000
    assert (present, absent) == pytest.approx(
        (np.log(0.75 / barren_share), np.log(0.25 / (1 - barren_share))), abs=0.02
    )


def test_bad_model_files_say_what_they_are(home, forest, tmp_path):
    header, arrays = read_model(forest, "prospectivity")
    bad = tmp_path / "bad.safetensors"
    for spoil, message in (
        (lambda: bad.write_bytes(forest.read_bytes()[:-100]), "truncated"),
        (lambda: write_model(bad, "prospectivity", header | {"format": 99}, arrays), "newer model format 99"),
        (lambda: write_model(bad, "spectra", {}, arrays), "is a spectra model"),
        (lambda: save_file(arrays, bad), "another program"),
        (
            lambda: write_model(
                bad, "prospectivity", header, arrays | {"scorer.forest.children": arrays["scorer.forest.children"] * 9}
            ),
            "damaged",
        ),
    ):
        spoil()
        with pytest.raises(InputError, match=message):
            predict(home[0], bad, tmp_path)


def test_a_full_gpu_shrinks_the_tile_and_not_the_result(model, home, tmp_path, log):
    roomy, trained = predict(home[0], model, tmp_path), load_model(model, Model, "cpu")
    widest = 40 + 2 * trained.scorer.halo
    trained.scorer.score_block = short_of_memory(trained.scorer.score_block, lambda block: max(block.shape) > widest)
    prediction.predict(ModelInput(Raster(home[0]), trained), trained, tmp_path / "score.tif")
    np.testing.assert_allclose(read(tmp_path / "score.tif")[0], roomy, atol=1e-5)
    assert "smaller tiles" in log.text


def test_votes_by_patches_equal_a_plain_walk_down_each_tree(forest):
    trees = Forest(**group(read_model(forest, "prospectivity")[1], "scorer.forest"))
    rng, splits = np.random.default_rng(0), np.flatnonzero(trees.children[:, 0])
    table = ndimage.gaussian_filter1d(rng.normal(0, 4, (trees.features.max() + 1, 700)), 30).astype(np.float32)
    # Some cells lie as near a threshold as float32 can.
    for cell, node in enumerate(rng.choice(splits, 200)):
        table[trees.features[node], cell] = trees.thresholds[node]
    nodes = np.repeat(trees.roots[..., None], 700, axis=2)
    while (is_split := trees.children[nodes, 0] > 0).any():
        is_above = table[trees.features[nodes], np.arange(700)] > trees.thresholds[nodes]
        nodes = np.where(is_split, trees.children[nodes, is_above.astype(int)], nodes)
    for order in (np.arange(700), rng.permutation(700)):
        np.testing.assert_allclose(trees.votes(table, order), trees.thresholds[nodes].mean(axis=1), atol=1e-5)


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.safetensors")))
def test_stored_models_still_give_their_scores(tmp_path, name):
    rows, columns = np.indices((20, 30))
    values = [np.sin(rows / 3) + np.cos(columns / 4), 2 * np.cos(rows / 2 + columns / 3)]
    evidence, model = write_raster(tmp_path / "s.tif", values, names=["Cu", "mag"]), STORED / f"{name}.safetensors"
    version, _, method = name.partition("_")
    scores, expected = predict(evidence, model, tmp_path), json.loads((STORED / f"{version}_scores.json").read_text())
    np.testing.assert_allclose(scores[::6, ::7], expected[method], atol=1e-4)
    run("delineatetargets", tmp_path / "score.tif", tmp_path / "t.gpkg", model=model, evidence=evidence)
    assert geopandas.read_file(tmp_path / "t.gpkg").drivers[0].startswith(("Cu ", "mag "))
    prospectivity.Prospector.load(model).save(tmp_path / "again.safetensors")
    np.testing.assert_array_equal(predict(evidence, tmp_path / "again.safetensors", tmp_path), scores)


def test_the_report_is_self_contained_and_keeps_names_as_text(home, tmp_path):
    evidence = write_raster(tmp_path / "<script>.tif", read(home[0]), names=["=1+1", "<script>$x^$", "磁"])
    train(evidence, home[1], tmp_path, "weights_of_evidence", validation="spatial", report=tmp_path / "r.html")
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;$x^$" in report and ">&lt;script&gt;.tif<" in report.partition("Settings and versions")[2]
    assert "<script" not in report
    assert report.count("src=") == report.count('src="data:') == 5
    assert "P-1" in report
    assert str(tmp_path) not in report


def test_comparing_settings(home, tmp_path):
    evidence = write_raster(tmp_path / "s.tif", read(home[0]), names=["Zn", "Cu", "mag"])
    options = {"table": tmp_path / "t.csv", "maps": tmp_path / "m.tif", "epochs": 2}
    run("comparesettings", evidence, home[1], tmp_path / "r.html", experiments=["inputs", "cell"], **options)
    table, maps = pd.read_csv(tmp_path / "t.csv"), read(tmp_path / "m.tif")
    assert table.setting.tolist() == ["geochemistry", "other layers", "all", "50 m", "100 m"]
    assert table.auc[2] == table.auc[4]
    assert table.auc.nunique() == 4
    np.testing.assert_array_equal(maps[2], maps[4])
    assert np.isfinite(maps).all()


def test_fuzzy_overlay(tmp_path):
    values = np.array([[[10, 30, 50]], [[3000, 1000, 0]], [[1, 2, 7]]])
    evidence, out = write_raster(tmp_path / "s.tif", values, names=["Cu", "faults", "rock"]), tmp_path / "f.tif"
    rules, grades = (
        "cu: high 20 40; faults: low 0 4000\nrock: 1=0.2, 2=0.9",
        np.array([[0.01, 0.5, 0.99], [0.25, 0.75, 0.99], [0.2, 0.9, 0.01]]),
    )
    product, total = grades.prod(axis=0), 1 - (1 - grades).prod(axis=0)
    for operator, expected in (("and", grades.min(axis=0)), ("sum", total), ("gamma", product**0.1 * total**0.9)):
        run("fuzzyoverlay", evidence, out, rules=rules, operator=operator)
        np.testing.assert_allclose(read(out)[0, 0], expected, rtol=1e-5)
    with pytest.raises(InputError, match="names no band"):
        run("fuzzyoverlay", evidence, out, rules="Au: high")
    with pytest.raises(InputError, match="is not like"):
        run("fuzzyoverlay", evidence, out, rules="Cu: big")
