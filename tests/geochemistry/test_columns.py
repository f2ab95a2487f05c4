"""Each column's role, and what its values mean."""

import geopandas
import numpy as np
import pandas as pd
import pytest

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geochemistry.analytes import ELEMENTS
from gossan.core_models.geochemistry.columns import Column, Conventions, Role, read_columns
from tests.analytic import UTM, scatter
from tests.builders import band_names, read, write_raster, write_shapes

PLACES = scatter(120).round(1)
RNG = np.random.default_rng(0)
GOLD = RNG.lognormal(0, 0.7, 120).round(2)

NAMES = {
    Role.CONCENTRATION: """Cu AS_ Au_ppb Fe2O3_% TFe2O3 Znppm CU_PCT Cu_Lab Sample_Au till_gc_au till_gc_as Au1_ppb
        FA_Au AuFA Au-AA23 CuICP Gold Total_N Y_ppm Hm_ppm LOI eTh_ppm Au_g/t S_mgkg 铜 金(ppb) 铜含量 In Sn Nb""",
    Role.MEASUREMENT: """pH PH_water Eh d13C d34S Cu_residual log_Cu Cu/Zn MagSus Conductivity_uS TMI_nT
        dist_to_Au K_cps""",
    Role.IDENTIFIER: "Sample SampleID Sample_No SAMPNUM MASTERID OBJECTID SR_NO SampleCode Hole 样品号",
    Role.BOOKKEEPING: """Elev_m RL_m Year_Collected DATE_SAMPLED UTMZONE Map_sheet_ Observatio Dip Depth_in Weight Wt_kg
        Batch Au_LOD Au_method Cu_ppm_Error Lab_Job Recovery_%""",
    Role.COORDINATE: "LONGDD Northing UTM_E",
}


def understood(name, cells, negatives="auto", **options):
    columns = [Column(name, np.array(cells)), Column("Mo_ppm", GOLD[: len(cells)])]
    return read_columns(columns, Conventions(negatives, **options), PLACES[: len(cells)])[0]


def imported(folder, columns, **options):
    pd.DataFrame({"X": PLACES[:, 0], "Y": PLACES[:, 1], **columns}).to_csv(folder / "t.csv", index=False)
    gossan.run("importassays", input=folder / "t.csv", output=folder / "s.gpkg", crs=UTM, **options)
    return geopandas.read_file(folder / "s.gpkg")


def kriged(folder, **options):
    gossan.run("krige", input=folder / "s.gpkg", output=folder / "k.tif", cell_size=200, **options)
    return dict(zip(band_names(folder / "k.tif"), read(folder / "k.tif"), strict=True))


@pytest.mark.parametrize("role", NAMES)
def test_roles_by_name(role):
    found = {name: understood(name, GOLD).role for name in NAMES[role].split()}
    assert {name: own for name, own in found.items() if own != role} == {}


def test_values_decide_where_the_name_does_not():
    assert understood("Xq", ["<2", "3", "8", "4"]).role == Role.CONCENTRATION
    assert understood("Cu", RNG.normal(size=120)).role == Role.MEASUREMENT
    assert understood("Rock", ["shale", "tuff"] * 60).role == Role.CATEGORY
    assert understood("Y", GOLD).role == Role.CONCENTRATION
    assert understood("Y", 0.8 * (PLACES[:, 1] - 5e6) + 0.6 * (PLACES[:, 0] - 4.9e5)).role == Role.COORDINATE


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Cu_ppm", ["1.2%", "35", ">1 %", "800 ppb"], [12_000, 35, 10_000, 0.8]),
        ("Au_ppb", ["3.1 g/t", "<0.01 ppm", "4", "0.1 oz/t"], [3100, 5, 4, 3428.57]),
        ("Fe", ["2.5%", "3 wt%", "900 ppm", "<0.01"], [2.5, 3, 0.09, 0.005]),
    ],
)
def test_a_cell_in_another_unit_is_converted(name, cells, expected):
    np.testing.assert_array_equal(understood(name, cells).cells, expected)


def test_a_unit_beside_numbers_that_have_none_is_not_guessed():
    with pytest.raises(InputError, match="with UNIT set"):
        understood("Cu", ["1.2%", "35", "80"])
    assert understood("Cu", ["1.2%", "35", "80"], unit="ppm").cells.tolist() == [12_000, 35, 80]


@pytest.mark.parametrize("negatives", ["auto", "detection_limit"])
@pytest.mark.parametrize("code", [-99, -5555, -7777, -100, -9999.9])
def test_a_limit_far_above_the_readings_is_a_missing_code(negatives, code):
    cells = np.r_[code, code, -0.1, GOLD[3:]]
    np.testing.assert_array_equal(understood("Au_ppm", cells, negatives).cells, np.r_[np.nan, np.nan, 0.05, GOLD[3:]])


def test_only_concentrations_have_limits(tmp_path):
    signed = {"Dip": np.full(120, -60), "d13C": -20 - GOLD, "Eh": np.tile([-5, -10, 200], 40), "Other": 1 - GOLD}
    points = imported(tmp_path, {"Au": np.r_[-2, GOLD[1:]], **signed})
    np.testing.assert_allclose(points[list(signed)].T, list(signed.values()))
    assert points.Au[0] == 1 and points.censored.dropna().to_dict() == {0: "<Au"}


@pytest.mark.parametrize("name", ["Au", "Au1_ppb", "FA_Au", "AuFA"])
def test_many_negative_limits_are_limits(tmp_path, name):
    gold = np.r_[np.tile([-0.5, -1, -2, -3, -4, -5, -10], 6), 8 * GOLD[42:]]
    write_shapes(tmp_path / "s.gpkg", PLACES, **{name: gold})
    assert np.nanmin(kriged(tmp_path)[name]) > 0.2


def test_rounded_scores_are_not_limits():
    scores = np.random.default_rng(1).normal(size=120).round(1)
    np.testing.assert_array_equal(understood("Cu", scores, "detection_limit").cells, scores)


def test_zeros_are_counted_and_get_no_floor(tmp_path, log):
    gold = np.where(np.arange(120) < 7, 4 + GOLD, 0)
    imported(tmp_path, {"Au": gold})
    grid = kriged(tmp_path)["Au"]
    assert np.nanmedian(grid) < gold.mean() and "113 of Au (0)" in log.text


def test_fillers_are_named_and_rounding_is_not(tmp_path, log):
    columns = {
        "pH": np.r_[[0.1] * 9, 6 + GOLD[9:] / 4],
        "Ag": np.r_[[0.1] * 50, GOLD[50:]],
        "Be": RNG.poisson(2.5, 120),
    }
    assert imported(tmp_path, columns).pH.isna().sum() == 9
    assert "left empty: 9 of pH" in log.text and "filler: 50 of Ag (0.1)." in log.text


def test_what_importing_understood_is_what_is_kriged(tmp_path, log):
    left_out = ["Elev_m", "RL_m", "Year_Collected", "DATE_SAMPLED", "SAMPNUM", "MASTERID", "UTMZONE", "Map_sheet_"]
    columns = {name: RNG.integers(100, 3000, 120) for name in left_out}
    columns |= {"Cu_Lab": GOLD, "Sample_Au": GOLD, "Xq": ["<1", *GOLD[1:]], "pH": 5 + GOLD}
    imported(tmp_path, columns)
    assert list(kriged(tmp_path)) == ["Cu_Lab", "Sample_Au", "Xq", "pH"]
    assert all(name in log.text.partition("unless FIELDS names them")[2] for name in left_out)
    assert list(kriged(tmp_path, fields=["Elev_m"])) == ["Elev_m"]


def test_warnings_are_grouped_by_kind(tmp_path, log):
    elements = "Cu Pb Zn Ni Co As Sb Bi Mo W Sn Ag Au Te Se Tl Cd Hg Ba Cr".split()  # noqa: SIM905
    imported(tmp_path, dict.fromkeys(elements, ("<0.1", ">50", "-9999", "lost", *GOLD[4:])))
    assert len([record for record in log.records if record.levelname == "WARNING"]) == 4


def test_log_ratios_are_of_concentrations_only(tmp_path, log):
    names = ["till_gc_au", "till_gc_as", "till_gc_cu", "fault_distance", "pH", "dem"]
    stack = write_raster(tmp_path / "s.tif", RNG.lognormal(1, 0.5, (6, 20, 30)), names=names)
    gossan.run("pca", input=stack, output=tmp_path / "p.tif", scaling="clr")
    assert "log-ratios of: till_gc_au, till_gc_as, till_gc_cu." in log.text
    with pytest.raises(InputError, match="two bands of concentrations"):
        gossan.run(
            "pca",
            input=write_raster(tmp_path / "d.tif", read(stack)[3:], names=names[3:]),
            output=tmp_path / "p.tif",
            scaling="clr",
        )


PAIRS = [("X", "Y"), ("Easting", "Northing"), ("E", "N"), ("POINT_X", "POINT_Y"), ("EAST (m)", "NORTH (m)")]
COPPER_NAMES = ["Cu", "CU_PPM", "Cu (ppm)", "Copper", "soil_cu", "Cu_ICP", "铜"]
DECOYS = {
    "Y": GOLD * 20,
    "N": GOLD / 5,
    "Total_N": GOLD,
    "Vel_North": GOLD + 55,
    "Vel_East": GOLD + 5,
    "TMI_nT": 52_000 + GOLD,
    "OBJECTID_x": np.arange(120),
    "Zone": np.tile([1, 2, 3], 40),
    "Year": np.tile([1998, 2004], 60),
    "Dip": -GOLD * 10,
    "Cu_LOD": np.full(120, 0.5),
    "Commodity": ["Au", "Cu"] * 60,
    "Elev_m": 300 + GOLD,
    "Longitude": np.full(120, np.nan),
    "Latitude": np.full(120, np.nan),
    "East": PLACES[:, 0] + 900,
    "North": PLACES[:, 1],
}


@pytest.mark.parametrize("seed", range(60))
def test_shuffling_renaming_and_adding_columns_never_changes_the_answer_silently(tmp_path, seed):
    rng = np.random.default_rng(seed)
    name, copper = rng.choice(COPPER_NAMES), np.r_[-2, -9999, 30 * GOLD[2:]]
    columns = [*zip(PAIRS[rng.integers(len(PAIRS))], PLACES.T, strict=True), (name, copper)]
    added = rng.choice(list(DECOYS), rng.integers(9), replace=False)
    columns += [(decoy, DECOYS[decoy]) for decoy in added]
    table = pd.concat([pd.Series(columns[at][1], name=columns[at][0]) for at in rng.permutation(len(columns))], axis=1)
    table.to_csv(tmp_path / "t.csv", index=False)
    try:
        gossan.run("importassays", input=tmp_path / "t.csv", output=tmp_path / "s.gpkg", crs=UTM)
    except InputError as error:
        assert "East" in added and "Set X_FIELD and Y_FIELD" in str(error)
        return
    points = geopandas.read_file(tmp_path / "s.gpkg")
    np.testing.assert_array_equal(points.get_coordinates(), PLACES)
    np.testing.assert_allclose(points[name], np.r_[1, np.nan, copper[2:]])
    fields = [Column(own, points[own].to_numpy()) for own in points.columns.drop("geometry")]
    measured = {own.name.removesuffix("_2") for own in read_columns(fields, Conventions(), PLACES) if own.is_measured}
    assert measured == {name} | {"Y", "N", "Total_N", "TMI_nT"} & set(added)


def with_trend(noise):
    """Rises from 20 to 120 northwards."""
    north = PLACES[:, 1] - PLACES[:, 1].min()
    return (20 + 100 * north / north.max() + np.random.default_rng(1).normal(0, noise, len(north))).round(2)


@pytest.mark.parametrize("name", [*ELEMENTS.split(), "ZN", "zn", "Zn66", "Zn_ICP", "Zn1", "4E", "N_total", "Y_ICP"])
def test_an_element_with_a_regional_trend_is_no_coordinate(name):
    noise = 3 if name[0] in "NY" and not name[1:2].islower() else 0
    assert understood(name, with_trend(noise)).role == Role.CONCENTRATION


def test_the_suffixes_of_a_join_are_no_axes():
    columns = [Column(name, with_trend(3)) for name in ("Cu_x", "Cu_y")]
    assert Role.COORDINATE not in [column.role for column in read_columns(columns, Conventions(), PLACES)]


@pytest.mark.parametrize("names", ["E N", "X Y", "Y", "N", "X1 Y1", "Pt_X Pt_Y", "OS_E OS_N", "Z50E Z50N"])
@pytest.mark.parametrize("origin", [0, PLACES.min(axis=0)], ids=["map grid", "local grid"])
def test_axes_that_are_spelt_like_elements_are_coordinates_by_their_values(names, origin):
    axes = [Column(*axis) for axis in zip(names.split()[::-1], (PLACES - origin).T[::-1], strict=False)]
    *roles, zinc = (own.role for own in read_columns([*axes, Column("Zn", with_trend(0))], Conventions(), PLACES))
    assert (set(roles), zinc) == ({Role.COORDINATE}, Role.CONCENTRATION)


def test_zinc_with_a_trend_is_gridded(tmp_path):
    samples = write_shapes(tmp_path / "s.gpkg", PLACES, Zn=with_trend(1), Cu=GOLD)
    assert band_names(gossan.run("krige", input=samples, output=tmp_path / "k.tif")["output"]) == ["Zn", "Cu"]
