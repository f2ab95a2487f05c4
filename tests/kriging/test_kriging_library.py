"""Kriging from a GeoDataFrame to a Dataset."""

import geopandas
import numpy as np
import pytest
import xarray as xr
from geopandas.testing import assert_geodataframe_equal
from pykrige import OrdinaryKriging

import gossan
from gossan import geochemistry, magnetics
from tests.analytic import NORTH, UTM, WEST, scatter, slope
from tests.builders import read, write_raster

POINTS = scatter(150)
NOISE = np.random.default_rng(1).normal(size=150)


@pytest.fixture
def samples():
    columns = {"Cu": 10 ** (np.sin(POINTS[:, 0] / 700) + NOISE / 9), "Pb": slope(*POINTS.T) + NOISE / 4}
    columns["batch"] = np.where(POINTS[:, 0] > WEST + 2000, "east", "west")
    return geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy(*POINTS.T), crs=UTM)


def test_estimates_and_deviations_are_those_of_pykrige(samples):
    variogram = "exponential sill=4 range=3000 nugget=0.1"
    grids = geochemistry.krige(samples, "Pb", 200, variogram=variogram, neighbours=0, uncertainty=True)
    peer = OrdinaryKriging(*POINTS.T, samples.Pb, "exponential", {"psill": 4, "range": 3000, "nugget": 0.1})
    estimates, variances = peer.execute("grid", grids.x.values, grids.y.values)
    np.testing.assert_allclose(grids.Pb, estimates, rtol=1e-6)
    np.testing.assert_allclose(grids.Pb_sd**2, variances, rtol=1e-5)
    assert (grids.Pb.dims, grids.rio.crs, grids.rio.resolution()) == (("y", "x"), UTM, (200, -200))
    assert grids.Pb.variogram == variogram


def test_fields_are_a_name_a_list_or_all_and_the_samples_are_unchanged(samples):
    samples.loc[:9, "Cu"] = -0.5
    before = samples.copy()
    everything = geochemistry.krige(samples, None, 500)
    assert [(name, grid.kriged_as) for name, grid in everything.items()] == [("Cu", "log10"), ("Pb", "values")]
    assert everything.Pb.rmse == pytest.approx(0.3, abs=0.1)
    assert list(geochemistry.krige(samples, "Cu", 500)) == ["Cu"]
    assert list(geochemistry.krige(samples, samples.columns[1::-1], 500, level_by="batch")) == ["Pb", "Cu"]
    assert_geodataframe_equal(samples, before)


@pytest.mark.parametrize(
    "options",
    [{}, {"neighbours": 5, "transform": "none", "max_distance": 300}, {"level_by": "batch", "drift": "linear"}],
)
def test_the_algorithm_writes_the_same_grid(samples, tmp_path, options):
    samples.to_file(source := tmp_path / "samples.gpkg")
    gossan.run("krige", input=source, output=tmp_path / "k.tif", cell_size=250, **options)
    for given in (samples, source):
        grids = geochemistry.krige(given, cell_size=250, **options)
        np.testing.assert_array_equal(grids.to_dataarray(), read(tmp_path / "k.tif"))


def test_a_template_in_degrees_gives_its_own_coordinates(samples):
    coordinates = {"y": np.round(np.arange(45.21, 45.24, 0.002), 3), "x": np.round(np.arange(14.94, 15.01, 0.002), 3)}
    template = xr.DataArray(0.0, coordinates, ("y", "x")).rio.write_crs(4326)
    grid = geochemistry.krige(samples, "Pb", template=template).Pb
    assert (grid + template).shape == template.shape
    places = geopandas.points_from_xy(*(axis.ravel() for axis in np.meshgrid(grid.x, grid.y)), crs=4326).to_crs(UTM)
    assert np.abs(grid.values.ravel() - slope(places.x, places.y)).mean() < 0.2


def test_an_external_drift_shows_in_the_estimates(samples, tmp_path):
    heights = np.random.default_rng(0).uniform(0, 100, (40, 60))
    elevation = magnetics.read_grid(write_raster(tmp_path / "dem.tif", heights))
    rows, columns = np.random.default_rng(2).permutation(np.indices(heights.shape).reshape(2, -1), axis=1)[:, :150]
    samples.geometry = geopandas.points_from_xy(elevation.x[columns], elevation.y[rows], crs=UTM)
    samples["Pb"] = 20 + 2 * heights[rows, columns] + NOISE / 10
    grid = geochemistry.krige(samples, "Pb", template=elevation, drift_raster=elevation).Pb
    assert np.nanmax(np.abs(grid - 20 - 2 * heights)) < 1


def test_an_extent_is_west_south_east_north(samples):
    extent = (WEST + 1000, NORTH - 3000, WEST + 4000, NORTH - 1000)
    assert geochemistry.krige(samples, "Pb", 500, extent=extent).rio.bounds() == extent
    with pytest.raises(ValueError, match="west, south, east, north"):
        geochemistry.krige(samples, "Pb", 500, extent=(WEST, WEST + 4000, NORTH - 3000, NORTH)[::-1])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"fields": "Au"}, "no field 'Au'"), ({"cell_size": -1}, "above zero"), ({"transform": "ln"}, "one of: auto")],
)
def test_bad_arguments_are_named(samples, options, message):
    with pytest.raises(ValueError, match=message):
        geochemistry.krige(samples, **options)


def test_barren_ground_stays_at_zero_when_logarithms_are_kriged(samples):
    samples.loc[POINTS[:, 0] < WEST + 3500, "Cu"] = 0
    grid = geochemistry.krige(samples, "Cu", 100, transform="log", neighbours=4).Cu
    assert grid.sel(x=slice(None, WEST + 2000)).max() < 1e-6 < samples.Cu[samples.Cu > 0].min()


def test_a_concentration_is_never_estimated_below_zero(samples):
    samples["Cu"] = np.maximum(np.sin(POINTS[:, 0] / 500) + 0.6, 0)
    options = {"variogram": "gaussian sill=0.4 range=1500 nugget=0.001"}
    assert geochemistry.krige(samples, "Cu", 100, transform="none", **options).Cu.min() < -0.01
    grid = geochemistry.krige(samples, "Cu", 100, **options).Cu
    assert (grid.kriged_as, grid.min()) == ("values", 0)
