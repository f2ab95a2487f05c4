"""What must hold for any survey: its place, bearing and order change nothing on the ground."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from gossan.core_models.geochemistry.columns import Column
from gossan.core_models.kriging.coverage import Coverage
from gossan.core_models.kriging.nearest import Nearest
from gossan.core_models.kriging.survey import SurveyKriging, prepare_fields
from gossan.core_models.kriging.variogram import parse_variogram


def scattered(rng):
    return rng.uniform(0, (6000, 4000), (rng.integers(100, 600), 2))


def clustered(rng):
    return rng.normal(scattered(rng)[:8, None], rng.uniform(30, 600, (8, 1, 1)), (8, 50, 2)).reshape(-1, 2)


def soil_grid(rng):
    """Many samples are equally far from a cell, so ties must be settled alike."""
    pegs = np.indices((15, 40)).reshape(2, -1).T * (400.0, 100.0)
    return pegs[rng.random(len(pegs)) < 0.95]


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture(params=[scattered, clustered, soil_grid])
def points(request, rng):
    return request.param(rng)


def measured(points, rng):
    """A banded field, and a skewed one with gaps."""
    waves = np.sin(points @ rng.normal(0, (1 / 300, 1 / 1200), (40, 2)).T + rng.uniform(0, 7, 40))
    banded, skewed = waves[:, :20].sum(axis=1), 10 ** (waves[:, 20:].sum(axis=1) / 6)
    skewed[rng.random(len(points)) < 0.1] = np.nan
    return {"banded": banded + rng.normal(0, 0.3, len(points)), "skewed": skewed}


def kriged(points, columns, targets, given=None):
    return SurveyKriging(
        points, prepare_fields([Column(*item) for item in columns.items()], "auto", given), given=given
    )(targets)


def cells_among(points, rng):
    return (points[rng.integers(len(points), size=150)] + rng.normal(0, 40, (150, 2))).round(-1) // 50 * 50


def test_shifting_turning_and_reordering_change_nothing_on_the_ground(points, rng):
    columns, targets, order = measured(points, rng), cells_among(points, rng), rng.permutation(len(points))
    angle, shift = rng.uniform(0, 7), rng.uniform(-5e6, 5e6, 2)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    before = kriged(points, columns, targets)
    after = kriged(points[order] @ turn + shift, {n: row[order] for n, row in columns.items()}, targets @ turn + shift)
    assert np.isfinite(before).mean() > 0.9
    np.testing.assert_allclose(after, before, rtol=1e-3, atol=1e-3)


def test_a_cell_does_not_depend_on_the_others_or_a_field_on_its_units(points, rng):
    columns, targets, order = measured(points, rng), cells_among(points, rng), rng.permutation(150)
    before = kriged(points, columns, targets)
    np.testing.assert_allclose(kriged(points, columns, targets[order]), before[..., order], rtol=1e-5, atol=1e-5)
    alone = kriged(points, {"banded": 1000 * columns["banded"]}, targets)
    np.testing.assert_allclose(alone[:, 0] / 1000, before[:, 0], rtol=1e-3, atol=1e-3)


def test_samples_are_honoured(points, rng):
    values = measured(points, rng)["banded"]
    given = parse_variogram(f"spherical sill=9 range={rng.uniform(500, 3000)} azimuth={rng.uniform(0, 180)} ratio=0.4")
    estimates, deviations = kriged(points, {"banded": values}, points, given)[:, 0]
    np.testing.assert_allclose([estimates, deviations], [values, 0 * values], atol=0.01)


def test_neighbours_are_those_that_scipy_finds(points, rng):
    points = points[: rng.choice([1, 23, 25, 97, len(points)])]
    targets, count = (
        np.vstack([cells_among(points, rng), 9 * scattered(rng)]),
        int(rng.integers(min(len(points), 70))) + 1,
    )
    expected = KDTree(points).query(targets, range(1, count + 1))[0]
    found = Nearest(points)(targets, count)
    np.testing.assert_allclose(np.linalg.norm(points[found] - targets[:, None], axis=2), expected, rtol=1e-8)
    assert all(len(set(row)) == count for row in found.tolist())
    np.testing.assert_allclose(
        Nearest(points).distances(targets, 333), np.where(expected[:, 0] > 333, np.inf, expected[:, 0])
    )


def test_each_target_can_have_its_own_number_of_neighbours(points, rng):
    targets = cells_among(points, rng)
    counts, nearest = rng.integers(1, 20, len(targets)), Nearest(points)
    wanted = np.arange(counts.max()) < counts[:, None]
    np.testing.assert_array_equal(nearest(targets, counts)[wanted], nearest(targets, counts.max())[wanted])


@pytest.mark.parametrize("share", [0.002, 0.05, 2])
def test_coverage_ends_exactly_at_the_greatest_distance(points, rng, share):
    size = np.ptp(points, axis=0).max()
    targets = points[rng.integers(len(points), size=5000)] + rng.normal(0, share * size, (5000, 2))
    coverage = Coverage(Nearest(points), share * size)
    np.testing.assert_array_equal(coverage(targets), KDTree(points).query(targets)[0] <= share * size)
    assert not coverage(np.array([[np.nan, np.nan], [np.inf, -np.inf], [points[0, 0], np.nan]])).any()
