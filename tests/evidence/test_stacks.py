"""Aligning layers, geology, scaling and principal components."""

import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from affine import Affine
from scipy import ndimage, stats
from sklearn.decomposition import PCA

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo.alignment import Aligned
from gossan.core_models.geo.rasters import Raster
from gossan.core_models.geo.tiling import Tile, tiles
from tests.analytic import NORTH, UTM, WEST, slope
from tests.builders import band_names, centres, describe, north_up, read, write_raster, write_shapes

SHAPE = (40, 60)
EAST, NORTHING = centres(north_up(), SHAPE)
NOISE = np.random.default_rng(0).normal(size=SHAPE).astype(np.float32)


@pytest.fixture
def base(tmp_path):
    return write_raster(tmp_path / "base.tif", NOISE)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.tif"


@pytest.mark.parametrize(
    ("transform", "shape", "crs"),
    [
        (north_up(250, WEST - 730, NORTH + 610), (30, 40), UTM),
        (north_up(20, WEST - 100, NORTH + 100), (220, 320), UTM),
        (Affine(100, 0, WEST, 0, 100, NORTH - 4000), SHAPE, UTM),
        (Affine.translation(WEST, NORTH + 3000) @ Affine.rotation(-20) @ Affine.scale(90, -130), (80, 110), UTM),
        (Affine(0.001, 0, 14.92, 0, -0.001, 45.26), (70, 120), "EPSG:4326"),
        (north_up(150, WEST - 300, NORTH + 300), (40, 60), None),
    ],
)
def test_other_grids_land_on_the_same_ground(tmp_path, base, out, transform, shape, crs):
    values = slope(*pyproj.Transformer.from_crs(crs or UTM, UTM, always_xy=True).transform(*centres(transform, shape)))
    gossan.run("stack", layers=[base, write_raster(tmp_path / "other.tif", values, transform, crs)], output=out)
    assert band_names(out) == ["base", "other"]
    np.testing.assert_array_equal(read(out)[0], NOISE)
    np.testing.assert_allclose(read(out)[1], slope(EAST, NORTHING), atol=0.005)


@pytest.mark.parametrize("seed", range(16))
def test_any_grid_lands_on_the_same_ground_however_it_is_read(tmp_path, base, seed):
    rng = np.random.default_rng(seed)
    crs, unit = [(UTM, 1), ("EPSG:32632", 1), ("EPSG:3857", 1.42), ("EPSG:4326", 1.3e-5)][seed % 4]
    to_ground = pyproj.Transformer.from_crs(crs, UTM, always_xy=True)
    steps = rng.uniform(25, 300) * rng.uniform(0.7, 1.3, 2)
    shape = (10_000 / steps[::-1]).astype(int)
    transform = (
        Affine.translation(*to_ground.transform(*rng.normal((EAST.mean(), NORTHING.mean()), 150), direction="INVERSE"))
        @ Affine.rotation(rng.choice([0, rng.uniform(0, 360)]))
        @ Affine.scale(*unit * steps * (1, rng.choice([1, -1])))
        @ Affine.translation(*-shape[::-1] / 2)
    )
    other = write_raster(
        tmp_path / "other.tif", slope(*to_ground.transform(*centres(transform, shape))), transform, crs
    )
    view = Aligned(Raster(other), Raster(base).grid)
    whole = view.read(view.grid.whole)
    # The slope is 0.22 a cell.
    np.testing.assert_allclose(whole[0], slope(EAST, NORTHING), atol=0.03)
    for tile in tiles(SHAPE, int(rng.integers(7, 30))):
        np.testing.assert_allclose(view.read(tile), whole[:, *tile.slices], atol=0.002)


@pytest.mark.parametrize("turn", [0, 8, 30, 45, 135])
def test_a_fine_grid_is_averaged_over_the_whole_cell_at_any_bearing(tmp_path, base, out, turn):
    middle = Affine.translation(EAST.mean(), NORTHING.mean())
    transform = middle @ Affine.rotation(turn) @ Affine.scale(10, -10) @ Affine.translation(-400, -400)
    noise = np.random.default_rng(0).normal(size=(800, 800))
    gossan.run("stack", layers=[base, write_raster(tmp_path / "fine.tif", noise, transform)], output=out)
    assert read(out)[1].std() == pytest.approx(1 / 10, rel=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_any_part_of_the_same_lattice_passes_through_unchanged(tmp_path, base, out, seed):
    rng = np.random.default_rng(seed)
    part, hair = Tile(*rng.integers(-9, 30, 2).tolist(), *rng.integers(10, 80, 2).tolist()), rng.uniform(-0.002, 0.002)
    values = np.where(rng.random(part.shape) < 0.05, np.nan, rng.normal(size=part.shape)).astype(np.float32)
    transform = north_up(100, WEST + 100 * part.column + hair, NORTH - 100 * part.row - hair)
    gossan.run("stack", layers=[base, write_raster(tmp_path / "part.tif", values, transform)], output=out)
    expected = np.full((200, 200), np.nan, np.float32)
    expected[part.within(Tile(-9, -9, 0, 0)).slices] = values
    np.testing.assert_array_equal(read(out)[1], expected[9:49, 9:69])


def test_a_layer_2mm_off_with_another_extent_is_not_resampled(tmp_path, base, out, log):
    gossan.run(
        "stack",
        layers=[base, write_raster(tmp_path / "part.tif", NOISE[5:, 20:], north_up(100, WEST + 2000.002, NORTH - 500))],
        output=out,
    )
    np.testing.assert_array_equal(read(out)[1, 5:, 20:], NOISE[5:, 20:])
    assert np.isnan(read(out)[1]).sum() == 1000
    assert "'part' costs most: 1,000 cells" in log.text


def test_resampling_leaves_no_seam_between_tiles(tmp_path, out):
    values = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(30, 330)), 1)
    gossan.run("stack", layers=[write_raster(tmp_path / "a.tif", values)], output=out, cell_size=50)
    expected = ndimage.zoom(values, 2, order=1, grid_mode=True, mode="nearest")
    np.testing.assert_allclose(read(out)[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("filler", "nodata"), [(1142.4056, 1142.4056), (np.nan, None), (-9999, None), (-3.4028235e38, -3.40282e38)]
)
def test_exactly_the_nodata_cells_are_masked(tmp_path, out, filler, nodata):
    values = NOISE.copy()
    values[0, 0], values[3:6] = 1142.4055, filler
    gossan.run("stack", layers=[write_raster(tmp_path / "a.tif", values, nodata=nodata)], output=out)
    values[3:6] = np.nan
    np.testing.assert_array_equal(read(out)[0], values)


def test_layers_that_do_not_meet_are_named(tmp_path, base, out):
    far = north_up(west=700_000)
    with pytest.raises(InputError, match="'far' has no CRS"):
        gossan.run("stack", layers=[base, write_raster(tmp_path / "far.tif", NOISE, far, None)], output=out)
    with pytest.raises(InputError, match="'far' does not overlap the grid"):
        gossan.run("stack", layers=[base, write_raster(tmp_path / "far.tif", NOISE, far)], output=out)


def patches(codes):
    fields = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(len(codes), *SHAPE)), (0, 4, 4))
    return np.array(codes)[fields.argmax(axis=0)]


@pytest.mark.parametrize("cell", [40, 300])
@pytest.mark.parametrize("codes", [(3, 10, 585, 4727, 81641), (1, 2, 3, 4), (10, 20, 30), (0, 1)])
def test_category_codes_are_neither_interpolated_nor_scaled(tmp_path, base, out, cell, codes):
    gossan.run(
        "stack",
        layers=[base, write_raster(tmp_path / "units.tif", patches(codes), dtype="int32")],
        output=out,
        cell_size=cell,
        scaling="rank",
    )
    assert set(np.unique(read(out)[1, :-1])) == set(codes)
    assert Raster(out).bands[1].is_category


def test_codes_are_recognised_when_the_middle_of_a_large_raster_is_one_unit(tmp_path):
    codes = np.kron(patches((3, 10, 585, 4727)), np.ones((40, 40)))
    codes[250:-250, 600:-600] = 10
    assert Raster(write_raster(tmp_path / "a.tif", codes)).classify().bands[0].is_category


@pytest.mark.parametrize("levels", [2, 40])
def test_a_rounded_surface_is_still_numbers(tmp_path, levels):
    surface = ndimage.gaussian_filter(NOISE, 4)
    assert (
        not Raster(write_raster(tmp_path / "a.tif", np.round(levels * surface / surface.std())))
        .classify()
        .bands[0]
        .is_category
    )


def test_polygons_become_named_categories(tmp_path, base, out):
    boxes = [
        shapely.box(WEST, NORTH - 4000, WEST + 2000, NORTH),
        shapely.box(WEST + 2000, NORTH - 1000, WEST + 6000, NORTH),
    ]
    shapes = write_shapes(tmp_path / "geology.gpkg", boxes, rock=["shale", "basalt"], age=["old", "young"])
    with pytest.raises(InputError, match=r"CATEGORY_FIELD .*rock, age"):
        gossan.run("stack", layers=[base, shapes], output=out)
    gossan.run("stack", layers=[base, shapes], output=out, category_field="ROCK")
    assert Raster(out).bands[1].labels == ("basalt", "shale")
    np.testing.assert_array_equal(
        read(out)[1], np.where(EAST < WEST + 2000, 2, np.where(NORTHING > NORTH - 1000, 1, np.nan))
    )


def test_faults_and_contacts_become_distance_and_density(tmp_path, base, out):
    line = WEST + 2010
    faults = write_shapes(tmp_path / "faults.gpkg", [shapely.LineString([(line, NORTH + 3000), (line, NORTH - 9000)])])
    halves = [
        shapely.box(a, NORTH - 50_000, b, NORTH + 50_000) for a, b in ((WEST - 50_000, line), (line, WEST + 50_000))
    ]
    gossan.run(
        "stack",
        layers=[base, faults],
        output=out,
        structures=[write_shapes(tmp_path / "contacts.gpkg", halves)],
        density_radius=1000,
    )
    assert band_names(out)[1:] == ["faults_distance", "faults_density", "contacts_distance", "contacts_density"]
    distance, density = read(out)[1:3]
    np.testing.assert_allclose(distance, np.abs(EAST - line), atol=0.01)
    # A chord of 2 km in a circle of pi square km.
    np.testing.assert_allclose(density[:, 20], 2 / np.pi, rtol=0.06)
    assert (density[:, 31:] == 0).all()
    np.testing.assert_allclose(read(out)[3:], [distance, density], atol=0.02)


@pytest.fixture
def assays(tmp_path):
    rng = np.random.default_rng(1)
    values = np.exp(np.tensordot(rng.normal(0, 0.3, (5, 5)), rng.normal(size=(5, *SHAPE)), 1)).astype(np.float32)
    return write_raster(tmp_path / "assays.tif", values, names=["Cu", "Pb", "Zn", "mag", "mag_up"]), values.reshape(
        5, -1
    )


def test_scalings(assays, out):
    source, values = assays
    logs = np.log(values[:3])
    expected = {
        "standard": stats.zscore(values, axis=1),
        "minmax": (values - values.min(1, keepdims=True)) / np.ptp(values, axis=1, keepdims=True),
        "rank": (stats.rankdata(values, axis=1) - 1) / (values.shape[1] - 1),
        "clr": np.vstack([logs - logs.mean(axis=0), stats.zscore(values[3:], axis=1)]),
    }
    for scaling, truth in expected.items():
        gossan.run("stack", layers=[source], output=out, scaling=scaling)
        np.testing.assert_allclose(read(out).reshape(5, -1), truth, atol=0.003 if scaling == "rank" else 1e-5)


def test_components_match_scikit_learn(assays, out, tmp_path):
    source, values = assays
    result = gossan.run(
        "pca", input=source, output=out, components="3", loadings=tmp_path / "l.csv", report=tmp_path / "r.html"
    )
    peer = PCA(3).fit(scaled := stats.zscore(values.astype(float), axis=1).T)
    np.testing.assert_allclose(read(out).reshape(3, -1).T, peer.transform(scaled), atol=1e-4)
    table = pd.read_csv(tmp_path / "l.csv", index_col=0)
    np.testing.assert_allclose(table, np.column_stack([peer.explained_variance_ratio_, peer.components_]), atol=1e-5)
    assert result["explained_variance"] == pytest.approx(peer.explained_variance_ratio_.sum())
    assert (tmp_path / "r.html").read_text().count("<img") == 2


@pytest.mark.parametrize("groups", ["", "1-3; mag, MAG_UP"])
def test_components_by_group(assays, out, groups):
    source, values = assays
    gossan.run("pca", input=source, output=out, components="2+1", groups=groups)
    scaled = stats.zscore(values.astype(float), axis=1).T
    expected = np.hstack([PCA(2).fit_transform(scaled[:, :3]), PCA(1).fit_transform(scaled[:, 3:])])
    np.testing.assert_allclose(np.abs(read(out).reshape(3, -1).T), np.abs(expected), atol=1e-4)


def test_too_many_components(assays, out):
    with pytest.raises(InputError, match="from 1 to 5"):
        gossan.run("pca", input=assays[0], output=out, components="24")


def test_flin_flon_and_cloncurry_from_their_raw_files(data, out):
    names = ["magnetics_rmi", "vms_lith", "fractal_dim", "water_bodies"]
    gossan.run("stack", layers=[data / "flinflon" / f"{name}.tif" for name in names], output=out)
    for name, band in zip(names, read(out), strict=True):
        raw = read(data / "flinflon" / f"{name}.tif")[0]
        np.testing.assert_array_equal(
            band, np.where((raw < -998) | ((raw == 3) & (name == "water_bodies")), np.nan, raw)
        )
    gossan.run(
        "stack",
        layers=[data / "cloncurry" / f"{name}.tif" for name in ("Dist2Breccia", "FaultDensity", "StratNo")],
        output=out,
        cell_size=500,
    )
    assert [band.is_category for band in Raster(out).bands] == [False, False, True]
    assert np.isin(read(out)[2, :-1], read(data / "cloncurry" / "StratNo.tif")).all()
    assert describe(out).res == (500, 500)
