"""Which columns place a table's rows, and in what system."""

import gzip

import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest

import gossan
from gossan.core_models.engine.errors import InputError
from tests.analytic import UTM, scatter

PLACES = scatter(40).round(1)
EAST, NORTH = PLACES.T
SMALL = np.random.default_rng(0).lognormal(2, 0.5, 40).round(2)


def moved(places, source, target):
    return np.column_stack(pyproj.Transformer.from_crs(source, target, always_xy=True).transform(*places.T))


LONGITUDE, LATITUDE = moved(PLACES, UTM, 4326).T


@pytest.fixture
def load(tmp_path):
    def run(columns, crs=UTM, task="importassays", **options):
        pairs = columns.items() if isinstance(columns, dict) else columns
        table = pd.concat([pd.Series(cells, name=name) for name, cells in pairs], axis=1)
        table.to_csv(tmp_path / "t.csv", index=False)
        gossan.run(task, input=tmp_path / "t.csv", output=tmp_path / "out.gpkg", crs=crs, **options)
        return geopandas.read_file(tmp_path / "out.gpkg")

    return run


@pytest.fixture
def load_text(tmp_path):
    def run(name, text, crs=UTM, **options):
        (tmp_path / name).write_text(text)
        gossan.run("importlines", input=tmp_path / name, output=tmp_path / "out.gpkg", crs=crs, **options)
        return geopandas.read_file(tmp_path / "out.gpkg")

    return run


def assert_placed(points, places=PLACES, crs=UTM):
    np.testing.assert_allclose(moved(points.get_coordinates().to_numpy(), points.crs, crs), places, atol=0.01, rtol=0)


@pytest.mark.parametrize("task", ["importassays", "importlines"])
@pytest.mark.parametrize(
    "columns",
    [
        [("X", EAST), ("Y", NORTH), ("Line", [1] * 40), ("TMI_nT", 52_000 + SMALL)],
        [("X", EAST), ("Total_N", SMALL), ("Vel_North", SMALL), ("Y", NORTH)],
        [("N", NORTH), ("E", EAST), ("Y", SMALL)],
        [("X", EAST), ("Y", SMALL), ("Y", NORTH)],
        [("X", EAST), ("Y", SMALL), ("Northing", NORTH)],
        [("OBJECTID_x", np.arange(40)), ("OBJECTID_y", np.arange(40)), ("X", EAST), ("Y", NORTH)],
        [("CompassX", 20_000 + SMALL), ("CompassY", -9000 + SMALL), ("Longitude", LONGITUDE), ("Latitude", LATITUDE)],
        [("Se", SMALL), ("Sn", SMALL), ("Collar_E", EAST), ("Collar_N", NORTH)],
        [("LATDD", LATITUDE), ("LONGDD", LONGITUDE), ("UTM33E", EAST), ("UTM33N", NORTH)],
        [("X", EAST), ("Y", NORTH), ("Easting (m)", EAST), ("Northing (m)", NORTH)],
        [("Local_X", EAST - 490_000), ("Local_Y", NORTH - 5e6), ("POINT_X", EAST), ("POINT_Y", NORTH)],
        [("X", EAST - 490_000), ("Y", NORTH - 5e6), ("Lon", LONGITUDE), ("Lat", LATITUDE)],
        [("X", LONGITUDE), ("Y", LATITUDE)],
        [("X", NORTH), ("Y", EAST)],
    ],
    ids=lambda columns: ",".join(name for name, _ in columns),
)
def test_the_pair_that_belongs_together_is_used(load, task, columns):
    assert_placed(load(columns, task=task))


def test_two_pairs_that_disagree_stop_until_one_is_named(load):
    columns = {"X": EAST + 700, "Y": NORTH, "Easting": EAST, "Northing": NORTH}
    with pytest.raises(InputError, match=r"other places.*Set X_FIELD and Y_FIELD"):
        load(columns)
    assert_placed(load(columns, x_field="easting"))


def test_a_row_with_only_degrees_is_placed_by_them(load):
    gappy = np.where(np.arange(40) < 5, np.nan, EAST)
    assert_placed(load({"Easting": gappy, "Northing": NORTH, "Longitude": LONGITUDE, "Latitude": LATITUDE}))


def test_degrees_expose_a_wrong_zone(load, log):
    assert_placed(load({"E": EAST, "N": NORTH, "Lon": LONGITUDE, "Lat": LATITUDE}, "EPSG:32634"))
    assert "do not fall where 'Lon' and 'Lat' do" in log.text


def test_named_degrees_need_no_crs(load):
    assert_placed(load({"Longitude": LONGITUDE, "Latitude": LATITUDE}, None))


def test_gauss_krueger_tables_have_x_to_the_north(load, log):
    places = PLACES - np.array([0, 1_500_000])
    assert_placed(load({"X": places[:, 1], "Y": places[:, 0]}, "EPSG:4547"), places, "EPSG:4547")
    assert "'X' is read as north" in log.text


@pytest.mark.parametrize(("crs", "message"), [("EPSG:4326", "cannot be in WGS 84"), ("EPSG:27700", "km outside")])
def test_places_that_cannot_be_in_the_crs_are_refused(load, crs, message):
    with pytest.raises(InputError, match=message):
        load({"X": EAST, "Y": NORTH}, crs)


@pytest.mark.parametrize(("name", "form"), [("Zone", "{}"), ("UTM_Zone", "{}J"), ("MGA zone", "MGA{}")])
@pytest.mark.parametrize("span", [0.3, 9])
def test_each_row_is_in_its_own_zone(load, name, form, span):
    degrees = np.random.default_rng(0).uniform((138 - span, -30.3), (138 + span, -30), (40, 2))
    zones = (degrees[:, 0] // 6 + 31).astype(int)
    places = np.vstack([moved(place[None], 4283, 28300 + zone) for place, zone in zip(degrees, zones, strict=True)])
    columns = {"Easting": places[:, 0], "Northing": places[:, 1], name: [form.format(zone) for zone in zones]}
    assert_placed(load(columns, "EPSG:28354"), moved(degrees, 4283, 28354), 28354)
    with pytest.raises(InputError, match="several UTM zones"):
        load(columns, None)


def test_zones_of_a_deposit_are_not_utm_zones(load):
    assert_placed(load({"X": EAST, "Y": NORTH, "Zone": [32, 33, 34, 35] * 10}))
    with pytest.raises(InputError, match="says zone 32, but the CRS is of zone 33"):
        load({"X": EAST, "Y": NORTH, "Zone": [32] * 40})


def test_an_outlying_sample_is_kept_and_a_swapped_one_is_not(load, log):
    places = np.vstack([scatter(200), PLACES[0] + np.array([60_000, 0]), PLACES[1, ::-1]])
    assert_placed(load({"X": places[:, 0], "Y": places[:, 1]}), places[:-1])
    assert "far from the rest, kept: line 202" in log.text


def rows(*columns, gap=" "):
    return "".join(gap.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@pytest.mark.parametrize("title", ["# (X, Y) in metres, made-up grid", "X,Y", "# X and Y, in metres, as, X, Y\n#"])
def test_a_comment_that_names_the_axes_is_no_header(load_text, title):
    assert_placed(load_text("t.csv", f"{title}\nZ,X,Y,mag\n" + rows(SMALL, EAST, NORTH, SMALL, gap=",")))


def test_a_compressed_table(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(("X,Y\n" + rows(EAST, NORTH, gap=",")).encode()))
    gossan.run("importassays", input=tmp_path / "t.csv.gz", output=tmp_path / "out.gpkg", crs=UTM)
    assert_placed(geopandas.read_file(tmp_path / "out.gpkg"))


@pytest.mark.parametrize(
    "header",
    ["/ Fid Alt X (m) Y (m) TMI (nT)", "Fid Alt X Y TMI", "/ Survey of 2020\nFid, Alt, X[m], Y[m], TMI\n/ ---- ----"],
)
def test_xyz_columns_go_by_name(load_text, header):
    readings = load_text("t.xyz", f"{header}\n" + rows(range(40), SMALL, EAST, NORTH, SMALL))
    assert_placed(readings)
    np.testing.assert_array_equal(readings.filter(like="TMI").iloc[:, 0], SMALL)


def test_an_xyz_header_that_does_not_fit_is_not_guessed_at(load_text):
    text = "/ Fid Radar Alt X Y TMI\n" + rows(range(40), SMALL, EAST, NORTH, SMALL)
    with pytest.raises(InputError, match=r"6 names .* over 5 columns"):
        load_text("t.xyz", text)
    assert_placed(load_text("t.xyz", text, x_field="Z1", y_field="Z2"))


@pytest.mark.parametrize(
    ("first", "second", "lines"),
    [("LI 1", "LI 2", ["1", "2"]), ("Line", "Line", ["1", "2"]), ("L1010", "T90", ["1010", "Tie 90"])],
)
def test_xyz_line_headings_and_a_closing_control_z(load_text, first, second, lines):
    body = rows(EAST, NORTH, SMALL).splitlines(keepends=True)
    readings = load_text("t.xyz", "".join(["/ X Y MAG\n", first, "\n", *body[:20], second, "\n", *body[20:], "\x1a"]))
    assert_placed(readings)
    assert readings.line.astype(str).unique().tolist() == lines


@pytest.mark.parametrize("fill", [99999, -99999.9, 9999999, 1e32])
def test_fills_among_readings_are_missing(load_text, fill):
    field = np.where(np.arange(40) < 3, fill, 55_000 + SMALL)
    np.testing.assert_array_equal(
        load_text("t.xyz", "/ X Y MAG\n" + rows(EAST, NORTH, field)).MAG.isna(), field == fill
    )


def gdf2(folder, *fields):
    lines = [f"DEFN {number} ST=RECD,RT=;{field}" for number, field in enumerate([*fields, "END DEFN"], 1)]
    (folder / "t.dfn").write_text("DEFN   ST=RECD,RT=COMM;RT:A4;COMMENTS:A76\n" + "\n".join(lines))


@pytest.mark.parametrize(
    "record",
    ["{:10.1f}{:10.1f}  A SITE{:8.2f}", "DATA{:10.1f}{:10.1f}  A SITE{:8.2f}", "{}\t{}\tA SITE\t{}", "{} {} SITE {}"],
)
def test_gdf2_with_or_without_its_record_type(load_text, tmp_path, record):
    gdf2(tmp_path, "RT:A4;EAST:F10.1", "NORTH:F10.1:UNIT:m", "KIND:A8,NAME=kind", "TMI:F8.2")
    readings = load_text("t.dat", "".join(record.format(*row) + "\n" for row in zip(EAST, NORTH, SMALL, strict=True)))
    assert_placed(readings)
    np.testing.assert_array_equal(readings.TMI, SMALL)


@pytest.mark.parametrize(
    ("last", "message"), [("TMI:Q8", "'TMI:Q8' should be like"), ("A:F9.1;B:F9.1;C:F9.1", "5 fields")]
)
def test_a_gdf2_definition_that_is_not_understood_is_an_error(load_text, tmp_path, last, message):
    gdf2(tmp_path, "EAST:F10.1", "NORTH:F10.1", last)
    with pytest.raises(InputError, match=message):
        load_text("t.dat", rows(EAST, NORTH, SMALL))


def test_gdf2_degrees_beside_a_projected_met(load_text, tmp_path):
    gdf2(tmp_path, "LATITUDE:F12.6", "LONGITUDE:F12.6")
    (tmp_path / "t.met").write_text("PROJGDA94 / MGA zone 55     GDA94\n")
    readings = load_text("t.dat", "  -31.500000  147.200000\n  -31.501000  147.300000\n", None)
    assert (readings.crs, readings.total_bounds.tolist()) == ("EPSG:4283", [147.2, -31.501, 147.3, -31.5])


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("Example_Gravity_NeverNeverLand_1904", 265, (142.027846, -33.002843)),
        ("Example_Gravity_Springfield_1989", 56, (146.100140, -32.214795)),
        ("Example_GroundMag_HillValley_1985", 2055, moved(np.array([[249393.84, 6173429.07]]), 28356, 4283)[0]),
        # The .met of each of these two names the wrong zone.
        ("Example_Mag_Gondwana_200Ma", 254, (142.13067, -29.99336)),
        ("Example_Rad_BowsersCastle_2012", 94, (153.016590, -29.431994)),
    ],
)
def test_the_aseg_examples_need_no_settings(data, tmp_path, name, count, first):
    gossan.run("importlines", input=data / "flight-lines" / "aseg" / f"{name}.dat", output=tmp_path / "l.gpkg")
    readings = geopandas.read_file(tmp_path / "l.gpkg").to_crs(4283)
    assert len(readings) == count and readings.geometry[0].coords[0] == pytest.approx(first, abs=1e-5)


@pytest.mark.parametrize("name", ["asir/samples.csv", "alaska/samples.csv.xz", "alaska/sites.csv"])
def test_real_tables_keep_every_row_and_value(data, tmp_path, name):
    gossan.run("importassays", input=data / name, output=tmp_path / "s.gpkg", crs="EPSG:4326", merge_repeats=False)
    points, table = geopandas.read_file(tmp_path / "s.gpkg"), pd.read_csv(data / name)
    numbers = table.select_dtypes("number")
    np.testing.assert_allclose(points[numbers.columns], numbers, rtol=1e-12)
    np.testing.assert_array_equal(points.get_coordinates(), table.rename(columns=str.lower)[["longitude", "latitude"]])
