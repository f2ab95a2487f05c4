"""Long tables, laboratory certificates and repeats."""

import csv

import geopandas
import numpy as np
import openpyxl
import pandas as pd
import pytest

import gossan
from gossan.core_models.engine.errors import InputError
from tests.analytic import UTM, scatter
from tests.builders import band_names, write_shapes

PLACES = scatter(6).round()
NAN = np.nan

METHODS_ABOVE = """JOB1 - Finalized
CLIENT : "Made Up, Pty"
,WEI-21,Au-AA23,Au-GRA21,ME-ICP61,Cu-OG62
SAMPLE,Recvd Wt.,Au,Au,Cu,Cu
DESCRIPTION,kg,ppm,ppm,ppm,%
S1,2.1,<0.005,,15,
S2,2.0,>10.0,48.7,>10000,1.85
S3,1.9,0.2,,40,
OREAS 45,0.1,0.5,,740,
"""
LABELLED_ROWS = """Report Number: JOB1,,,,
Analyte Symbol,Au,Cu,Au,Cu
Unit Symbol,ppm,ppm,g/tonne,%
Detection Limit,0.005,1,0.03,0.001
Analysis Method,FA-AA,AR-ICP,FA-GRA,ICP-OES
S1,BDL,15,,
S2,> 10,> 10000,48.7,1.85
S3,0.2,40,,
OREAS 45,0.5,740,,
"""
NAMES_IN_THE_MIDDLE = """,Method,FA430,AQ201,FA530,AQ374
,Analyte,Au,Cu,Au,Cu
,Unit,PPM,PPM,PPM,%
,MDL,0.005,0.1,0.9,0.001
Sample,Type,,,,
s-001,Soil,<0.005,15,,
s-002,Soil,>10,>10000.0,48.7,1.85
s-003,Soil,0.2,40,,
OREAS 45,STD,0.5,740,,
"""
LONG = """Sample,Method,Element,Result,Units
S1,FA,Au,<0.005,ppm
S1,ICP,Cu,15,ppm
S2,FA,Au,>10,ppm
S2,GRAV,Au,48.7,g/t
S2,ICP,Cu,>10000,ppm
S2,OG,Cu,1.85,%
S3,FA,Au,0.2,ppm
S3,ICP,Cu,40,ppm
OREAS 45,FA,Au,0.5,ppm
"""


@pytest.fixture
def sites(tmp_path):
    return write_shapes(tmp_path / "sites.gpkg", PLACES, Field_No=[f"S{n}" for n in range(1, 7)], Elev=np.arange(6))


@pytest.fixture
def load(tmp_path):
    def run(*texts, **options):
        paths = [tmp_path / f"JOB{number}.csv" for number in range(1, len(texts) + 1)]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        gossan.run(
            "importassays",
            input=paths,
            output=tmp_path / "out.gpkg",
            crs=UTM,
            table=tmp_path / "changes.csv",
            **options,
        )
        return geopandas.read_file(tmp_path / "out.gpkg")

    return run


def changes(folder):
    with open(folder / "changes.csv", encoding="utf-8-sig") as file:
        return {change.partition(",")[0]: detail for field, change, _, detail in csv.reader(file) if not field}


@pytest.mark.parametrize("id_field", ["", "field_no"])
@pytest.mark.parametrize("certificate", [METHODS_ABOVE, LABELLED_ROWS, NAMES_IN_THE_MIDDLE, LONG], ids=range(4))
def test_a_certificate_is_joined_to_its_sites(load, sites, tmp_path, certificate, id_field):
    points = load(certificate, sites=sites, id_field=id_field)
    np.testing.assert_array_equal(points.get_coordinates(), PLACES[:3])
    assert points.filter(regex="^(Au|Cu)").to_dict("list") == {"Au_ppm": [0.0025, 48.7, 0.2], "Cu_ppm": [15, 18500, 40]}
    assert points.censored.dropna().to_dict() == {0: "<Au_ppm"} and set(points.batch) == {"JOB1"}
    assert changes(tmp_path) == {
        "result(s) with no site": "OREAS 45 (JOB1.csv)",
        "site(s) with no results": "S4; S5; S6",
    }


def test_several_certificates_in_other_units_and_with_later_results(load, sites):
    points = load(
        "Sample,Au_ppb,Cu_ppm\nS1,5,10\nS2,>10000,20\nS3,0.49,30\n",
        "Sample,Au (g/t),Zn_ppm\nS4,0.031,44\nS3,0.24,\n",
        "Sample,Au_ppm,Zn_ppm\nS2,48.7,\nS1,,11\n",
        sites=sites,
    )
    assert points.Field_No.tolist() == ["S1", "S2", "S3", "S4", "S3"]
    assert points.batch.tolist() == ["JOB1 + JOB3", "JOB1 + JOB3", "JOB1", "JOB2", "JOB2"]
    np.testing.assert_array_equal(points[["Au_ppb", "Zn_ppm"]].T, [[5, 48700, 0.49, 31, 240], [11, NAN, NAN, 44, NAN]])


def test_sites_in_a_table_and_a_certificate_in_a_workbook(tmp_path):
    pd.DataFrame({"No": ["007", "008"], "X": PLACES[:2, 0], "Y": PLACES[:2, 1]}).to_csv(tmp_path / "s.csv", index=False)
    book = openpyxl.Workbook()
    for row in (["Sample", "Cu"], [None, "ppm"], [8, 7], [7.0, 8]):
        book.active.append(row)
    book.save(tmp_path / "c.xlsx")
    gossan.run("importassays", input=tmp_path / "c.xlsx", output=tmp_path / "o.gpkg", sites=tmp_path / "s.csv", crs=UTM)
    assert geopandas.read_file(tmp_path / "o.gpkg").set_index("No").Cu_ppm.to_dict() == {"007": 8, "008": 7}


def test_joins_that_cannot_be_right_are_refused(load, sites, tmp_path):
    for texts, options, message in (
        ([LONG], {}, "give SITES"),
        ([LONG, LONG], {}, "give the SITES"),
        ([LONG], {"sites": sites, "id_field": "Number"}, "no field 'Number'"),
        (["Sample,Au\nK1,2\n"], {"sites": sites, "id_field": "Field_No"}, "No sample number in 'JOB1.csv'"),
        (["Sample,Au\nS1,2\n", "Sample,Au_ppb\nS2,2\n"], {"sites": sites}, "Set UNIT"),
        ([LONG], {"sites": write_shapes(tmp_path / "twice.gpkg", PLACES[:2], Sample=["S1"] * 2)}, "different places"),
    ):
        with pytest.raises(InputError, match=message):
            load(*texts, **options)


def long_table(header, *rows):
    lines = [f"S{at},{PLACES[at, 0]},{PLACES[at, 1]},{rest}" for at, rest in rows]
    return "\n".join([f"Sample,Easting,Northing,{header}", *lines])


@pytest.mark.parametrize(
    "text",
    [
        long_table(
            "Element,Value,Unit",
            *[(0, "Au,<2,ppb"), (0, "Fe,4.4,%"), (1, "Fe,31000,ppm"), (1, "Au,3.1,g/t")],
            *[(2, "Fe,2,%"), (2, "Au,7,ppb")],
        ),
        long_table(
            "RowID,What,Sign,Amount,DL,Unit",
            *[(0, "1,Au,<,,2,ppb"), (0, "2,Fe,,4.4,0.01,pct"), (1, "3,Fe,,3.1,0.01,pct"), (1, "4,Au,,3100,2,ppb")],
            *[(2, "5,Fe,=,2,0.01,pct"), (2, "6,Au,,7,2,ppb")],
        ),
        long_table(
            "Depth,Analyte,Reading",
            *[(0, "1,Au_ppb,-2"), (0, "1,Fe_pct,4.4"), (1, "2,Fe_pct,3.1"), (1, "2,Au_ppb,3100")],
            *[(2, "1,Fe_pct,2"), (2, "1,Au_ppb,7")],
        ),
    ],
    ids=range(3),
)  # fmt: skip
def test_a_long_table_gives_a_field_for_each_element_in_one_unit(load, text):
    points = load(text)
    np.testing.assert_array_equal(points.get_coordinates(), PLACES[:3])
    assert points[["Au_ppb", "Fe_pct"]].to_dict("list") == {"Au_ppb": [1, 3100, 7], "Fe_pct": [4.4, 3.1, 2]}


def test_two_columns_of_results_need_a_choice(load):
    text = long_table("Element,First,Second", (0, "Au,1,2"), (0, "Cu,3,4"), (1, "Au,5,6"), (1, "Cu,7,8"))
    with pytest.raises(InputError, match=r"Set VALUE_FIELD .* First, Second"):
        load(text)
    assert load(text, value_field="Second").Cu.tolist() == [4, 8]


def test_a_list_of_deposits_is_not_a_long_table(load):
    points = load(long_table("Commodity,Grade", (0, "Au,1.5"), (1, "Cu,0.4"), (2, "Au,3"), (3, "Zn,6")))
    assert points.Grade.tolist() == [1.5, 0.4, 3, 6]


def test_repeats_are_averaged_only_within_a_batch_and_when_they_agree(load, tmp_path):
    rows = [
        (0, "R1,0.49"),
        (0, "R2,240"),
        (1, "R1,10"),
        (1, "R2,12"),
        (2, "R1,4"),
        (2, "R1,6"),
        (3, "R1,1"),
        (3, "R1,90"),
    ]
    points = load(long_table("Report,Au_ppb", *rows))
    assert points.Au_ppb.tolist() == [0.49, 240, 10, 12, 5, 1, 90] and points.Report[1] == "R2"
    assert (
        "line 2 (S0) and line 3 (S0) have Au_ppb 0.49 and 240" in changes(tmp_path)["place(s) whose repeats disagree"]
    )


@pytest.mark.parametrize("capped", [">10000", "10000"])
def test_an_ore_grade_column_settles_its_routine_one_and_is_not_kriged(load, tmp_path, capped):
    places, copper = scatter(60), [f"{20 + row}," for row in range(48)] + [f"{capped},{1.5 + row}" for row in range(12)]
    points = load(
        "X,Y,Cu_ppm,Cu_pct\n" + "".join(f"{x},{y},{own}\n" for (x, y), own in zip(places, copper, strict=True))
    )
    assert points.Cu_ppm[47:50].tolist() == [67, 15_000, 25_000]
    gossan.run("krige", input=tmp_path / "out.gpkg", output=tmp_path / "k.tif")
    assert band_names(tmp_path / "k.tif") == ["Cu_ppm"]
