"""Places as surveys write them: in several systems, in degrees and minutes, and under names of their own."""

import numpy as np
import pytest

from gossan.core_models.engine.errors import InputError
from gossan.core_models.geochemistry.reading import read_lines
from tests.geochemistry.test_places import EAST, NORTH, PLACES, SMALL, assert_placed, moved, rows

# On both sides of 120° E, where MGA zones 50 and 51 meet.
DEGREES = np.random.default_rng(0).uniform((119.8, -30.9), (120.2, -30.6), (40, 2))
ZONES = np.where(DEGREES[:, 0] < 120, 50, 51)
ANDES = np.random.default_rng(1).uniform((-71.4, -30.9), (-70.6, -29.6), (40, 2))


def projected(degrees, codes, datum=4283):
    places = np.vstack([moved(place[None], datum, int(code)) for place, code in zip(degrees, codes, strict=True)])
    return {"Easting": places[:, 0], "Northing": places[:, 1], "Cu": SMALL}


def assert_degrees(points, degrees, crs=4326):
    np.testing.assert_allclose(points.to_crs(crs).get_coordinates(), degrees, atol=2e-6, rtol=0)


@pytest.mark.parametrize("name", ["UTMZ", "Fuseau", "FUS", "Huso", "Zona", "Zone_UTM", "Meridianstreifen"])
def test_zones_under_any_name(assays, name):
    assert_degrees(assays(projected(DEGREES, 28300 + ZONES) | {name: ZONES}, 28350), DEGREES, 4283)


@pytest.mark.parametrize("crs", [None, 28351])
@pytest.mark.parametrize(
    ("name", "form"),
    [("EPSG", "283{}"), ("System", "EPSG:283{}"), ("Grid_ID", "MGA94_{}"), ("Projection", "GDA94 / MGA zone {}")],
)
def test_each_row_in_the_system_that_it_names(assays, name, form, crs):
    points = assays(projected(DEGREES, 28300 + ZONES) | {name: [form.format(zone) for zone in ZONES]}, crs)
    assert_degrees(points, DEGREES, 4283)
    assert points.crs.to_epsg() in ((crs,) if crs else (28350, 28351))


@pytest.mark.parametrize("columns", [{"Grid": ["AMG84_50", "MGA94_50"] * 20}, {"Datum": ["AGD84", "GDA94"] * 20}])
def test_rows_on_an_older_datum(assays, columns):
    table = projected(DEGREES, [20350, 28350] * 20)
    assert_placed(assays(table | columns, 28350), moved(DEGREES, 4283, 28350), 28350)


def test_a_row_on_a_local_grid_is_left_out_and_listed(assays, log):
    grids = ["LOCAL", *["MGA94_50"] * 39]
    assert_degrees(assays(projected(DEGREES, [28350] * 40) | {"Grid": grids}, None), DEGREES[1:], 4283)
    assert "1 row(s) have no known system in 'Grid'" in log.text


def test_a_system_that_the_crs_contradicts_stops_the_import(assays):
    with pytest.raises(InputError, match="'EPSG' says zone 51, but the CRS is of zone 50"):
        assays(projected(DEGREES, [28351] * 40) | {"EPSG": [28351] * 40}, 28350)


def test_columns_about_other_coordinates_move_nothing(assays):
    table = projected(DEGREES, [28350] * 40) | {"Orig_Grid": [f"AMG84_{zone}" for zone in ZONES], "Crew": ZONES}
    assert_degrees(assays(table, 28350), DEGREES, 4283)
    degrees = {"Lon": DEGREES[:, 0], "Lat": DEGREES[:, 1], "EPSG": 28300 + ZONES, "UTM_Zone": ZONES}
    assert_degrees(assays(degrees, 4283), DEGREES, 4283)


def test_small_numbers_across_a_wide_survey_are_no_zones(assays):
    degrees = np.random.default_rng(0).uniform((115, -31), (119, -30), (40, 2))
    assert_degrees(assays(projected(degrees, [28350] * 40) | {"Crew": ZONES}, 28350), degrees, 4283)


def test_the_code_of_a_projection_is_not_about_degrees(assays):
    points = assays({"Lon": DEGREES[:, 0], "Lat": DEGREES[:, 1], "EPSG": 20300 + ZONES}, 4283)
    assert_degrees(points, DEGREES, 4283)


def test_a_final_pair_on_a_local_grid_loses_to_plain_coordinates(assays):
    assert_placed(assays({"Final_X": EAST - 30_000, "Final_Y": NORTH, "X": EAST, "Y": NORTH}))


def test_zones_on_both_sides_of_the_equator(assays):
    degrees = np.random.default_rng(0).uniform((33.5, -0.2), (33.9, 0.2), (40, 2))
    south = degrees[:, 1] < 0
    table = projected(degrees, 32636 + 100 * south, 4326) | {"Zone": np.where(south, "36M", "36N")}
    assert_degrees(assays(table, 32636), degrees)


def sexagesimal(values):
    minutes, seconds = np.divmod(np.abs(values) * 3600, 60)
    return (minutes // 60).astype(int), (minutes % 60).astype(int), seconds.round(3)


@pytest.mark.parametrize(
    "names",
    [
        "Lat_Deg Lat_Min Lat_Sec Long_Deg Long_Min Long_Sec",
        "LatD LatM LatS LonD LonM LonS",
        "LATDEG LATMIN LATSEC LONGDEG LONGMIN LONGSEC",
        "LAT_GR LAT_MIN LAT_SEG LON_GR LON_MIN LON_SEG",
        "Latitude Min Sec Longitude Min Sec",
    ],
)
def test_degrees_minutes_and_seconds_in_columns(assays, names):
    (north, *minutes_north), (east, *minutes_east) = map(sexagesimal, ANDES.T[::-1])
    cells = [-north, *minutes_north, -east, *minutes_east]
    assert_degrees(assays(list(zip(names.split(), cells, strict=True)), None), ANDES)


def test_minutes_below_a_degree_keep_their_sign(assays):
    points = assays("Lat_Deg,Lat_Min,Lon_Deg,Lon_Min\n-0,30.0,33,15\n0,6,33,45\n", 4326)
    assert_degrees(points, [[33.25, -0.5], [33.75, 0.1]])


@pytest.mark.parametrize(
    "form",
    [
        "{0}°{1}'{2}\"{side}",
        "{side} {0} {1} {2}",
        "-{0}:{1}:{2}",
        "{0}d{1}m{2}s {side}",
        "{0}-{1}-{2}{side}",
        "{3:.7f} {side}",
        "{3:.7f}°{side}",
        "{side}{0}º {4:.5f}'",
    ],
)
def test_angles_in_text(assays, form):
    def written(values, side):
        parts = zip(*sexagesimal(values), -values, -values % 1 * 60, strict=True)
        return [form.format(*own, side=side) for own in parts]

    points = assays({"Latitude": written(ANDES[:, 1], "S"), "Longitude": written(ANDES[:, 0], "W")}, None)
    assert_degrees(points, ANDES)
    assert points.Latitude.tolist() == written(ANDES[:, 1], "S")


@pytest.mark.parametrize(
    "columns",
    [
        {"Lat": 1, "NS": "S", "Long": 0, "EW": "W"},
        {"Lat": 1, "Long": 0, "Lat_Hem": "South", "Long_Hem": "West"},
        {"Lat": 1, "a": "S", "Long": 0, "b": "W"},
        {"Lat_S": 1, "Long_W": 0},
        {"Latitude (°S)": 1, "Longitude (W)": 0},
        {"S_Lat": 1, "W_Long": 0},
    ],
    ids=",".join,
)
def test_hemispheres_in_names_and_in_columns(assays, columns):
    table = {name: -ANDES[:, own] if own in (0, 1) else [own] * 40 for name, own in columns.items()}
    assert_degrees(assays(table, 4326), ANDES)


def test_signs_that_are_right_already_stay(assays):
    north = ANDES * [1, -1]
    assert_degrees(assays({"Lat_N": north[:, 1], "Long_W": north[:, 0], "Medium": ["S"] * 40}, 4326), north)


def test_nmea_angles_need_their_hemispheres(assays):
    east, north = (np.abs(ANDES) // 1 * 100 + np.abs(ANDES) % 1 * 60).T
    with pytest.raises(InputError, match=r"NMEA's ddmm\.mmm"):
        assays({"Lat": north, "Lon": east}, 4326)
    assert_degrees(assays({"Lat": north, "NS": ["S"] * 40, "Lon": east, "EW": ["W"] * 40}, 4326), ANDES)


@pytest.mark.parametrize("names", ["Este Norte", "ESTN NORD", "EW NS", "Rechtswert Hochwert", "Abscisse Ordonnée"])
def test_coordinates_under_other_names(assays, names):
    east, north = names.split()
    assert_placed(assays({"Muestra": 450_000 + np.arange(40), north: NORTH, east: EAST, "Cu": SMALL}))


def test_unnamed_coordinates_need_a_crs_and_no_rival(assays):
    for table, crs in (({"a1": EAST, "b1": NORTH}, None), ({"a1": EAST, "b1": NORTH, "c1": EAST + 900}, 32633)):
        with pytest.raises(InputError, match="Set X_FIELD and Y_FIELD"):
            assays(table, crs)


@pytest.mark.parametrize(("form", "crs"), [("POINT ({} {})", 32633), ("SRID=32633;Point Z({} {} 310)", None)])
def test_a_column_of_wkt(assays, form, crs):
    points = assays({"geometry": [form.format(*place) for place in PLACES], "Cu": SMALL}, crs)
    assert_placed(points)
    np.testing.assert_array_equal(points.Cu, SMALL)


@pytest.mark.parametrize("apart", [8, 60])
@pytest.mark.parametrize(
    ("planned", "actual"),
    [("Planned_{}", "Actual_{}"), ("{}_Proposed", "{}"), ("{}", "Final_{}"), ("Design{}", "GPS_{}")],
)
def test_the_actual_place_comes_before_the_planned_one(assays, planned, actual, apart):
    table = {planned.format("East"): EAST + apart, planned.format("North"): NORTH}
    table |= {actual.format("East"): np.r_[np.nan, EAST[1:]], actual.format("North"): NORTH}
    assert_placed(assays(table), np.vstack([PLACES[0] + [apart, 0], PLACES[1:]]))


@pytest.mark.parametrize("labels", [["Mean"], ["Gemiddelde"], [""], ["Min", "Max", "Average", "Std Dev"]], ids=str)
def test_a_summary_row_is_no_sample(assays, labels, log):
    table = np.column_stack([PLACES, SMALL])
    statistics = {"Min": np.min, "Max": np.max, "Std Dev": np.std}
    footer = [statistics.get(label, np.mean)(table, axis=0).round(2) for label in labels]
    east, north, copper = np.vstack([table, *footer]).T
    assert_placed(assays({"Sample": [f"S{n}" for n in range(40)] + labels, "X": east, "Y": north, "Cu": copper}))
    assert f"{len(labels)} row(s) of means or totals" in log.text


def test_a_last_sample_in_the_middle_of_the_survey_is_kept(assays):
    places = np.vstack([PLACES, PLACES.mean(axis=0)])
    assert_placed(assays({"Digest": ["Total"] * 41, "X": places[:, 0], "Y": places[:, 1], "Cu": [*SMALL, 30]}), places)


def test_the_last_corner_of_a_regular_survey_is_kept(assays):
    east, north = np.mgrid[495_000:495_500:100, 5_009_000:5_009_400:100].reshape(2, -1)
    assert len(assays({"X": east, "Y": north, "Cu": np.minimum(np.arange(20), 15)})) == 20


@pytest.mark.parametrize("form", ["/ Column {}: {}\n", "/ {}  {}   as recorded\n", "# col{} = {}, corrected\n"])
def test_xyz_with_a_comment_for_each_column(tmp_path, form):
    header = "".join(form.format(*own) for own in enumerate(["Fiducial", "Easting (m)", "Northing (m)", "TMI"], 1))
    (tmp_path / "t.xyz").write_text("/ Made-up survey\n" + header + rows(range(40), EAST, NORTH, SMALL))
    readings = read_lines(tmp_path / "t.xyz", crs=32633)
    assert_placed(readings)
    np.testing.assert_array_equal(readings.TMI, SMALL)


@pytest.mark.parametrize("form", ["{} {}\n", "{} {},,\n", "//Flight 3\n{},{}\n"])
def test_geosoft_csv_with_line_headings(assays, form):
    body = rows(EAST, NORTH, SMALL, gap=",").splitlines(keepends=True)
    text = "".join(["/X,Y,Mag\n", form.format("Line", 1010), *body[:25], form.format("Tie", 90), *body[25:]])
    readings = assays(text, reader=read_lines)
    assert_placed(readings)
    assert readings.line.tolist() == ["1010"] * 25 + ["Tie 90"] * 15 and readings.attrs["changes"] == []
