"""Gridding and importing flight lines."""

import re

import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.kriging.line_blocks import line_blocks
from gossan.core_models.kriging.lines import LineKriging, LineLayout
from tests.analytic import NORTH, UTM, WEST, dipoles
from tests.builders import centres_of, describe, read, sample, write_shapes


def fly(spacing=400, azimuth=0):
    across, along = np.meshgrid(np.arange(-4000, 4001, spacing), np.arange(-4000, 4001, 10), indexing="ij")
    lines = across // spacing
    across = across + 8 * np.sin(along / 500 + across)
    sine, cosine = np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))
    east, north = WEST + 7000 + across * cosine + along * sine, NORTH - 6000 - across * sine + along * cosine
    return np.column_stack([east.ravel(), north.ravel()]), lines.ravel()


@pytest.mark.parametrize(("azimuth", "line_field"), [(0, "line"), (63, "")])
def test_dipoles_are_recovered_between_the_lines(tmp_path, azimuth, line_field):
    points, lines = fly(azimuth=azimuth)
    source = write_shapes(tmp_path / "l.gpkg", points, line=lines, nt=dipoles(*points.T, (60, 5), height=400))
    result = gossan.run("gridflightlines", input=source, field="nt", output=tmp_path / "g.tif", line_field=line_field)
    assert result["line_spacing"] == pytest.approx(400, rel=0.05)
    assert describe(tmp_path / "g.tif").res == (100, 100)
    east, north = centres_of(tmp_path / "g.tif")
    truth, inside = dipoles(east, north, (60, 5), height=400), np.hypot(east - WEST - 7000, north - NORTH + 6000) < 3800
    errors = (read(tmp_path / "g.tif")[0] - truth)[inside] / truth.max()
    assert np.abs(errors).max() < 0.05
    assert errors.std() < 0.005


def test_an_oblique_dyke_does_not_break_into_beads(tmp_path):
    points, lines = fly()
    normal, through = np.array([0.5, 0.75**0.5]), np.array([WEST + 7000, NORTH - 6000])
    source = write_shapes(
        tmp_path / "l.gpkg", points, line=lines, nt=100 / (1 + ((points - through) @ normal / 150) ** 2)
    )
    gossan.run("gridflightlines", input=source, field="nt", output=tmp_path / "g.tif", line_field="line", cell_size=25)
    crest = sample(tmp_path / "g.tif", through + np.linspace(-2500, 2500, 300)[:, None] * [normal[1], -normal[0]])
    assert crest.min() > 0.9 * crest.max()
    assert crest.mean() > 90


def test_line_numbers_and_distances_hide_the_same_readings_when_the_variogram_is_chosen():
    points, lines = fly()
    smooth, layout = dipoles(*points.T, height=400), LineLayout(points)
    noisy = smooth + np.random.default_rng(0).normal(0, 3 * smooth.std(), len(points))
    by_number, by_distance = (
        [LineKriging(layout, values, numbers).blocks[0].variogram for values in (smooth, noisy)]
        for numbers in (lines, None)
    )
    assert by_number == by_distance
    assert [variogram.structures[-1].model for variogram in by_number] == ["cauchy", "exponential"]


def test_readings_without_a_value_change_nothing(tmp_path):
    points, _ = fly()
    values = np.where(np.arange(len(points)) % 801 % 7 == 3, np.nan, dipoles(*points.T, height=400))
    for name, kept in (("all", slice(None)), ("known", np.isfinite(values))):
        source = write_shapes(tmp_path / f"{name}.gpkg", points[kept], nt=values[kept])
        gossan.run("gridflightlines", input=source, field="nt", output=tmp_path / f"{name}.tif")
    np.testing.assert_array_equal(read(tmp_path / "all.tif"), read(tmp_path / "known.tif"))


def block(west, east, spacing, south=-3000, north=3000):
    return np.stack(np.meshgrid(np.arange(west, east + 1, spacing), np.arange(south, north + 1, 10.0)), -1).reshape(
        -1, 2
    )


def broad_and_narrow(points):
    """A broad field everywhere, and anomalies 150 m across that only close lines can see."""
    east, north = points.T
    patch = np.exp(-(((east + 500) / 400) ** 8) - (north / 400) ** 8)
    return 100 * np.sin(east / 700 + 1) * np.cos(north / 900) + 30 * patch * np.sin(east / 48) * np.sin(north / 48)


LAYOUTS = {
    "mostly close": [block(-2000, -50, 50), block(0, 4000, 400)],
    "mostly wide": [block(-1000, -50, 50, -500, 500), block(-8000, 8000, 400)],
    "three spacings": [block(-1000, -50, 50), block(0, 1950, 150), block(2400, 8000, 700)],
}


@pytest.mark.parametrize(
    ("layout", "degrees"), [("mostly close", 0), ("mostly close", 40), ("mostly wide", 15), ("three spacings", 0)]
)
def test_each_block_is_gridded_at_its_own_spacing(layout, degrees):
    def turned(points):
        return (points @ (1, 1j) * np.exp(1j * np.radians(degrees)))[:, None].view(float)

    points, rng = np.vstack(LAYOUTS[layout]), np.random.default_rng(0)
    kriging = LineKriging(LineLayout(turned(points)), broad_and_narrow(points), points[:, 0])
    assert kriging.spacing == pytest.approx(50, rel=0.1)
    assert len(kriging.blocks) == len(LAYOUTS[layout])
    close, wide = rng.uniform((-900, -400), (-100, 400), (2000, 2)), rng.uniform((0, -2900), (4000, 2900), (2000, 2))
    for targets, error in ((close, 1), (wide, 4)):
        assert (kriging(turned(targets))[0, 0] - broad_and_narrow(targets)).std() < error
    seam = np.column_stack([np.arange(-300, 1000, 2.0), np.full(650, 1500)])
    assert np.abs(kriging(turned(seam))[0, 0] - broad_and_narrow(seam)).max() < 2
    assert np.isnan(kriging(turned(np.array([[3000.0, 6000]])))).all()


def test_both_blocks_are_named_and_the_cells_suit_the_closer(tmp_path, log):
    points = np.vstack([block(-1000, -50, 50, -1000, 1000), block(0, 2000, 400, -1000, 1000)])
    source = write_shapes(tmp_path / "l.gpkg", points + np.array([WEST, NORTH]), nt=broad_and_narrow(points))
    gossan.run("gridflightlines", input=source, field="nt", output=tmp_path / "g.tif")
    assert describe(tmp_path / "g.tif").res[0] < 16
    assert np.isfinite(read(tmp_path / "g.tif")).all()
    assert re.search(r"about 5\d m and 40\d m apart", log.text)


def test_loose_ends_of_tie_lines_and_a_transit_make_no_block():
    ties, transit = block(-3000, 3000, 1000, -3400, 3400)[:, ::-1], block(0, 0, 1, 3000, 9000)
    [only] = line_blocks(np.vstack([block(-3000, 3000, 100), ties, transit]))
    assert only.spacing == pytest.approx(100, rel=0.1)


def test_britain_has_one_closely_flown_block(data):
    table = pd.read_csv(data / "flight-lines" / "britain-magnetic.csv.xz", usecols=["longitude", "latitude"])
    points = np.column_stack(pyproj.Proj("EPSG:32630")(table.longitude, table.latitude))
    close, wide, *sparser = line_blocks(points)
    assert close.spacing < 600
    assert (table.latitude[close.members] < 51.3).mean() > 0.95
    assert wide.spacing == pytest.approx(2000, rel=0.05)
    assert sum(len(block.members) for block in sparser) < 0.01 * len(points)


def test_a_single_line_is_refused(tmp_path):
    points = fly()[0][:801]
    with pytest.raises(InputError, match="single line"):
        gossan.run(
            "gridflightlines",
            input=write_shapes(tmp_path / "l.gpkg", points, nt=points[:, 1]),
            field="nt",
            output=tmp_path / "g.tif",
        )


def test_wisconsin_from_its_csv(data, tmp_path, log):
    source = data / "flight-lines" / "WI_Magnetics.csv"
    gossan.run(
        "importlines", input=source, output=tmp_path / "l.gpkg", x_field="E_Nad83", y_field="N_Nad83", crs="EPSG:3071"
    )
    readings, table = geopandas.read_file(tmp_path / "l.gpkg"), pd.read_csv(source)
    assert readings.Base_Mag.isna().sum() == (table.Base_Mag == -9999.99).sum() > 0
    np.testing.assert_allclose(readings.RMF, table.RMF.where(table.RMF > -9999))
    gossan.run("gridflightlines", input=tmp_path / "l.gpkg", field="RMF", output=tmp_path / "g.tif", line_field="Line")
    errors = sample(tmp_path / "g.tif", table[["E_Nad83", "N_Nad83"]].to_numpy())[:, 0] - readings.RMF
    assert np.sqrt((errors**2).mean()) < 0.1 * readings.RMF.std()


def test_geosoft_xyz(tmp_path):
    (tmp_path / "survey.XYZ").write_text(
        "/ ------------------------\n/ XYZ EXPORT [01/02/2020]\n/ ------------------------\n/\n"
        "/        X         Y    MAG\n/========= ========= ======\n/\n//Flight 3\n//Date 2020/01/02\n"
        "Line  1010\n  495000.0 5010000.0 -12.5\n  495000.0 5010010.0      *\n         *         *   3.0\n"
        "Tie  90\n  495020.0 5010000.0   7.25\n"
    )
    gossan.run("importlines", input=tmp_path / "survey.XYZ", output=tmp_path / "l.gpkg", crs=UTM)
    readings = geopandas.read_file(tmp_path / "l.gpkg")
    np.testing.assert_array_equal(readings.MAG, [-12.5, np.nan, 7.25])
    assert readings.line.tolist() == ["1010", "1010", "Tie 90"]
    assert readings.geometry.x.tolist() == [495000, 495000, 495020]


def test_gdf2_with_touching_columns_arrays_and_nulls(tmp_path):
    (tmp_path / "s.dfn").write_text(
        "DEFN   ST=RECD,RT=COMM;RT:A4;COMMENTS:A76\nDEFN 1 ST=RECD,RT=;LINE:I4;EASTING:F8.1\n"
        "DEFN 2 ST=RECD,RT=;NORTHING:F9.1:UNIT=m\nDEFN 3 ST=RECD,RT=;EM:2F6.1:NULL=-88.0\nDEFN 4 ST=RECD,RT=;END DEFN\n"
    )
    (tmp_path / "s.dat").write_text(
        "COMM a note\n1010495000.05010000.0-123.4 -88.0\n1020495010.05010000.0   1.5   2.5\n"
    )
    gossan.run("importlines", input=tmp_path / "s.dfn", output=tmp_path / "l.gpkg", crs=UTM)
    readings = geopandas.read_file(tmp_path / "l.gpkg")
    np.testing.assert_array_equal(
        readings[["LINE", "EASTING", "EM_1", "EM_2"]], [[1010, 495000, -123.4, np.nan], [1020, 495010, 1.5, 2.5]]
    )


def test_the_aseg_sample(data, tmp_path, log):
    source = data / "flight-lines" / "Example_AeroMag_MuppetTown_2009.dat"
    gossan.run("importlines", input=source, output=tmp_path / "l.gpkg")
    readings = geopandas.read_file(tmp_path / "l.gpkg")
    assert (len(readings), readings.MAG_LEV[0], readings.BGS_JOB[0]) == (1050, 334.758, "0954")
    assert readings.to_crs(4283).geometry[0].coords[0] == pytest.approx((147.4351044, -34.3312950), abs=1e-5)
    assert "1 record(s)" in log.text
