"""Fuzzy overlays of many layers, and rules that do not fit their layer."""

import numpy as np
import pytest
from scipy import stats

from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo import rasters
from gossan.core_models.geo.band import Band
from gossan.core_models.geo.grid import Grid
from tests.analytic import UTM
from tests.builders import north_up, read, run, write_raster


def scored(folder, values, operator):
    """The scores under rules that make each value its own membership, and those memberships."""
    rules = ";".join(f"band_{number}: high 0 1" for number in range(1, len(values) + 1))
    run("fuzzyoverlay", write_raster(folder / "a.tif", values), folder / "f.tif", rules=rules, operator=operator)
    return read(folder / "f.tif").ravel(), values.reshape(len(values), -1).astype(float).clip(0.01, 0.99)


@pytest.mark.parametrize("count", [8, 40, 400])
@pytest.mark.parametrize("operator", ["sum", "product", "gamma"])
def test_many_layers_keep_their_order(tmp_path, operator, count):
    rng = np.random.default_rng(0)
    values = rng.normal(rng.uniform(0, 1, (20, 30)), 0.1, (count, 20, 30)).astype(np.float32)
    scores, grades = scored(tmp_path, values, operator)
    product, complement = np.log(grades).sum(axis=0), np.log1p(-grades).sum(axis=0)
    truth = {"sum": -complement, "product": product, "gamma": 0.1 * product + 0.9 * np.log1p(-np.exp(complement))}
    assert (np.diff(scores[np.argsort(truth[operator])]) >= 0).all()
    assert len(np.unique(scores)) >= 0.99 * len(np.unique(truth[operator]))
    assert 0 < scores.min() < scores.max() < 1


def test_the_usual_sum_is_kept_unless_a_cell_anywhere_would_lose_its_order(tmp_path):
    values = np.random.default_rng(0).uniform(0, 0.5, (6, 3, 600)).astype(np.float32)
    scores, grades = scored(tmp_path, values, "sum")
    np.testing.assert_allclose(scores, 1 - (1 - grades).prod(axis=0), rtol=1e-6)
    values[:, -1, -2:] = 0.97, 0.98
    scores, grades = scored(tmp_path, values, "sum")
    np.testing.assert_allclose(scores, 1 - stats.gmean(1 - grades), rtol=1e-6)


@pytest.mark.parametrize(("operator", "extreme", "limit"), [("and", np.min, 0.01), ("or", np.max, 0.99)])
def test_cells_held_at_a_limit_are_ordered_by_their_mean(tmp_path, operator, extreme, limit):
    scores, grades = scored(tmp_path, np.random.default_rng(0).random((40, 20, 30), np.float32), operator)
    held = extreme(grades, axis=0) == limit
    np.testing.assert_allclose(scores[~held], extreme(grades, axis=0)[~held], rtol=1e-6)
    assert stats.spearmanr(scores[held], grades.mean(axis=0)[held]).statistic > 0.9999
    assert scores[held].max() < 0.01 if operator == "and" else scores[held].min() > 0.99


@pytest.fixture
def evidence(tmp_path):
    values = np.array([[[10, 30, 50]], [[1, 2, 7]], [[1, 2, 2]], [[np.nan, 1, 2]]])
    bands = [Band("Cu"), Band("rock", "category"), Band("unit", "category", ("shale", "tuff", "chert")), Band("Au")]
    rasters.save(tmp_path / "a.tif", Grid(north_up(), (1, 3), UTM), bands, values)
    return tmp_path / "a.tif"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("rock: 9=0.9", "No cell of 'rock' is 9, .* It has: 1, 2, 7"),
        ("Cu: high; rock: 1=0.5, 70=0.9", "No cell of 'rock' is 70"),
        ("unit: chert=0.9", "No cell of 'unit' is chert"),
        ("unit: basalt=0.9", "no category called 'basalt'. It has: shale, tuff, chert"),
        ("rock: basalt=0.9", "codes have no names"),
        ("rock: 1=0,9", "is not like"),
        ("rock: 1=0.9; rock: 2=0.5", "two rules for 'rock'"),
        ("Cu: high 2000 4000", r"'Cu' \(from 10 to 50\)"),
    ],
)
def test_a_rule_that_does_not_fit_is_an_error(evidence, tmp_path, rules, message):
    with pytest.raises(InputError, match=message):
        run("fuzzyoverlay", evidence, tmp_path / "f.tif", rules=rules)
    assert not (tmp_path / "f.tif").exists()


def test_a_unit_off_the_grid_is_named_and_a_band_without_a_rule_costs_nothing(evidence, tmp_path, log):
    run("fuzzyoverlay", evidence, tmp_path / "f.tif", rules="unit: Shale=0.8, chert=0.9; Cu: low", operator="or")
    assert read(tmp_path / "f.tif")[0, 0].tolist() == pytest.approx([0.99, 0.01, 0.01])
    assert log.messages == ["No cell of 'unit' is chert, so that part of its rule does nothing."]


def test_a_code_in_one_cell_of_a_large_grid_is_found(tmp_path):
    codes = np.ones((1200, 1200))
    codes[-1, -3:] = 5, 6, 7
    run(
        "fuzzyoverlay",
        write_raster(tmp_path / "rock.tif", codes),
        tmp_path / "f.tif",
        rules="rock: 5=0.5, 6=0.6, 7=0.7",
    )
    assert read(tmp_path / "f.tif")[0, -1, -4:].tolist() == pytest.approx([0.01, 0.5, 0.6, 0.7])
