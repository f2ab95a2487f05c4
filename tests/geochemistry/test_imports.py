"""Assay tables and vendor grids."""

import csv
import gzip

import geopandas
import numpy as np
import openpyxl
import pytest
import rasterio
from scipy.io import netcdf_file

import gossan
from gossan.core_models.engine.errors import InputError
from tests.analytic import UTM
from tests.builders import centres_of, describe, read

CLEAN = """Sample,Easting,Northing,Cu_ppm,Au_ppb,Rock
007,495100.5,5009100,12.5,<0.5,basalt
008,495200,5009300,n.a.,3,shale
009,495400,5009200,>10000,-0.5,"tuff, red"
010,495300,5009500,1234.5,-9999,=1+1
"""
ROWS = list(csv.reader(CLEAN.splitlines()))


def joined(rows, delimiter=","):
    return "".join(delimiter.join(f'"{cell}"' if delimiter in cell else cell for cell in row) + "\n" for row in rows)


def commas(row):
    return [cell if cell == "n.a." else cell.replace(".", ",") for cell in row]


LAYOUTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": joined(map(commas, ROWS), ";"),
    "quoted decimal commas": joined(map(commas, ROWS)),
    "tabs, BOM and CRLF": "\ufeff" + joined(ROWS, "\t").replace("\n", "\r\n"),
    "spaces": joined(ROWS, " "),
    "title, units and footer": "Job 42, final; certified\n\n"
    + joined([ROWS[0], ["", "m", "m", "ppm", "ppb", ""], *ROWS[1:], [], ["Mean", "", "", "9"]]),
    "header repeated": joined([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"').replace("5009100", '"5,009,100"'),
    "padding and empty columns": joined(
        [f" {cell} " if "," not in cell else cell for cell in row] + ["", ""] for row in ROWS
    ),
}


def load(path, **options):
    gossan.run("importassays", input=path, output=path.with_name("out.gpkg"), crs=UTM, **options)
    return geopandas.read_file(path.with_name("out.gpkg"))


def assert_clean(points):
    assert points.iloc[:, 0].tolist() == ["007", "008", "009", "010"]
    np.testing.assert_array_equal(
        points.get_coordinates(), [[495100.5, 5009100], [495200, 5009300], [495400, 5009200], [495300, 5009500]]
    )
    np.testing.assert_array_equal(points.iloc[:, 3:5].T, [[12.5, np.nan, 10000, 1234.5], [0.25, 3, 0.25, np.nan]])
    assert points.iloc[:, 5].tolist() == ["basalt", "shale", "tuff, red", "=1+1"]
    assert points.censored.fillna("").str[:1].tolist() == ["<", "", ">", ""]
    assert (points.crs, points.shape) == (UTM, (4, 8))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_clean_result(tmp_path, layout):
    (tmp_path / "a.csv").write_bytes(LAYOUTS[layout].encode())
    assert_clean(load(tmp_path / "a.csv"))


def test_chinese_headers(tmp_path):
    text = joined([["样品号", "横坐标", "纵坐标", "铜", "金(ppb)", "岩性"], *ROWS[1:]])
    (tmp_path / "a.csv").write_bytes(text.encode("gb18030"))
    with pytest.raises(InputError, match="set ENCODING"):
        load(tmp_path / "a.csv")
    points = load(tmp_path / "a.csv", encoding="gb18030")
    assert_clean(points)
    assert list(points.columns[3:5]) == ["铜", "金(ppb)"]


def test_workbook_with_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Certificate of analysis"])
    sheet = book.create_sheet("Results")
    for row in [["Job 42"], [], *ROWS]:
        sheet.append([float(cell) if cell[-1:].isdigit() and cell[0] in "-12345" else cell for cell in row])
    sheet["F7"].data_type = "s"
    book.save(tmp_path / "a.xlsx")
    assert_clean(load(tmp_path / "a.xlsx"))


def test_every_change_is_in_the_table(tmp_path):
    extra = "011,495100.5,5009100,17.5,0.75,basalt\n012,0,0,1,1,shale\nSTD-1,,,50,50,\n"
    (tmp_path / "a.csv").write_text(CLEAN.replace("Au_ppb", "=Au") + extra)
    points = load(tmp_path / "a.csv", table=tmp_path / "t.csv")
    assert (len(points), points.Cu_ppm[0], points["=Au"][0]) == (4, 15, 0.5)
    with open(tmp_path / "t.csv", encoding="utf-8-sig") as file:
        changes = {(field, change): (int(count), detail) for field, change, count, detail in list(csv.reader(file))[1:]}
    assert changes == {
        ("", "row(s) without coordinates, left out"): (1, "line 8 (STD-1)"),
        ("", "row(s) out of place, left out"): (1, "line 7 (012)"),
        ("", "sample(s) averaged with an earlier one at the same place"): (1, "line 6 (011)"),
        ("Cu_ppm", "above the upper limit, set to it"): (1, "10000"),
        ("'=Au", "below detection, set to half the limit"): (2, "0.5"),
        ("'=Au", "codes for a missing value, left empty"): (1, ""),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("12.5", "12,5"), "Line 2 .* 7 values under 6"),
        (CLEAN.replace("Easting", "Across").replace(",495", ",9495"), "Set X_FIELD and Y_FIELD"),
        (CLEAN.replace("basalt", '"basalt'), "quotation mark"),
        (CLEAN.splitlines()[0], "No row has numbers"),
        ("", "is empty"),
    ],
)
def test_broken_tables_name_the_cause(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "a.csv")


def test_tellus_as_it_is(data, tmp_path):
    gossan.run(
        "importassays",
        input=data / "tellus" / "stream_sediments_2016.csv",
        output=tmp_path / "t.gpkg",
        crs="EPSG:29901",
        merge_repeats=False,
    )
    points = geopandas.read_file(tmp_path / "t.gpkg")
    assert points.shape == (1882, 59)
    assert (points.Sample_ID[0], points["Na2O_%"][0], points.Y_mgkg[0]) == ("595001C", 1.3, 37.4)


@pytest.mark.parametrize(
    ("layout", "tolerance"),
    [
        ("byte", 0.11),
        ("short", 5e-4),
        *((name, 1e-5) for name in ("long", "float", "double", "compress", "order", "rotate")),
    ],
)
def test_geosoft_layouts(data, tmp_path, layout, tolerance):
    folder = data / "reference" / "oasis"
    gossan.run("importgrid", input=folder / f"om_{layout}.grd", output=tmp_path / "g.tif")
    with netcdf_file(folder / "om_expected.nc", mmap=False) as file:
        expected = {name: np.array(variable[:]) for name, variable in file.variables.items()}
    np.testing.assert_allclose(
        read(tmp_path / "g.tif")[0, ::-1], expected["__xarray_dataarray_variable__"], atol=tolerance
    )
    east, north = (axis[::-1] for axis in centres_of(tmp_path / "g.tif"))
    if layout == "rotate":
        # The sidecar places the point 500 units along the first row at (434.0127, -274).
        assert (east[0, 0], north[0, 0], east[0, 5], north[0, 5]) == pytest.approx((1, -24, 5.330127, -26.5))
    else:
        np.testing.assert_allclose(np.r_[east[0], north[:, 0]], np.r_[expected["easting"], expected["northing"]])


@pytest.mark.parametrize(
    ("name", "code", "corners"),
    [
        ("Mount Milligan_MTF.GRD", 26710, (375131, 6092540, 456631, 6126140)),
        ("TMI.GRD", 20253, (860310.718, 6167984.23, 883610.718, 6187284.23)),
    ],
)
def test_real_geosoft_grids_keep_their_crs(data, tmp_path, name, code, corners):
    gossan.run("importgrid", input=data / "grid-formats" / name, output=tmp_path / "g.tif")
    (east, north), values = centres_of(tmp_path / "g.tif"), read(tmp_path / "g.tif")[0]
    assert describe(tmp_path / "g.tif").crs.to_epsg() == code
    assert (east.min(), north.min(), east.max(), north.max()) == pytest.approx(corners, abs=0.01)
    # A magnetic field is smooth, and blocks joined wrongly would not be.
    assert np.nanmean(np.abs(np.diff(values, axis=0))) < 0.2 * np.nanstd(values)


def test_surfer_ermapper_and_gxf(data, tmp_path):
    folder = data / "grid-formats"
    for name in ("elevation_surfer.GRD", "elevation.ers"):
        gossan.run("importgrid", input=folder / name, output=tmp_path / f"{name}.tif")
    np.testing.assert_allclose(
        read(tmp_path / "elevation_surfer.GRD.tif"), read(tmp_path / "elevation.ers.tif"), atol=1e-3
    )
    gossan.run("importgrid", input=folder / "brtpgrd.gxf.gz", output=tmp_path / "x.tif")
    assert b"301.3097534" in gzip.decompress((folder / "brtpgrd.gxf.gz").read_bytes())
    assert (np.nanmin(read(tmp_path / "x.tif")), np.nanmax(read(tmp_path / "x.tif"))) == pytest.approx(
        (-758.81, 301.31), abs=0.01
    )
    assert describe(tmp_path / "x.tif").crs == rasterio.CRS.from_epsg(26713)


def test_a_truncated_grid_is_refused(data, tmp_path):
    (tmp_path / "cut.grd").write_bytes((data / "grid-formats" / "TMI.GRD").read_bytes()[:90_000])
    with pytest.raises(InputError, match="truncated or damaged"):
        gossan.run("importgrid", input=tmp_path / "cut.grd", output=tmp_path / "g.tif")
