"""Kriging where samples crowd: along soil lines, in detail grids, and in pairs."""

import numpy as np
import pytest
from pykrige import OrdinaryKriging
from scipy.spatial import KDTree

import gossan
from gossan.core_models.geochemistry.columns import Column
from gossan.core_models.kriging.ordinary import krige_from
from gossan.core_models.kriging.survey import SurveyKriging, prepare_fields
from gossan.core_models.kriging.variogram import parse_variogram
from tests.analytic import scatter
from tests.builders import read, write_shapes

SMOOTH = "gaussian sill=1 range=1200 nugget=0.05"


def waves(points, seed=0, ranges=(1200, 1200)):
    """A field with a Gaussian variogram of sill 1, and these ranges to the east and north."""
    rng = np.random.default_rng(seed)
    return np.cos(points @ (rng.normal(size=(200, 2)) * 6**0.5 / ranges).T + rng.uniform(0, 7, 200)).sum(axis=1) / 10


def noisy(values, variance=0.05):
    return values + np.random.default_rng(9).normal(0, variance**0.5, len(values))


def turned(points, degrees):
    return (points @ (1, 1j) * np.exp(-1j * np.radians(degrees)))[:, None].view(float)


def soil_lines(eastings=range(-1600, 1601, 400), step=10, wander=0):
    points = np.stack(np.meshgrid(eastings, np.arange(-1500, 1501, step)), axis=-1).reshape(-1, 2)
    return points + np.random.default_rng(1).normal(0, wander, points.shape)


def kriged(points, values, targets, text=None, **options):
    given = text and parse_variogram(text)
    return SurveyKriging(points, prepare_fields([Column("v", values)], "none", given), given=given, **options)(targets)[
        :, 0
    ]


def from_nearest(points, values, targets, count):
    near = KDTree(points).query(targets, count)[1]
    return krige_from(points, values[None], [parse_variogram(SMOOTH)], targets, near)[0, 0]


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize(("azimuth", "step", "wander"), [(0, 10, 0), (35, 10, 3), (45, 5, 0), (110, 25, 2)])
def test_soil_lines_do_as_well_as_200_neighbours(azimuth, step, wander):
    points = turned(soil_lines(step=step, wander=wander), azimuth)
    targets = np.random.default_rng(2).uniform(-1000, 1000, (400, 2))
    values, truth = noisy(waves(points)), waves(targets)
    best = rms(from_nearest(points, values, targets, 200) - truth)
    assert rms(from_nearest(points, values, targets, 32) - truth) > 1.5 * best
    estimates, deviations = kriged(points, values, targets, SMOOTH)
    assert rms(estimates - truth) < 1.2 * best
    assert rms((estimates - noisy(truth)) / deviations) == pytest.approx(1, abs=0.2)
    assert rms(kriged(points, values, targets)[0] - truth) < 1.4 * best


@pytest.mark.parametrize("azimuth", [0, 35])
def test_there_are_no_steps_between_soil_lines(azimuth):
    points = turned(soil_lines(), azimuth)
    across = turned(np.column_stack([np.arange(-1200, 1200, 2.0), np.full(1200, 133.0)]), azimuth)
    values = noisy(waves(points))
    ours, few, many = (
        np.abs(np.diff(estimates - waves(across))).max()
        for estimates in (
            kriged(points, values, across, SMOOTH)[0],
            *(from_nearest(points, values, across, count) for count in (32, 200)),
        )
    )
    assert ours < 1.2 * many
    assert ours < few / 3


def test_the_strike_is_found_across_soil_lines_and_is_not_invented():
    points = soil_lines(wander=2)

    def fitted(values):
        return SurveyKriging(points, prepare_fields([Column("v", values)], "none", None)).fits["v"].variogram

    banded = fitted(noisy(waves(turned(points, -60), ranges=(700, 3500))))
    assert banded.ratio <= 0.5
    assert banded.azimuth == pytest.approx(60, abs=20)
    assert fitted(noisy(0 * points[:, 0])).ratio == 1


def test_a_detail_grid_hides_no_regional_sample_and_keeps_its_detail():
    rng = np.random.default_rng(3)
    points = np.vstack([np.indices((40, 40)).reshape(2, -1).T * 12.0 - 234, rng.uniform(-2500, 2500, (200, 2))])
    values, around = noisy(waves(points)), rng.uniform(-700, 700, (500, 2))
    error = rms(kriged(points, values, around, SMOOTH)[0] - waves(around))
    assert error < 1.1 * rms(from_nearest(points, values, around, 200) - waves(around))
    inside, fine = rng.uniform(-220, 220, (500, 2)), (60, 60)
    assert rms(kriged(points, waves(points, ranges=fine), inside)[0] - waves(inside, ranges=fine)) < 0.03
    np.testing.assert_allclose(kriged(points, values, points, SMOOTH)[0], values, atol=1e-4)


def test_soil_lines_are_honoured_and_their_bearing_and_order_change_nothing():
    points, targets = soil_lines(wander=1), np.random.default_rng(2).uniform(-1500, 1500, (300, 2))
    values, text = noisy(waves(points)), "exponential sill=1 range=900 nugget=0.2"
    np.testing.assert_allclose(kriged(points, values, points, text), [values, 0 * values], atol=1e-4)
    after = kriged(turned(points[::-1], 50) + 4e6, values[::-1], turned(targets, 50) + 4e6, text)
    np.testing.assert_allclose(after, kriged(points, values, targets, text), atol=1e-4)


def test_wide_soil_lines_beside_close_ones_leave_no_holes():
    points = soil_lines([*range(-2000, 0, 50), *range(0, 3201, 400)], step=20)
    targets = np.random.default_rng(2).uniform((-2000, -1500), (3200, 1500), (500, 2))
    assert rms(kriged(points, noisy(waves(points)), targets)[0] - waves(targets)) < 0.15
    assert np.isnan(kriged(points, waves(points), np.array([[0.0, 2600]]))).all()


@pytest.mark.parametrize("model", ["gaussian", "cauchy"])
@pytest.mark.parametrize("options", [{}, {"neighbours": 0}, {"drift": "linear"}], ids=["local", "all", "drift"])
@pytest.mark.parametrize(("twins", "noise"), [(1, 0), (10, 0), (10, 9)])
def test_a_smooth_variogram_without_nugget_is_stable_at_close_samples(tmp_path, log, model, options, twins, noise):
    points = scatter(150)
    values = noisy(50 + 7 * waves(points), noise)
    points = np.vstack([points, points[:twins] + np.array([0.1, 0])])
    values = np.r_[values, values[:twins] + np.where(values[:twins] > 50, -12, 12)]
    samples, text = write_shapes(tmp_path / "s.gpkg", points, v=values), f"{model} sill=49 range=1200 nugget=0"
    gossan.run(
        "krige", input=samples, output=tmp_path / "k.tif", cell_size=100, variogram=text, transform="none", **options
    )
    grid = read(tmp_path / "k.tif")
    assert values.min() - 5 < np.nanmin(grid) < np.nanmax(grid) < values.max() + 5
    assert np.nanstd(grid) > 0.7 * values.std()
    assert "nugget is raised" in log.text


@pytest.mark.parametrize("noise", [1e-4, 0.01, 0.3])
@pytest.mark.parametrize("model", ["gaussian", "cauchy"])
def test_a_smooth_variogram_without_nugget_is_stable_between_soil_lines(model, noise):
    points, targets = soil_lines(), np.random.default_rng(2).uniform(-1500, 1500, (300, 2))
    estimates = kriged(points, noisy(waves(points), noise), targets, f"{model} sill=1 range=1200")[0]
    assert np.abs(estimates - waves(targets)).max() < 0.6


def test_one_close_pair_is_noticed_among_thousands_of_samples():
    points = scatter(8000, size=(40_000, 40_000))
    points, values = np.vstack([points, points[77] + (0, 0.1)]), np.r_[waves(points), waves(points[77:78]) + 1]
    around = points[77] + np.random.default_rng(2).uniform(-600, 600, (300, 2))
    assert np.abs(kriged(points, values, around, "gaussian sill=1 range=1200")[0] - waves(around)).max() < 1


def test_a_smooth_variogram_that_suits_the_samples_is_used_as_given(log):
    points, targets = scatter(150), scatter(100, 1)
    peer = OrdinaryKriging(*points.T, waves(points), "gaussian", {"psill": 1, "range": 2100 / 3**0.5, "nugget": 0})
    estimates = kriged(points, waves(points), targets, "gaussian sill=1 range=1200", neighbours=0)[0]
    np.testing.assert_allclose(estimates, peer.execute("points", *targets.T)[0], atol=1e-4)
    assert not log.text
