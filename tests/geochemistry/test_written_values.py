"""Results as laboratories write them: their shorthand, their qualifiers and their units."""

import re
from pathlib import Path

import geopandas
import numpy as np
import openpyxl
import pandas as pd
import pytest

import gossan
from gossan.core_models.geochemistry.columns import Column, Conventions, Role, read_columns, role_by_name
from gossan.core_models.geochemistry.reading import read_assays, read_lines
from tests.analytic import UTM
from tests.geochemistry.test_certificates import NAMES_IN_THE_MIDDLE, long_table
from tests.geochemistry.test_columns import GOLD, PLACES, understood

NAN = np.nan
COPPER = (30 * GOLD).round(1)


def located(columns):
    pairs = list(columns.items() if isinstance(columns, dict) else columns)
    east, north = PLACES[: len(pairs[0][1])].T
    return [("X", east), ("Y", north), *pairs]


def read_again(points):
    """As kriging reads the imported layer."""
    fields = [Column(name, points[name].to_numpy()) for name in points.columns.drop("geometry")]
    return {own.name: own for own in read_columns(fields, Conventions(), points.get_coordinates().to_numpy())}


SHORTHAND = {
    **dict.fromkeys(["ND<4", "ND (4)", "<LOD : 4", "< LOD (4.0)", "4L", "4N", "N(4)", "L(4)", "4 U", "4 UJ"], 2),
    **dict.fromkeys(["<LLD", "LLD", "<LQ", "<L.D.", "bld", "below detection", "Not detected", "tr", "N"], 5),
    **{"1000G": 1000, "G(1000)": 1000, "12 J": 12, "5.76D+02": 576, "0B": NAN, "X": NAN},
}


@pytest.mark.parametrize(("cell", "value"), SHORTHAND.items())
def test_shorthand(cell, value):
    np.testing.assert_array_equal(understood("Cu", [cell, cell, cell, "10", "25"]).cells[:1], value)


def test_shorthand_is_only_for_assays():
    for name, cells in (("Station", ["5N", "10N", "15N"]), ("Xq", ["5L", "12J", "1000G"]), ("Cu_reassay", ["N"] * 3)):
        column = understood(name, cells)
        assert not column.is_measured and column.cells.tolist() == cells


def test_x_is_below_a_limit_that_the_header_gives(assays):
    body = "495000,5009000,X\n495100,5009000,X\n495000,5009100,7\n"
    assert assays("E,N,Au\nUNITS,,ppb\nDETECTION,,2\n" + body).Au.tolist() == [1, 1, 7]
    assert assays("E,N,Au_ppb_DL0.5\n" + body).iloc[:, 2].tolist() == [0.25, 0.25, 7]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ([("Cu", [35, 1.2, 80]), ("Units", ["ppm", "%", "ppm"]), ("Zn", [5, 0.1, 9])], [35, 12_000, 80, 5, 1000, 9]),
        ([("Cu", [35, 1.2, 80]), ("Zn", [5, 3, 9]), ("Cu Units", ["ppm", "%", "ppm"])], [35, 12_000, 80, 5, 3, 9]),
        (
            [
                ("Cu", [35, 1.2, 80]),
                ("Unidad", ["ppm", "%", "ppm"]),
                ("Zn", [5, 3, 900]),
                ("Unidad", ["%", "%", "ppm"]),
            ],
            [35, 12_000, 80, 5, 3, 0.09],
        ),
        ([("Cu_ppm", [35, 12_000, 80]), ("Cu_unit", ["ppm", "%", "ppm"])], [35, 12_000, 80]),
    ],
    ids=range(4),
)
def test_units_in_each_row(assays, columns, expected):
    points = assays(located(columns))
    again = [own.cells for own in read_again(points).values() if own.is_measured]
    assert points.filter(regex="^(Cu|Zn)(_ppm)?$").T.to_numpy().ravel().tolist() == expected
    assert np.concatenate(again).tolist() == expected


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("Au_sign", ["<", "<", "", "", "", ">"]),
        ("Au_ppb_Q", ["L", "N", "", "", "", "G"]),
        ("Qualifier", ["U", "UJ", "", "J", "", ">"]),
        ("Vorzeichen", ["<", "<", "=", "=", "=", ">"]),
        ("Au_detected", ["N", "N", "Y", "Y", "Y", "Y"]),
        ("Au_censored", [1, 1, 0, 0, 0, 0]),
    ],
)
def test_a_column_of_qualifiers(assays, name, flags):
    points = assays(located({"Zn": [9, 8, 7, 6, 5, 4], name: flags, "Au_ppb": [2, 2, 5, 8, 3, 100]}))
    assert points.Au_ppb.tolist() == read_again(points)["Au_ppb"].cells.tolist() == [1, 1, 5, 8, 3, 100]
    assert points.censored[0] == "<Au_ppb" and points.Zn.tolist() == [9, 8, 7, 6, 5, 4]
    assert (points.censored[5] == ">Au_ppb") == (flags[5] in (">", "G"))


@pytest.mark.parametrize(
    ("name", "flags"), [("Au_checked", "NNYYNY"), ("Au_flag", "NNNNNN"), ("Aspect", "NN  N "), ("Au_lab", "LGLGGL")]
)
def test_other_letters_qualify_nothing(assays, name, flags):
    assert assays(located({"Au": [2, 9, 5, 8, 3, 7], name: list(flags)})).Au.tolist() == [2, 9, 5, 8, 3, 7]


def test_letters_under_any_name_count_where_the_values_are_limits(assays):
    assert assays(located({"Au": [2, 2, 9, 5, 8], "Au_Kennung": list("LL   ")})).Au.tolist() == [1, 1, 9, 5, 8]


def test_a_marked_zero_or_blank_is_half_the_limit(assays):
    assert assays(located({"Au": [0, NAN, 4, 9], "Au_Q": list("NNL ")})).Au.tolist() == [2, 2, 2, 9]


def test_a_result_in_an_unknown_unit_is_not_taken_for_the_usual_one(assays, log):
    wide = assays(located({"Cu": [35, 7, 80], "Units": ["ppm", "cps", "ppm"]}))
    long = assays(long_table("Element,Value,Unit", (0, "Cu,35,ppm"), (1, "Cu,7,cps"), (2, "Cu,80,ppm")))
    np.testing.assert_array_equal([wide.Cu, long.Cu_ppm], [[35, NAN, 80]] * 2)
    assert "no known unit: cps" in log.text and "1 of Cu_ppm (7 in cps)" in log.text


def test_the_intervals_of_a_long_table_stay_apart(assays):
    points = assays(long_table("From,Element,Value", (0, "0,Cu,10"), (0, "1,Zn,50"), (1, "0,Cu,20"), (1, "0,Zn,60")))
    np.testing.assert_array_equal(points[["From", "Cu", "Zn"]], [[0, 10, NAN], [1, NAN, 50], [0, 20, 60]])


def test_a_limit_in_each_row(assays):
    assert assays(located({"Cu": ["<LOD", "<LOD", "50"], "Cu LOD": [12, 30, 14]})).Cu.tolist() == [6, 15, 50]


@pytest.mark.parametrize(
    "text",
    [
        long_table(
            "Analyte,Result,Unit,Detect_Flag,EQL",
            *[(0, "Au,2,ppb,N,2"), (0, "Cu,30,ppm,Y,1"), (1, "Au,,ppb,N,4"), (1, "Cu,0,ppm,N,1")],
        ),
        long_table(
            "ChemName,EQL,EQL_Units,Result,Result_Unit",
            *[(0, "Gold,2,ppb,2 U,ppb"), (0, "Copper,1,ppm,30 J,ppm")],
            *[(1, "Gold,0.004,ppm,bld,ppb"), (1, "Copper,1,ppm,1000L,ppb")],
        ),
    ],
    ids=range(2),
)  # fmt: skip
def test_non_detects_in_a_long_table(assays, text):
    assert assays(text).filter(regex="_pp[mb]$").T.to_numpy().tolist() == [[1, 2], [30, 0.5]]


def test_what_a_workbook_shows_is_what_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["X", "Y", "Cu_ppm", "Recovery"])
    formats = [
        (0.012, "0.0%"),
        (0.5, '"<"0.0'),
        (-4, "0;\\<0"),
        (0.1, '[<1]"<1";0'),
        (1.5, '0.0" %"'),
        (35.25, "#,##0"),
    ]
    for row, (value, number_format) in enumerate(formats, 2):
        book.active.append([*PLACES[row], value, 0.9])
        book.active.cell(row, 3).number_format, book.active.cell(row, 4).number_format = number_format, "0%"
    book.save(tmp_path / "a.xlsx")
    points = read_assays(tmp_path / "a.xlsx", crs=UTM)
    assert points.Cu_ppm.tolist() == [12_000, 0.25, 2, 0.5, 15_000, 35.25]
    assert not read_again(points)["Recovery"].is_measured


def test_a_gain_on_ignition_is_no_limit():
    assert understood("LOI_%", [-0.5, -0.2, 3, 8], "detection_limit").cells.tolist() == [-0.5, -0.2, 3, 8]
    assert understood("LOI_%", [-0.01] * 3 + [8], "detection_limit").cells.tolist() == [0.005] * 3 + [8]


def test_huge_dummies_hide_no_other_fill():
    np.testing.assert_array_equal(understood("TMI", [1e30, -1e32, 99999, -9999, 50, -20]).cells, [*[NAN] * 4, 50, -20])


def test_minus_nine_is_a_code_unless_limits_vary():
    np.testing.assert_array_equal(understood("Au_ppb", [-9, -1, 4, 30, 12]).cells, [NAN, 0.5, 4, 30, 12])
    assert understood("Au_ppb", [-9, -8, 4, 30, 12]).cells.tolist() == [4.5, 4, 4, 30, 12]


@pytest.mark.parametrize("names", ["From,To", "Depth_from_m,Depth_to_m", "Von,Bis"])
def test_the_intervals_of_a_hole_are_not_repeats(assays, names, log):
    points = assays(long_table(f"{names},Cu", (0, "0,1,10"), (0, "1,2,14"), (0, "2,3,900"), (1, "0,1,20")))
    assert points.Cu.tolist() == [10, 14, 900, 20]
    assert "1 place(s) have samples at several depths" in log.text and "disagree" not in log.text


@pytest.mark.parametrize(
    ("name", "value"),
    [("Au(10-9)", 2000), ("w(Au)/10⁻⁹", 2000), ("ω(Pb)/10^-6", 2), ("w(Pb)/%", 2e-4), ("Медь, г/т", 2)],
)
def test_chinese_and_russian_units(name, value):
    column = understood(name, ["2 ppm", "3", "4"])
    assert column.cells[0] == value and column.heading.analyte in ("Au", "Pb", "Cu")


def test_a_certificate_names_its_first_columns_below_its_elements(assays):
    sites = geopandas.GeoDataFrame({"Sample": ["S1", "S2"]}, geometry=geopandas.points_from_xy(*PLACES[:2].T), crs=UTM)
    points = assays(NAMES_IN_THE_MIDDLE, None, sites=sites)
    assert (
        points.Type.tolist() == ["Soil", "Soil"] and "Analyte" not in points and list(sites) == ["Sample", "geometry"]
    )


NO_ASSAYS = """Cu Error1s, Cu +/-, Cu ±, Cu_2SD, Cu_unc, Cu_RSD, Cu_LLD, Au_Wt, Au_wt_g, Au_rank, Au_priority, Au_count,
Au_n, Cu_Q, Cu_QC, CD_AMOSTRA, Nb_ech, N_samples, CO_FIPS, S/N, Re_assay, As_Received, V_Datum, Y_UTM, Y_coord, Y_local,
LAT_N, W_Long, Tube_kV, Temp_C, Mag_Line, Mag_Azimuth, Mag_Decl, Gravity_Station, La_Parcela, Pb_depth, Ca_Region"""
ASSAYS = """TCu, ASCu, Cu_CN, CuT, TREE, LREE, 3E, NO3, NO3_N, Sulfate, Zn_ppm_Batch2, Au_ppb_DL1, Oro, Plomo, Or,
Estaño, Cuivre, Molybdène, Chumbo, Arsênio, Kulta, Nikkeli, Guld, Järn, Золото, Мышьяк,
SiO2_wt, Dy2O3, Zn_xyz"""


@pytest.mark.parametrize("name", re.split(r",\s", NO_ASSAYS))
def test_names_that_only_look_like_assays(name):
    assert not understood(name, GOLD).is_measured


@pytest.mark.parametrize("name", re.split(r",\s", ASSAYS))
def test_assays_under_less_usual_names(name):
    assert understood(name, GOLD).role == Role.CONCENTRATION


@pytest.mark.parametrize(
    "name", ["Th_K", "U_Th", "eTh_K", "Cu_Zn", "rad_th_k", "87Sr/86Sr", "Pb206_Pb204", "PHW", "pH_H2O", "Line_Mag"]
)
def test_ratios_and_ph_are_no_part_of_a_composition(name):
    assert role_by_name(name) == Role.MEASUREMENT


def test_values_tell_an_assay_from_what_is_said_of_it():
    noise = np.random.default_rng(1).lognormal(0, 0.1, 120)
    table = {
        "Cu": COPPER,
        "Cu_Fehler": 2 + COPPER * noise / 10,
        "Cu_Einwaage": 30 * noise,
        "Cu_zweitlabor": COPPER * noise,
        "Cu_ppm_Grenze": np.full(120, 0.5),
        "Ag_Klasse": np.tile([1, 2, 3], 40),
        "Sb_Rang": GOLD.argsort() + 1,
        "lk_as": GOLD,
        "lk_zn": COPPER,
    }
    columns = read_columns([Column(*own) for own in table.items()], Conventions())
    assert [own.name for own in columns if own.is_measured] == ["Cu", "Cu_zweitlabor", "lk_as", "lk_zn"]


def test_soluble_copper_does_not_stand_in_for_total_copper(assays):
    assert assays(located({"TCu_pct": [">1", "0.4", "0.2"], "ASCu_pct": [0.9, 0.1, 0.1]})).TCu_pct[0] == 1


@pytest.mark.parametrize(("algorithm", "reader"), [("importassays", read_assays), ("importlines", read_lines)])
def test_the_library_gives_what_the_task_writes(assays, tmp_path, algorithm, reader):
    points = assays(located({"Cu": ["<2", "-9999", "8"]}), reader=reader)
    gossan.run(algorithm, input=tmp_path / "table.csv", output=tmp_path / "o.gpkg", crs=UTM)
    pd.testing.assert_frame_equal(points, geopandas.read_file(tmp_path / "o.gpkg"), check_dtype=False)
    np.testing.assert_array_equal(points.Cu, [1, NAN, 8])
    assert [(own["field"], own["count"]) for own in points.attrs["changes"]] == [("Cu", 1), ("Cu", 1)]


def test_the_example_in_the_manual(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "tables.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    Path("soils.csv").write_text("Sample,Easting,Northing,Au_ppb\nS1,495000,6609000,<2\nS2,495100,6609000,7\n")
    Path("survey.xyz").write_text("/ X Y TMI\nLine 10\n495000 6609000 57000\n495000 6609010 57002\n")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], found := {})
    assert found["detected"].Au_ppb.tolist() == [7] and found["readings"].TMI.tolist() == [57000, 57002]
