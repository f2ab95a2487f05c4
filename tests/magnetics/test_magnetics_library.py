"""The magnetic filters on xarray grids, against analytic fields."""

import subprocess
import sys

import geopandas
import matplotlib as mpl
import numpy as np
import pyproj
import pytest
import xarray as xr

import gossan
from gossan import magnetics
from gossan.core_models.reporting.page import PLOT_STYLE
from tests.analytic import NORTH, UTM, WEST, dipoles
from tests.builders import north_up, read, write_raster

FIELD = (55, 20)
Y, X = NORTH - 100 * (np.arange(131) + 0.5), WEST + 100 * (np.arange(170) + 0.5)
EAST, NORTHING = np.meshgrid(X, Y)
HOLE = np.hypot(EAST - WEST - 3000, NORTHING - NORTH + 3000) < 500


def labelled(values):
    return xr.DataArray(np.where(HOLE, np.nan, values), {"y": Y, "x": X}, ("y", "x")).rio.write_crs(UTM)


def slope(east=0.0, north=0.0, down=0.0):
    ahead, behind = (dipoles(EAST + s * east, NORTHING + s * north, FIELD, height=-s * down) for s in (1, -1))
    return (ahead - behind) / 2


TMI, LEVEL = labelled(dipoles(EAST, NORTHING, FIELD)), np.hypot(slope(east=1), slope(north=1))
TRUTHS = {
    "upward_continuation": ((150,), {}, dipoles(EAST, NORTHING, FIELD, height=150)),
    "reduce_to_pole": (FIELD, {"north": "grid"}, dipoles(EAST, NORTHING)),
    "directional_derivative": ((30,), {}, slope(0.5, 0.75**0.5)),
    "vertical_derivative": ((), {}, slope(down=1)),
    "total_horizontal_gradient": ((), {}, LEVEL),
    "analytic_signal": ((), {}, np.hypot(LEVEL, slope(down=1))),
}
LAYOUTS = {
    "north up": lambda grid: grid,
    "south up": lambda grid: grid[::-1],
    "x falls": lambda grid: grid[:, ::-1],
    "transposed and cut": lambda grid: grid[2:, 5:].T,
    "one band": lambda grid: grid.expand_dims(band=[1]),
    "no CRS": lambda grid: grid.drop_vars("spatial_ref").drop_encoding().rename(y="northing", x="easting"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", TRUTHS)
def test_a_filter_gives_the_analytic_field_on_the_same_coordinates(name, layout):
    arguments, options, truth = TRUTHS[name]
    grid, expected = LAYOUTS[layout](TMI.copy()), LAYOUTS[layout](labelled(truth))
    before = grid.copy()
    result = getattr(magnetics, name)(grid, *arguments, **options)
    xr.testing.assert_allclose(result, expected, rtol=0, atol=0.01 * np.abs(truth).max())
    assert all(result.indexes[own].equals(grid.indexes[own]) for own in grid.dims)
    assert result.rio.crs == grid.rio.crs
    xr.testing.assert_identical(grid, before)


@pytest.mark.parametrize(
    ("name", "band", "options"),
    [
        ("tilt_angle", "tilt", {}),
        ("low_pass", "low_pass", {"shortest_wavelength": 900, "padding": 0}),
        ("high_pass", "high_pass", {"longest_wavelength": 3000}),
        ("band_pass", "band_pass", {"shortest_wavelength": 900, "longest_wavelength": 3000}),
        ("decorrugate", "decorrugated", {"line_azimuth": 20, "line_spacing": 300}),
        ("reduce_to_pole", "reduced_to_pole", {"survey_date": "1990", "max_gain": 1.1}),
        (
            "reduce_to_pole",
            "reduced_to_pole",
            {"inclination": 50, "declination": 9, "magnetisation_inclination": -40, "magnetisation_declination": 150},
        ),
    ],
)
def test_a_filter_gives_what_the_algorithm_writes(tmp_path, name, band, options):
    source = write_raster(tmp_path / "tmi.tif", TMI)
    gossan.run("magneticfilters", input=source, output=tmp_path / "out.tif", filters=[band], **options)
    for grid in (TMI, source, TMI.to_dataset(name="tmi")):
        result = getattr(magnetics, name)(grid, **options)
        np.testing.assert_allclose(result, read(tmp_path / "out.tif")[0], atol=1e-3)
        assert (result.name, result.rio.crs, result.rio.transform()) == (band, UTM, north_up())


@pytest.mark.parametrize("cell", [0.002, 0.02], ids=["filtered as it is", "projected and back"])
def test_a_grid_in_degrees_keeps_its_cells(cell):
    latitudes, longitudes = 58 + cell * np.arange(200), 12 + cell * np.arange(300)
    east = pyproj.Proj(UTM)(*np.meshgrid(longitudes, latitudes))[0]
    grid = xr.DataArray(100 * np.sin(east / (cell * 5e5)), {"y": latitudes, "x": longitudes}).rio.write_crs(4326)
    grid[90:95, 100:110] = np.nan
    result = magnetics.upward_continuation(grid, cell * 1e5)
    np.testing.assert_array_equal(result.isnull(), grid.isnull())
    assert result.rio.crs == "EPSG:4326"
    xr.testing.assert_allclose(result[30:-30, 50:-50], (grid * np.exp(-0.2))[30:-30, 50:-50], rtol=0, atol=1.5)


def test_the_power_spectrum_finds_a_wave_and_its_variance():
    table = magnetics.power_spectrum(labelled(7 * np.sin(2 * np.pi * EAST / 1700)), padding=0)
    assert table.wavelength_m[table.ln_power.idxmax()] == pytest.approx(1700, rel=0.05)
    # Parseval's theorem, over rings of the plane of cycles a metre.
    cycles = table.cycles_per_km / 1000
    assert np.trapezoid(2 * np.pi * cycles * np.exp(table.ln_power), cycles) == pytest.approx(7**2 / 2, rel=0.15)


def test_flight_lines_are_gridded_onto_a_template():
    east, north = (axis.ravel() for axis in np.meshgrid(X[::3], np.arange(Y[-1], Y[0], 50)))
    places = geopandas.points_from_xy(east, north, crs=UTM)
    readings = geopandas.GeoDataFrame({"nt": dipoles(east, north, FIELD, height=300), "line": east}, geometry=places)
    grid = magnetics.grid_flight_lines(readings, "nt", line_field="line", template=TMI)
    truth = dipoles(EAST, NORTHING, FIELD, height=300)
    np.testing.assert_allclose(grid, truth, atol=0.03 * truth.max())
    assert (grid.name, grid.line_spacing, grid.rio.crs) == ("nt", pytest.approx(300, rel=0.05), UTM)
    corner = (WEST, NORTH - 1000, WEST + 2000, NORTH)
    part = magnetics.grid_flight_lines(readings, "nt", 100, extent=corner, max_distance=70)
    assert part.rio.bounds() == corner
    assert part.notnull().any("y").values.tolist() == [column % 3 == 0 for column in range(20)]


def test_grids_are_read_with_their_gaps_and_band_names(tmp_path):
    one = write_raster(tmp_path / "tmi.tif", TMI.fillna(-7777), crs=None, nodata=-7777)
    xr.testing.assert_allclose(grid := magnetics.read_grid(one, crs=32633), TMI.astype(np.float32))
    assert grid.rio.crs == UTM
    both = magnetics.read_grid(write_raster(tmp_path / "both.tif", [TMI, -TMI], names=["K", "Th"]))
    np.testing.assert_allclose(both.sel(band="Th"), -TMI, rtol=1e-6)
    assert both.rio.crs == UTM
    with pytest.raises(ValueError, match="2 bands, and a filter takes one"):
        magnetics.tilt_angle(both)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: magnetics.upward_continuation(TMI, -5), "cannot be negative"),
        (lambda: magnetics.upward_continuation(TMI, [50, 100]), "height must be one number"),
        (lambda: magnetics.directional_derivative(TMI, np.nan), "azimuth must be one number"),
        (lambda: magnetics.reduce_to_pole(TMI), "needs INCLINATION and DECLINATION"),
        (lambda: magnetics.reduce_to_pole(TMI, 120, 0), "from -90 to 90"),
        (lambda: magnetics.band_pass(TMI, 900, 300), "must be below the longest"),
        (lambda: magnetics.tilt_angle(TMI, padding=-1), "PADDING"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_report_leaves_the_settings_of_matplotlib_alone(tmp_path):
    with mpl.rc_context({"font.size": PLOT_STYLE["font.size"] + 14}):
        before = dict(mpl.rcParams.items())
        source = write_raster(tmp_path / "tmi.tif", TMI)
        gossan.run("powerspectrum", input=source, output=tmp_path / "s.csv", report=tmp_path / "s.html")
        assert dict(mpl.rcParams.items()) == before
    assert "Settings and versions" in (tmp_path / "s.html").read_text()


def test_the_library_loads_no_torch_and_changes_no_settings(tmp_path):
    script = """
import os, sys, matplotlib
settings, environment = matplotlib.rcParams.copy(), dict(os.environ)
from gossan import evidence, geochemistry, magnetics
evidence.stack(magnetics.reduce_to_pole(sys.argv[1], 60, 5))
assert "torch" not in sys.modules
assert all(dict.__getitem__(matplotlib.rcParams, key) == value for key, value in dict.items(settings))
assert [key for key in ("PROJ_NETWORK", "GDAL_CACHEMAX") if os.environ.get(key) != environment.get(key)] == []
"""
    subprocess.run([sys.executable, "-c", script, write_raster(tmp_path / "tmi.tif", TMI)], check=True, cwd=tmp_path)
