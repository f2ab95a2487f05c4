"""Filters against analytic dipole fields and Oasis montaj."""

import csv
import re
import tracemalloc
from datetime import datetime

import numpy as np
import ppigrf
import pyproj
import pytest
from affine import Affine
from scipy import ndimage
from scipy.io import netcdf_file

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.magnetics.igrf import field_direction
from tests.analytic import NORTH, UTM, WEST, dipoles
from tests.builders import band_names, centres, centres_of, describe, north_up, read, write_raster

FIELD = (55, 20)
POLE = {"inclination": FIELD[0], "declination": FIELD[1], "north": "grid"}
SHAPE = (131, 170)
GRIDS = {
    "north up": (north_up(), SHAPE, UTM),
    "south up": (Affine(100, 0, WEST, 0, 100, NORTH - 13_100), SHAPE, UTM),
    "oblong": (Affine(125, 0, WEST, 0, -70, NORTH), (187, 136), UTM),
    "rotated": (
        Affine.translation(WEST + 3000, NORTH + 3500) @ Affine.rotation(-25) @ Affine.scale(100, -100),
        SHAPE,
        UTM,
    ),
    "degrees": (Affine(0.0012, 0, 14.9363, 0, -0.0009, 45.2435), (131, 180), "EPSG:4326"),
    "feet": (
        Affine(300, 0, WEST / 0.3048, 0, -300, NORTH / 0.3048),
        (143, 186),
        "+proj=utm +zone=33 +datum=WGS84 +units=ft",
    ),
}


def ground(transform, shape, crs):
    return pyproj.Transformer.from_crs(crs, UTM, always_xy=True).transform(*centres(transform, shape))


def assert_close(result, truth, share=0.01, rim=15):
    error = (result - truth)[rim:-rim, rim:-rim]
    assert np.nanmax(np.abs(error)) < share * np.abs(truth).max()


def gradient(east, north, azimuth, field=FIELD):
    x, y = np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))
    return (dipoles(east + x, north + y, field) - dipoles(east - x, north - y, field)) / 2


def downwards(east, north, field=FIELD):
    return (dipoles(east, north, field, height=-1) - dipoles(east, north, field, height=1)) / 2


@pytest.mark.parametrize("layout", GRIDS)
def test_the_same_answer_on_any_grid(tmp_path, layout):
    transform, shape, crs = GRIDS[layout]
    east, north = ground(transform, shape, crs)
    source, out = write_raster(tmp_path / "tmi.tif", dipoles(east, north, FIELD), transform, crs), tmp_path / "out.tif"
    gossan.run("reducetopole", input=source, output=out, **POLE)
    assert describe(out).transform == transform
    assert_close(read(out)[0], dipoles(east, north))
    gossan.run("upwardcontinuation", input=source, output=out)
    assert band_names(out) == ["up_50m", "up_100m", "up_150m"]
    for band, height in zip(read(out), (50, 100, 150), strict=True):
        assert_close(band, dipoles(east, north, FIELD, height=height), 0.002)
    gossan.run("directionalderivative", input=source, output=out)
    for band, azimuth in zip(read(out), (0, 45, 90, 135), strict=True):
        assert_close(band, gradient(east, north, azimuth))


@pytest.fixture
def run(tmp_path):
    def filtered(values, **options):
        gossan.run(
            "magneticfilters", input=write_raster(tmp_path / "tmi.tif", values), output=tmp_path / "out.tif", **options
        )
        return read(tmp_path / "out.tif")

    return filtered


EAST, NORTHING = centres(north_up(), SHAPE)
TMI, AT_POLE = dipoles(EAST, NORTHING, FIELD), dipoles(EAST, NORTHING)


def test_derivative_products(run):
    vertical, horizontal, signal, tilt = run(TMI)
    down, level = downwards(EAST, NORTHING), np.hypot(gradient(EAST, NORTHING, 0), gradient(EAST, NORTHING, 90))
    assert_close(vertical, down)
    assert_close(horizontal, level)
    assert_close(signal, np.hypot(down, level))
    strong = signal > 0.05 * signal.max()
    np.testing.assert_allclose(tilt[strong], np.degrees(np.arctan2(down, level))[strong], atol=1)


def test_filters_follow_the_reduction_when_given_a_direction(run):
    vertical, continued = run(TMI, filters=["vertical_derivative"], heights="200", **POLE)
    assert_close(vertical, downwards(EAST, NORTHING, (90, 0)))
    assert_close(continued, dipoles(EAST, NORTHING, height=200))


def test_total_field_and_regional_slope_do_not_disturb(run):
    regional = 55_000 + 0.02 * (EAST - WEST) - 0.01 * (NORTHING - NORTH)
    assert_close(run(TMI + regional, filters=["reduced_to_pole"], **POLE)[0] - regional, AT_POLE)
    assert_close(run(TMI + regional, azimuths="90")[0] - 0.02, gradient(EAST, NORTHING, 90))


def test_holes_and_ragged_edges_come_back_without_ringing(run):
    rows, columns = np.indices(SHAPE)
    missing = (columns < 12 + 8 * np.sin(rows / 4)) | (rows + columns > 265) | (np.hypot(rows - 80, columns - 72) < 5)
    vertical, continued = run(np.where(missing, np.nan, TMI + 55_000), filters=["vertical_derivative"], heights="100")
    np.testing.assert_array_equal(np.isnan(vertical), missing)
    assert_close(vertical, downwards(EAST, NORTHING), rim=1)
    assert_close(continued - 55_000, dipoles(EAST, NORTHING, FIELD, height=100), rim=1)


@pytest.mark.parametrize(("inclination", "error", "likeness"), [(-20, 0.03, 0.99), (5, 0.4, 0.85), (0, 0.4, 0.85)])
def test_low_latitudes_are_stable(run, inclination, error, likeness):
    noise = np.random.default_rng(0).normal(0, 0.5, SHAPE)
    field = {"inclination": inclination, "declination": 10, "north": "grid", "filters": ["reduced_to_pole"]}
    reduced = run(dipoles(EAST, NORTHING, (inclination, 10)) + noise, **field)[0]
    assert_close(reduced, AT_POLE, error)
    assert np.corrcoef(reduced.ravel(), AT_POLE.ravel())[0, 1] > likeness
    assert reduced.argmax() == AT_POLE.argmax() or AT_POLE.flat[reduced.argmax()] > 0.95 * AT_POLE.max()
    assert run(noise, **field).std() < 1.5 * noise.std()


def test_remanence(run):
    remanent = {"magnetisation_inclination": -40, "magnetisation_declination": 150}
    assert_close(
        run(dipoles(EAST, NORTHING, FIELD, (-40, 150)), filters=["reduced_to_pole"], **POLE, **remanent)[0], AT_POLE
    )


def test_declination_is_turned_from_true_to_grid_north(tmp_path):
    far_east = north_up(west=800_000, north=7_700_000)
    longitude, latitude = pyproj.Transformer.from_crs(UTM, 4326, always_xy=True).transform(808_500, 7_693_450)
    convergence = np.degrees(np.arctan(np.tan(np.radians(longitude - 15)) * np.sin(np.radians(latitude))))
    source = write_raster(tmp_path / "tmi.tif", dipoles(EAST, NORTHING, (45, 20 - convergence)), far_east)
    gossan.run("reducetopole", input=source, output=tmp_path / "out.tif", inclination=45, declination=20)
    assert convergence > 7
    assert_close(read(tmp_path / "out.tif")[0], AT_POLE)


def test_igrf_agrees_with_the_wisconsin_contractor(data):
    with open(data / "flight-lines" / "WI_Magnetics.csv") as file:
        row = next(csv.DictReader(file))
    field = field_direction(float(row["Lon"]), float(row["Lat"]), row["Date"].replace("/", "-"))
    assert field == pytest.approx((float(row["inc"]), float(row["dec"])), abs=0.2)


def test_survey_date_gives_the_direction(run):
    field = field_direction(15.04, 45.18, "1990")
    assert field == pytest.approx((61.5, 1), abs=1)
    assert_close(run(dipoles(EAST, NORTHING, field), filters=["reduced_to_pole"], survey_date="1990")[0], AT_POLE)


def continent(path, crs, longitude, latitude, side=256):
    """Write 1,500 km of dipoles, each induced by its own field, and give what they would be at the pole."""
    to_map = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    middle = np.array(to_map(longitude, latitude))
    transform = north_up(1.5e6 / side, *(middle + np.array([-7.5e5, 7.5e5])))
    east, north = centres(transform, (side, side))
    observed = at_pole = 0
    for x, y in middle + 4e5 * (np.indices((4, 4)).reshape(2, -1).T - 1.5):
        place = to_map(x, y, direction="INVERSE")
        field = np.ravel(ppigrf.igrf(*place, 0, datetime(1995, 7, 1)))
        # A short step along the field's horizontal part gives its bearing on the map.
        ahead = np.subtract(
            to_map(*pyproj.Geod(ellps="WGS84").fwd(*place, np.degrees(np.arctan2(*field[:2])), 100)[:2]), (x, y)
        )
        along = np.r_[ahead / np.hypot(*ahead) * np.hypot(*field[:2]), field[2]] / np.linalg.norm(field)
        offset = np.stack([east - x, north - y, np.full(east.shape, 20_000)], axis=-1)
        distance = np.linalg.norm(offset, axis=-1)
        observed += 1e15 * (3 * (offset @ along / distance) ** 2 - 1) / distance**3
        at_pole += 1e15 * (3 * (20_000 / distance) ** 2 - 1) / distance**3
    return write_raster(path, observed, transform, crs), at_pole


@pytest.mark.parametrize(
    "place",
    [("EPSG:3577", 135, -22), ("EPSG:3978", -85, 52), ("EPSG:32638", 45, 28), ("EPSG:3031", 30, -86)],
    ids=["Australia", "Canada", "Arabia", "South Pole"],
)
def test_the_direction_follows_the_ground_over_a_continent(tmp_path, log, place):
    source, at_pole = continent(tmp_path / "tmi.tif", *place)
    gossan.run(
        "magneticfilters", input=source, output=tmp_path / "out.tif", filters=["reduced_to_pole"], survey_date="1995"
    )
    assert_close(read(tmp_path / "out.tif")[0], at_pole, 0.02)
    assert "follows it over the grid" in log.text
    assert "One field direction" not in log.text

    inclination, declination = map(float, field_direction(*place[1:], "1995"))
    gossan.run(
        "reducetopole", input=source, output=tmp_path / "out.tif", inclination=inclination, declination=declination
    )
    assert np.abs(read(tmp_path / "out.tif")[0] - at_pole).max() > 0.04 * at_pole.max()
    assert re.search(r"One field direction .* turns by about \d+ degrees .* give SURVEY_DATE", log.text)


def test_a_grid_across_the_magnetic_equator_stays_stable(tmp_path, log):
    source, at_pole = continent(tmp_path / "tmi.tif", "EPSG:32632", 9, 13)
    gossan.run("reducetopole", input=source, output=tmp_path / "out.tif", survey_date="1995")
    assert np.corrcoef(read(tmp_path / "out.tif").ravel(), at_pole.ravel())[0, 1] > 0.85
    assert "so low" in log.text


def test_a_given_direction_is_not_questioned_over_a_district(tmp_path, log):
    gossan.run(
        "reducetopole",
        input=write_raster(tmp_path / "tmi.tif", TMI, north_up(1000)),
        output=tmp_path / "out.tif",
        **POLE,
    )
    assert "One field direction" not in log.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filters": ["reduced_to_pole"]}, "needs INCLINATION and DECLINATION, or SURVEY_DATE"),
        ({"inclination": 60}, "both an inclination and a declination"),
        ({"survey_date": "1850"}, "covers 1900 to"),
        ({"survey_date": "03/04/1999"}, "written like 1998-06-30"),
        ({"heights": "-50"}, "cannot be negative"),
        ({"heights": "fifty"}, "HEIGHTS must be numbers"),
        ({"filters": ["band_pass"], "shortest_wavelength": 500}, "need LONGEST_WAVELENGTH"),
    ],
)
def test_bad_settings_are_named(run, options, message):
    with pytest.raises(InputError, match=message):
        run(TMI, **options)


def test_matches_oasis_montaj(data, tmp_path):
    with netcdf_file(data / "reference" / "oasis" / "filter.nc", mmap=False) as file:
        oasis = {name: np.array(variable[:]) for name, variable in file.variables.items()}
    source = write_raster(tmp_path / "in.tif", oasis["filter_data"], Affine(1, 0, 0.5, 0, 1, 0.5), None)
    out, cut = tmp_path / "out.tif", {"shortest_wavelength": 10, "longest_wavelength": 10}
    gossan.run("magneticfilters", input=source, output=out, filters=["low_pass", "high_pass"], padding=0, **cut)
    np.testing.assert_allclose(read(out), [oasis["filter_lp10"], oasis["filter_hp10"]], atol=1e-4)
    gossan.run("reducetopole", input=source, output=out, inclination=60, declination=45, padding=0)
    np.testing.assert_allclose(read(out)[0], oasis["filter_rtp"], atol=0.85)


def test_filters_state_their_memory_and_refuse_unread_what_will_not_fit(tmp_path, log):
    source = write_raster(tmp_path / "m.tif", dipoles(*centres(north_up(8), (1500, 2000))))
    tracemalloc.start()
    gossan.run("magneticfilters", input=source, output=tmp_path / "out.tif", **POLE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.3 < peak / 1e9 / float(re.search(r"needs about ([\d.]+) GB", log.text)[1]) <= 1
    # No machine could read its 10¹² cells.
    (vast := tmp_path / "vast.vrt").write_text(
        '<VRTDataset rasterXSize="1000000" rasterYSize="1000000"><GeoTransform>0, 1, 0, 0, 0, -1</GeoTransform>'
        '<VRTRasterBand dataType="Float32" band="1"/></VRTDataset>'
    )
    with pytest.raises(InputError, match=r"needs about [\d.]+ GB of memory, and [\d.]+ GB is free"):
        gossan.run("upwardcontinuation", input=vast, output=tmp_path / "out.tif")


def test_band_pass_keeps_only_the_middle_wave(run):
    waves = [np.sin(2 * np.pi * (EAST - WEST) / length) for length in (17_000, 1_700, 17_000 / 60)]
    gain = np.exp(-0.5 * (1000 / 1700) ** 2) * (1 - np.exp(-0.5 * (4000 / 1700) ** 2))
    result = run(sum(waves), filters=["band_pass"], shortest_wavelength=1000, longest_wavelength=4000, padding=0)[0]
    np.testing.assert_allclose(result, gain * waves[1], atol=0.035)


def test_decorrugation_removes_stripes_and_keeps_anomalies(run):
    stripes = np.repeat(np.resize([6.0, -4, 3, -5], 85), 2) * np.ones((SHAPE[0], 1))
    cleaned = run(TMI + stripes, filters=["decorrugated"], line_azimuth=0, line_spacing=200)[0]
    assert (cleaned - TMI)[10:-10, 10:-10].std() < 0.2 * stripes.std()
    assert cleaned.max() == pytest.approx(TMI.max(), rel=0.02)


def test_power_spectrum_gives_the_depth_of_a_random_layer(tmp_path):
    wavenumbers = 2 * np.pi * np.hypot(*np.meshgrid(np.fft.fftfreq(256, 100), np.fft.fftfreq(200, 100)))
    field = np.fft.ifft2(
        np.fft.fft2(np.random.default_rng(0).normal(size=(200, 256))) * np.exp(-250 * wavenumbers)
    ).real
    gossan.run(
        "powerspectrum",
        input=write_raster(tmp_path / "f.tif", field),
        output=tmp_path / "s.csv",
        report=tmp_path / "s.html",
    )
    table = np.loadtxt(tmp_path / "s.csv", delimiter=",", skiprows=1)
    assert np.median(table[(table[:, 1] > 400) & (table[:, 1] < 3000), 3]) == pytest.approx(250, rel=0.1)


def test_a_wide_grid_in_degrees_is_projected(tmp_path):
    transform, shape = Affine(0.02, 0, 12, 0, -0.02, 62), (200, 300)
    east, _ = ground(transform, shape, "EPSG:4326")
    source = write_raster(tmp_path / "f.tif", 100 * np.sin(east / 20_000), transform, "EPSG:4326")
    gossan.run("directionalderivative", input=source, output=tmp_path / "out.tif", azimuths="90")
    result = read(tmp_path / "out.tif")[0]
    inner = ndimage.binary_erosion(np.isfinite(result), iterations=12)
    assert describe(tmp_path / "out.tif").crs == UTM
    np.testing.assert_allclose(
        result[inner], 0.005 * np.cos(centres_of(tmp_path / "out.tif")[0][inner] / 20_000), atol=2e-4
    )


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [("upwardcontinuation", {}), ("directionalderivative", {}), ("reducetopole", POLE), ("magneticfilters", {})],
)
def test_the_chosen_band_is_filtered(tmp_path, algorithm, options):
    gossan.run(algorithm, input=write_raster(tmp_path / "a.tif", TMI), output=tmp_path / "one.tif", **options)
    source = write_raster(tmp_path / "b.tif", [AT_POLE, TMI])
    gossan.run(algorithm, input=source, band=2, output=tmp_path / "two.tif", **options)
    np.testing.assert_array_equal(read(tmp_path / "two.tif"), read(tmp_path / "one.tif"))


def test_an_anomaly_at_one_edge_does_not_leak_to_the_other(run):
    continued = run(TMI[:, 58:], heights="100")[0]
    assert np.abs(continued - dipoles(EAST, NORTHING, FIELD, height=100)[:, 58:])[:, -5:].max() < 0.02 * TMI.max()
