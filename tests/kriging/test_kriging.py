"""Kriging against other programs' answers."""

import numpy as np
import pandas as pd
import pytest
from affine import Affine
from pykrige import OrdinaryKriging
from scipy.spatial.distance import cdist

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geochemistry.columns import Column
from gossan.core_models.kriging.fitting import Fitter
from gossan.core_models.kriging.nearest import Nearest
from gossan.core_models.kriging.ordinary import ordinary_kriging
from gossan.core_models.kriging.survey import SurveyKriging, prepare_fields
from gossan.core_models.kriging.variogram import parse_variogram
from tests.analytic import scatter
from tests.builders import centres_of, read, sample, write_raster, write_shapes


@pytest.mark.parametrize("model", ["exponential", "spherical", "gaussian"])
@pytest.mark.parametrize("neighbours", [7, 32, 0])
def test_matches_pykrige(model, neighbours):
    points, targets = scatter(200), np.vstack([scatter(300, 1), scatter(200)[:3]])
    values = np.random.default_rng(2).normal(10, 1, (2, 200)) + points[:, 1] / 900 - 5000
    variograms = [parse_variogram(f"{model} sill=2 range={reach} nugget=0.3") for reach in (1500, 4000)]
    ours = ordinary_kriging(Nearest(points), values, variograms, neighbours)(targets)
    for field, reach in enumerate((1500, 4000)):
        # PyKrige's Gaussian range is where the exponent reaches 49/16, not 3.
        reach *= 7 / 4 / 3**0.5 if model == "gaussian" else 1
        peer = OrdinaryKriging(*points.T, values[field], model, {"psill": 2, "range": reach, "nugget": 0.3})
        expected = peer.execute("points", *targets.T, backend="loop", n_closest_points=neighbours or None)
        np.testing.assert_allclose(ours[:, field], expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(
    ("answer", "model", "drift"),
    [("test1", "exponential", "none"), ("test2", "exponential", "linear"), ("test3", "spherical", "external")],
)
def test_matches_kt3d_and_meuk(data, tmp_path, answer, model, drift):
    folder = data / "reference" / "kt3d"
    table = np.loadtxt(folder / "test_data.txt")
    samples = write_shapes(tmp_path / "s.gpkg", table[:, :2], None, z=table[:, 2])
    expected = template = folder / f"{answer}_answer.asc"
    options = {"drift_raster": folder / "test3_dem.asc"} if drift == "external" else {"drift": drift}
    variogram = f"{model} sill=500 range=3000 nugget=0"
    gossan.run(
        "krige",
        input=samples,
        output=tmp_path / "k.tif",
        template=template,
        neighbours=0,
        variogram=variogram,
        **options,
    )
    np.testing.assert_allclose(read(tmp_path / "k.tif"), read(expected), rtol=1e-5, atol=1e-4 * (drift != "none"))


@pytest.mark.parametrize(
    ("column", "shape"), [("isotropic", "range=900"), ("anisotropic", "range=1200 azimuth=40 ratio=0.5")]
)
def test_matches_gstat_on_meuse(data, tmp_path, column, shape):
    meuse, gstat = (pd.read_csv(data / "reference" / "meuse" / name) for name in ("meuse.csv", "gstat_log_zinc.csv"))
    samples = write_shapes(tmp_path / "s.gpkg", meuse[["x", "y"]].to_numpy(), "EPSG:28992", zinc=meuse.zinc)
    template = write_raster(
        tmp_path / "t.tif", np.zeros((104, 78)), Affine(40, 0, 178440, 0, -40, 333760), "EPSG:28992"
    )
    ln10 = np.log(10)
    variogram = f"spherical sill={0.59 / ln10**2} {shape} nugget={0.05 / ln10**2}"
    gossan.run(
        "krige",
        input=samples,
        output=tmp_path / "k.tif",
        template=template,
        neighbours=0,
        variogram=variogram,
        uncertainty=tmp_path / "u.tif",
    )
    places = gstat[["x", "y"]].to_numpy()
    np.testing.assert_allclose(sample(tmp_path / "k.tif", places)[:, 0], np.exp(gstat[column]), rtol=1e-5)
    np.testing.assert_allclose(
        (ln10 * sample(tmp_path / "u.tif", places)[:, 0]) ** 2, gstat[f"{column}_variance"], rtol=1e-5
    )


def pykrige_estimates(points, values, targets):
    """With PyKrige's own fit of an exponential variogram, weighted to short lags. It cannot take repeated places."""
    points, place = np.unique(points, axis=0, return_inverse=True)
    peer = OrdinaryKriging(
        *points.T, np.bincount(place, values) / np.bincount(place), "exponential", nlags=40, weight=True
    )
    return peer.execute("points", *targets.T, backend="loop", n_closest_points=32)[0]


def test_tellus_held_out_samples_are_predicted_as_well_as_by_pykrige(data):
    table = pd.read_csv(data / "tellus" / "stream_sediments_2013.csv")
    hidden, points = np.arange(len(table)) % 5 == 4, table[["Easting", "Northing"]].to_numpy(float)
    elements = ["Cu", "Zn", "Pb", "Ni", "Co", "Cr", "As", "Ba", "U", "La"]
    assays = {name: table[f"{name}_mgkg"].to_numpy() for name in elements}
    fields = prepare_fields([Column(name, values[~hidden]) for name, values in assays.items()], "auto", None)
    estimates, deviations = SurveyKriging(points[~hidden], fields)(points[hidden])
    logs = np.log10(list(assays.values()))
    errors = np.log10(estimates) - logs[:, hidden]
    # PyKrige is slow, so it gets every second element.
    peer_errors = [pykrige_estimates(points[~hidden], row[~hidden], points[hidden]) - row[hidden] for row in logs[::2]]
    ours, theirs = (np.sqrt(np.mean(np.square(own), axis=1)) for own in (errors[::2], peer_errors))
    assert ours.mean() < theirs.mean()
    assert (ours < 1.02 * theirs).all()
    assert (np.abs(errors) < 2 * deviations).mean() == pytest.approx(0.95, abs=0.015)


def simulated(points, text, seed=0):
    truth = parse_variogram(text)
    covariance = truth.covariance(cdist(*[points @ truth.stretch.T] * 2))
    return np.linalg.cholesky(covariance) @ np.random.default_rng(seed).normal(size=len(points))


def test_fit_recovers_the_variogram_and_its_anisotropy():
    points = scatter(1500)
    fitted = (
        Fitter(Nearest(points))
        .fit(simulated(points, "spherical sill=1 range=1800 nugget=0.05 azimuth=40 ratio=0.3"))
        .variogram
    )
    assert fitted.azimuth == pytest.approx(40, abs=12)
    assert fitted.ratio <= 0.5
    fitted = Fitter(Nearest(points)).fit(simulated(points, "exponential sill=1 range=1200 nugget=0.3")).variogram
    lags = np.array([100.0, 400.0])
    assert fitted.ratio == 1
    assert fitted.semivariance(lags) == pytest.approx(1.3 - np.exp(-3 * lags / 1200), rel=0.15)


def test_given_anisotropy_is_kept_while_the_rest_is_fitted():
    points = scatter(300)
    fitted = Fitter(Nearest(points)).fit(
        simulated(points, "exponential sill=1 range=900"), parse_variogram("azimuth=40 ratio=0.5")
    )
    assert (fitted.variogram.azimuth, fitted.variogram.ratio) == (40, 0.5)
    assert fitted.explained > 0.3


def test_a_nested_variogram_is_read_from_loose_text():
    variogram = parse_variogram(
        "Spherical sill = 1e+2, range=900 + gaussian sill=3 range=50 nugget=0.5 azimuth=-20 ratio=0.25"
    )
    assert (variogram.sill, variogram.azimuth, len(variogram.structures)) == (103.5, -20, 2)


@pytest.mark.parametrize(
    "text",
    [
        "cubic sill=1 range=2",
        "spherical sill=1",
        "spherical sill=-1 range=5",
        "spherical sill=1 range=5 ratio=2",
        "spherical sill=0,5 range=9",
        "nugget=1",
    ],
)
def test_bad_variogram_is_refused(text):
    with pytest.raises(InputError, match="Write it like"):
        parse_variogram(text)


def test_size_limits_are_stated(tmp_path):
    points = scatter(10_001)
    samples = write_shapes(tmp_path / "s.gpkg", points, Cu=np.sin(points[:, 0] / 300))
    with pytest.raises(InputError, match="at most 3,000 samples"):
        gossan.run("krige", input=samples, output=tmp_path / "k.tif", drift="linear")
    with pytest.raises(InputError, match="10,000 samples"):
        gossan.run("krige", input=samples, output=tmp_path / "k.tif", neighbours=0)


def test_tiles_leave_no_seams(tmp_path):
    points = scatter(300)
    values = simulated(points, "exponential sill=1 range=900")
    text = "exponential sill=1 range=900 nugget=0.1"
    gossan.run(
        "krige",
        input=write_shapes(tmp_path / "s.gpkg", points, v=values),
        output=tmp_path / "k.tif",
        cell_size=14,
        variogram=text,
    )
    targets = np.column_stack([axis.ravel() for axis in centres_of(tmp_path / "k.tif")])
    whole = ordinary_kriging(Nearest(points), values[None], [parse_variogram(text)], 32)(targets)[0, 0]
    np.testing.assert_allclose(read(tmp_path / "k.tif").ravel(), whole, atol=1e-6)


def test_stated_deviations_match_the_errors_of_cross_validation():
    points = scatter(400)
    fit = Fitter(Nearest(points)).fit(np.exp(2 * simulated(points, "exponential sill=1 range=900 nugget=0.1")))
    assert np.mean(((fit.predicted - fit.observed) / fit.deviation) ** 2) == pytest.approx(1)
