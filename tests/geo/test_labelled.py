"""xarray objects and GeoDataFrames on their way into the engine and back."""

import gc

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import rioxarray
import xarray as xr

from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo import rasters
from gossan.core_models.geo.band import Band
from gossan.core_models.geo.canvas import Canvas
from gossan.core_models.geo.grid import Grid
from gossan.core_models.geo.labelled import layer_of, to_array, to_dataset
from gossan.core_models.geo.rasters import Raster
from gossan.core_models.geo.vectors import Features
from tests.analytic import NORTH, UTM, WEST, slope
from tests.builders import centres, north_up, write_raster

SHAPE = (12, 17)
VALUES = slope(*centres(north_up(), SHAPE))


def labelled(values=VALUES, cell=100.0, crs=UTM, **attributes):
    y, x = NORTH - cell * (np.arange(SHAPE[0]) + 0.5), WEST + cell * (np.arange(SHAPE[1]) + 0.5)
    grid = xr.DataArray(values, {"y": y, "x": x}, ("y", "x"), attrs=attributes)
    return grid.rio.write_crs(crs).rio.write_transform(north_up(cell)) if crs else grid


def through_engine(data):
    raster, canvas = Raster(layer_of(data, "grid")), Canvas()
    rasters.save(canvas, raster.grid, raster.bands, raster.read(raster.grid.whole))
    return canvas


@pytest.mark.parametrize(
    "change",
    [
        lambda grid: grid,
        lambda grid: grid[::-1],
        lambda grid: grid[:, ::-1],
        lambda grid: grid[::-1, ::-1],
        lambda grid: grid[3::2, 1:-2:3],
        lambda grid: grid.T,
        lambda grid: grid.expand_dims("time"),
        lambda grid: grid.rename(y="northing", x="easting"),
    ],
    ids=["north up", "south up", "x falls", "turned round", "sliced", "transposed", "one time", "renamed"],
)
def test_every_value_stays_on_its_ground(change):
    canvas = through_engine(change(labelled()))
    np.testing.assert_allclose(canvas.values[0].ravel(), slope(*canvas.grid.centres().T), rtol=1e-7)
    result = to_array(canvas)
    np.testing.assert_allclose(result, slope(result.x, result.y).T, rtol=1e-7)
    assert (result.dims, result.rio.crs) == (("y", "x"), UTM)


@pytest.mark.parametrize("sign", [1, -1])
def test_cells_of_one_unit_at_the_origin_without_a_crs(sign):
    grid = labelled(crs=None).assign_coords(y=sign * (np.arange(12) + 0.5), x=np.arange(17) + 0.5)
    result = to_array(through_engine(grid))
    assert result.rio.crs is None
    np.testing.assert_array_equal(result.y, grid.y)


def test_degrees_come_back_to_the_last_bit_and_need_no_crs():
    grid = labelled(crs=None).rename(y="lat", x="lon")
    grid = grid.assign_coords(
        lat=np.round(-31.3 + 0.01 * np.arange(12), 2), lon=np.round(121.1 + 0.01 * np.arange(17), 2)
    )
    result = to_array(through_engine(grid), like=grid)
    assert result.rio.crs == "EPSG:4326"
    assert (result.y.values.tolist(), result.x.values.tolist()) == (grid.lat.values.tolist(), grid.lon.values.tolist())


def test_the_coordinates_of_another_grid_are_not_borrowed():
    result = to_array(through_engine(labelled()), like=labelled().assign_coords(x=labelled().x + 10))
    np.testing.assert_array_equal(result.x, labelled().x)


def test_coordinates_in_32_bits_count_as_even():
    grid = labelled(cell=2.3)
    canvas = through_engine(grid.assign_coords(y=grid.y.astype(np.float32)))
    np.testing.assert_allclose(to_array(canvas).y, grid.y, rtol=0, atol=0.3)


@pytest.mark.parametrize(("dtype", "nodata"), [("uint8", 255), ("int16", -5), ("int64", 0), ("float64", -1.7e308)])
def test_nodata_becomes_nan(dtype, nodata):
    values, gaps = np.round(VALUES).astype(dtype), np.eye(*SHAPE, dtype=bool)
    values[gaps] = nodata
    result = through_engine(labelled(values).rio.write_nodata(nodata)).values[0]
    np.testing.assert_array_equal(result, np.where(gaps, np.nan, np.round(VALUES)))


def test_packed_and_64_bit_values_are_rounded_only_once():
    stored = np.round(5 * VALUES - 200).astype(np.uint8)
    packed = through_engine(labelled(stored, scale_factor=10, add_offset=55_000.123))
    np.testing.assert_array_equal(packed.values[0], (stored * 10.0 + 55_000.123).astype(np.float32))
    np.testing.assert_array_equal(through_engine(labelled(VALUES * 1e-12)).values[0], np.float32(VALUES * 1e-12))


def test_codes_that_32_bits_would_merge_are_refused():
    with pytest.raises(InputError, match="Renumber them"):
        through_engine(labelled(np.where(VALUES > 50, 20_000_001, 20_000_000), kind="category"))


@pytest.mark.parametrize("masked", [False, True])
def test_bands_keep_their_names_however_they_are_selected(tmp_path, masked):
    path = write_raster(tmp_path / "a.tif", [VALUES, 2 * VALUES, 3 * VALUES], names=["Cu", "Pb", "Zn"])
    with rioxarray.open_rasterio(path, masked=masked) as grid:
        for chosen, names in (([1, 2, 3], "Cu Pb Zn"), ([3, 2, 1], "Zn Pb Cu"), ([3, 1], "Zn Cu"), (2, "Pb")):
            canvas = through_engine(grid.sel(band=chosen))
            assert [band.name for band in canvas.bands] == names.split()
            np.testing.assert_allclose(canvas.values[:, 0, 0] / VALUES[0, 0], np.ravel(chosen), rtol=1e-6)


def test_bands_that_count_from_zero_take_their_names_in_order():
    cube = xr.concat([labelled(long_name=("Cu", "Pb"))] * 2, pd.Index([0, 1], name="band"))
    assert list(to_dataset(through_engine(cube))) == ["Cu", "Pb"]


def test_no_band_is_lost_to_another_of_its_name():
    cube = xr.concat([labelled(), labelled()], "band")
    assert list(to_dataset(through_engine(xr.Dataset({"a": cube, "b": cube})))) == [
        f"{name}_band_{number}" for name in "ab" for number in (1, 2)
    ]
    named = xr.concat([labelled()] * 4, pd.Index(["Cu", "Cu", "y", "Y"], name="band"))
    assert list(to_dataset(through_engine(named))) == ["Cu", "Cu_2", "y_values", "Y"]


def test_categories_keep_their_legend():
    canvas, band = Canvas(), Band("rock", "category", ("basalt", "shale"), (3, 70))
    rasters.save(canvas, Grid(north_up(), SHAPE, UTM), [band], np.where(VALUES > 50, 3, 70)[None])
    assert through_engine(to_dataset(canvas)).bands == [band]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (labelled()[[0, 1, 2, 4]], "evenly spaced values of y"),
        (labelled().assign_coords(x=np.cumsum(np.linspace(100, 103, 17))), "evenly spaced values of x"),
        (labelled()[:1], "two or more"),
        (labelled()[:0], "two or more"),
        (labelled().drop_vars("x"), "dimensions y and x"),
        (labelled().expand_dims(a=2, b=2), "Choose a step"),
        (labelled().astype(str), "must hold numbers"),
        (VALUES, "not a ndarray"),
        (geopandas.GeoDataFrame({"Cu": [1]}), "no active geometry"),
    ],
)
def test_what_is_not_a_layer_is_named(data, message):
    with pytest.raises(InputError, match=message):
        layer_of(data, "grid")


def test_the_copy_in_memory_is_freed():
    layer = layer_of(labelled(), "grid")
    rasterio.open(path := layer.path).close()
    del layer
    gc.collect()
    with pytest.raises(rasterio.RasterioIOError):
        rasterio.open(path)


def test_pandas_columns_become_plain_ones():
    columns = {"Cu": pd.array([1, None], "Int64"), "rock": pd.Categorical(["tuff", None]), "id": ["A", None]}
    frame = geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy([1, 2], [3, 4], [5, 6]), crs=UTM)
    features = Features(layer_of(frame.set_axis([7, 7]), "samples"))
    np.testing.assert_array_equal(features.columns["Cu"], [1, np.nan])
    assert (features.texts("rock").tolist(), features.texts("id").tolist()) == (["tuff", ""], ["A", ""])
    assert Features(layer_of(frame.geometry, "samples")).bounds == (1, 3, 2, 4)
