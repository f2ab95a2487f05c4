"""Stacks and components of xarray grids and GeoDataFrames."""

import re
from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely
import xarray as xr
from scipy import stats
from sklearn.decomposition import PCA

from gossan import evidence
from tests.analytic import NORTH, UTM, WEST, dipoles, scatter, slope
from tests.builders import band_names, read, write_raster

Y, X = NORTH - 100 * (np.arange(40) + 0.5), WEST + 100 * (np.arange(60) + 0.5)
EAST, NORTHING = np.meshgrid(X, Y)
FAULTS = geopandas.GeoDataFrame(
    geometry=[shapely.LineString([(WEST + 2010, NORTH), (WEST + 2010, NORTH - 20_000)])], crs=UTM
)


def labelled(values, name=None):
    return xr.DataArray(values, {"y": Y, "x": X}, ("y", "x"), name).rio.write_crs(UTM)


SLOPE = labelled(slope(EAST, NORTHING), "slope")


def test_grids_files_and_geology_land_on_the_first_grid(tmp_path):
    halves = [shapely.box(WEST + start, NORTH - 4000, WEST + start + 3000, NORTH) for start in (0, 3000)]
    geology = geopandas.GeoDataFrame({"rock": ["shale", "basalt"], "age": ["old", "new"]}, geometry=halves, crs=UTM)
    layers = {
        "first": SLOPE,
        "coarse": SLOPE[::-2, ::2],
        "file": write_raster(tmp_path / "a.tif", -SLOPE),
        "geology": geology.to_crs(4326),
        "faults": FAULTS,
    }
    before = SLOPE.copy()
    stack = evidence.stack(layers, category_field="rock")
    assert list(stack) == ["first", "coarse", "file", "rock", "faults_distance", "faults_density"]
    np.testing.assert_array_equal([stack["first"], -stack.file], [SLOPE.astype(np.float32)] * 2)
    np.testing.assert_allclose(stack.coarse[1:, :-1], SLOPE[1:, :-1], atol=1e-4)
    np.testing.assert_allclose(stack.faults_distance, np.abs(EAST - WEST - 2010), atol=0.01)
    np.testing.assert_array_equal(stack.rock, np.where(EAST < WEST + 3000, 2, 1))
    assert (stack.rock.codes, stack.rock.labels, stack.rio.crs) == ([1, 2], ["basalt", "shale"], UTM)
    xr.testing.assert_identical(SLOPE, before)
    xr.testing.assert_identical(evidence.stack(stack), stack)


def test_a_stack_lines_up_with_a_south_up_grid_in_rounded_coordinates():
    grid = SLOPE.assign_coords(y=np.round(NORTH + 0.7 * np.arange(40), 1), x=np.round(WEST + 0.7 * np.arange(60), 1))
    difference = evidence.stack([grid]).slope - grid
    assert difference.shape == grid.shape
    assert abs(difference).max() < 1e-4


def test_listed_categories_keep_their_place_and_their_codes():
    codes = labelled(np.round(SLOPE.values * 7))
    stack = evidence.stack([codes, SLOPE], categories=[codes], cell_size=40, scaling="minmax")
    assert [(name, band.kind) for name, band in stack.items()] == [("layer_1", "category"), ("slope", "number")]
    assert np.isin(stack.layer_1, codes).all()
    assert (stack.slope.min(), stack.slope.max()) == pytest.approx((0, 1))


def test_structures_alone_on_a_template():
    stack = evidence.stack([], structures={"faults": FAULTS.geometry}, template=SLOPE, density_radius=1000)
    # A chord of 2 km in a circle of pi square km.
    assert stack.faults_density[20, 20] == pytest.approx(2 / np.pi, rel=0.06)


def test_components_and_loadings_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    values = np.tensordot(rng.normal(size=(3, 3)), rng.normal(size=(3, 40, 60)), 1)
    values[0, 0] = np.nan
    stack = xr.Dataset({name: labelled(band) for name, band in zip(("Cu", "Zn", "mag"), values, strict=True)})
    components = evidence.principal_components(stack, 2)
    peer = PCA(2).fit(scaled := stats.zscore(values[:, 1:].reshape(3, -1), axis=1).T)
    scores = components.to_dataarray().values
    np.testing.assert_allclose(scores[:, 1:].reshape(2, -1).T, peer.transform(scaled), atol=1e-4)
    assert np.isnan(scores[:, 0]).all()
    table = evidence.loadings(components)
    assert (list(table.index), list(table)) == (["PC1", "PC2"], ["explained_variance", "Cu", "Zn", "mag"])
    np.testing.assert_allclose(table, np.column_stack([peer.explained_variance_ratio_, peer.components_]), atol=1e-5)
    just_over_the_first = peer.explained_variance_ratio_[0] + 0.01
    assert list(evidence.principal_components(stack, just_over_the_first)) == ["PC1", "PC2"]
    with pytest.raises(ValueError, match="'Cu' has no loadings"):
        evidence.loadings(stack)


def test_a_zero_counts_as_half_the_least_value_in_log_ratios():
    copper = np.where(EAST < WEST + 1000, 0, 4 + (EAST - X[10]) / 7)
    ratios = evidence.stack({"Cu": labelled(copper), "Zn": SLOPE}, scaling="clr")
    np.testing.assert_allclose(ratios.Cu[:, 0], np.log(2 / SLOPE[:, 0]) / 2, rtol=1e-5)


def test_a_large_grid_is_scaled_by_a_fair_sample_of_all_its_cells():
    ramp = xr.DataArray(np.linspace(0, 1, 1500)[:, None] * np.ones(400), {"y": -np.arange(1500), "x": np.arange(400)})
    scaled = evidence.stack({"ramp": ramp}, scaling="standard").ramp
    assert (float(scaled.mean()), float(scaled.std())) == pytest.approx((0, 1), abs=0.01)


@pytest.mark.parametrize(("count", "channels"), [(2, ["rock=1"]), (3, ["rock=0", "rock=1", "rock=2"])])
def test_categories_enter_components_as_indicators(count, channels):
    rock = labelled((EAST - WEST) // 1000 % count, "rock").assign_attrs(kind="category")
    components = evidence.principal_components(xr.Dataset({"slope": SLOPE, "rock": rock}))
    assert list(evidence.loadings(components)) == ["explained_variance", "slope", *channels]


def test_the_example_in_the_docs(tmp_path, monkeypatch):
    east, north = (axis.ravel() for axis in np.meshgrid(np.arange(3e3, 9e3, 200), np.arange(-1e4, -4e3, 40)))
    east, north, sites = east + WEST, north + NORTH, scatter(200, size=(6000, 6000)) + np.array([3000, -4000])
    readings = {"nt": dipoles(east, north, (60, 5)), "line": east, "geometry": shapely.points(east, north)}
    samples = {"Cu": slope(*sites.T), "Zn": 60 + np.sin(sites[:, 0] / 900), "geometry": shapely.points(sites)}
    names = {name: geopandas.GeoDataFrame(own, crs=UTM) for name, own in (("readings", readings), ("samples", samples))}
    names["faults"] = FAULTS.translate(3000)
    page = (Path(__file__).parents[2] / "docs" / "gridding.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"## In Python.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert band_names("stack.tif") == ["Cu", "Zn", "rtp", "shallow", "faults_distance", "faults_density"]
    np.testing.assert_array_equal(read("stack.tif")[2], names["pole"])
    peak = names["pole"].isel(names["pole"].argmax(...))
    assert (peak.x - WEST, peak.y - NORTH) == pytest.approx((6000, -7000), abs=60)
    assert list(names["components"]) == ["PC1", "PC2", "PC3"]
