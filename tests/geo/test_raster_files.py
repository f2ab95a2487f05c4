"""Rasters as people really save them: gaps, colours, codes and their names, and ZMAP's two extents."""

import html

import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio
import rasterio.shutil
from rasterio.enums import ColorInterp
from scipy import ndimage

from gossan import magnetics
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo.band import Band
from gossan.core_models.geo.rasters import Raster
from gossan.core_models.geo.tiling import Tile
from gossan.core_models.specs.layer import Layer
from tests.builders import cell_places, describe, read, run, write_raster, write_shapes

SHAPE = (80, 120)
FIELD = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=SHAPE), 4)
FIELD = (FIELD - FIELD.min()) / np.ptp(FIELD)
CORNER = np.add(*np.indices(SHAPE)) < 30
UNITS = {0: "Cover", 7: "Basalt, pillowed", 120: "Grès & <shale>", 81641: "Granite"}
GEOLOGY = np.array(list(UNITS))[np.indices(SHAPE)[1] // 30]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.tif"


def whole(source):
    raster = Raster(source)
    return raster.read(raster.grid.whole)


def write_zmap(path, shape, west, east, south, north):
    lines = ["@grid, GRID, 1", "15, 1.0E+30, , 4, 1", f"{shape[0]}, {shape[1]}, {west}, {east}, {south}, {north}"]
    values = [f"{value:15.4f}" for value in range(shape[0] * shape[1])]
    path.write_text("\n".join([*lines, "0.0, 0.0, 0.0", "@", *values, ""]))
    return path


@pytest.mark.parametrize("of_nodes", [True, False])
@pytest.mark.parametrize(
    ("shape", "steps"),
    [
        ((4, 5), (100, 100)),
        ((11, 11), (100, 100)),
        ((25, 25), (125, 125)),
        ((30, 41), (100, 50)),
        ((30, 41), (30.48, 30.48)),
        ((31, 31), (1 / 120, 1 / 120)),
    ],
)
def test_a_zmap_extent_is_of_nodes_or_of_cells(tmp_path, out, shape, steps, of_nodes):
    width, height = np.multiply(steps, np.subtract(shape[::-1], of_nodes))
    source = write_zmap(tmp_path / "a.zmap", shape, 1000, f"{1000 + width:.7f}", f"{5000 - height:.7f}", 5000)
    run("importgrid", source, out)
    transform = describe(out).transform
    assert (transform.a, -transform.e) == pytest.approx(steps, rel=1e-6)
    assert transform @ ((0.5, 0.5) if of_nodes else (0, 0)) == pytest.approx((1000, 5000), abs=1e-6)
    assert read(out)[0, 1, 2] == 2 * shape[0] + 1
    assert Raster(source).grid.transform == transform


def test_a_zmap_extent_that_could_be_either_is_asked_about(tmp_path, out):
    source = write_zmap(tmp_path / "a.zmap", (5, 5), 0, 100, 0, 100)
    with pytest.raises(InputError, match=r"25 x 25 .* 20 x 20 .*ZMAP_EXTENT"):
        run("stack", [source], out)
    for extent, cell in (("nodes", 25), ("cells", 20)):
        run("importgrid", source, out, zmap_extent=extent)
        assert describe(out).res == (cell, cell)


@pytest.mark.parametrize(
    ("dtype", "count", "nodata"), [("float32", 1, None), ("int16", 1, None), ("float32", 2, -1), ("uint8", 1, 255)]
)
def test_transparent_cells_are_nodata(tmp_path, out, dtype, count, nodata):
    values = np.round(FIELD * 200)
    bands = [*[values * ~CORNER] * count, 255 * ~CORNER]
    path = write_raster(tmp_path / "a.tif", bands, dtype=dtype, nodata=nodata)
    with rasterio.open(path, "r+") as file:
        file.colorinterp = [ColorInterp.gray, *[ColorInterp.undefined] * (count - 1), ColorInterp.alpha]
    run("stack", [path], out)
    np.testing.assert_array_equal(read(out), [np.where(CORNER, np.nan, values)] * count)


@pytest.mark.parametrize(
    ("fill", "dtype", "nodata", "lowest", "highest"),
    [
        (-32768, "int16", None, -400, 900),
        (-32767, "float32", None, -400, 900),
        (-999, "float32", None, -400, 3000),
        (-999, "int16", None, -1500, 3000),
        (-9999, "float32", None, -15_000, 40_000),
        (-99, "float64", None, 0, 5000),
        (-99, "float32", None, -500, 900),
        (-9999.99, "float32", None, -400, 900),
        (-99999, "float32", -9999, -400, 900),
        (99999, "int32", None, 54_000, 57_000),
        (65535, "uint16", None, 0, 2000),
        (-2147483648, "int32", None, -400, 900),
    ],
)
def test_undeclared_fills_are_nodata_and_counted(tmp_path, out, log, fill, dtype, nodata, lowest, highest):
    values = (lowest + FIELD * (highest - lowest)).astype(dtype)
    values[values == fill] += 1
    run("stack", [write_raster(tmp_path / "a.tif", np.where(CORNER, fill, values), dtype=dtype, nodata=nodata)], out)
    np.testing.assert_array_equal(read(out)[0], np.where(CORNER, np.nan, values).astype(np.float32))
    assert log.text.count(f"in {CORNER.sum()} cell(s)") == 1


@pytest.mark.parametrize(("lowest", "highest"), [(-99, 40), (-999, 300), (-1200, 100), (-11_000, 0), (0, 32767)])
def test_real_readings_that_equal_a_fill_stay(tmp_path, log, lowest, highest):
    values = np.round(lowest + FIELD * (highest - lowest))
    values[5, 5:8] = max(lowest, -999)
    np.testing.assert_array_equal(whole(write_raster(tmp_path / "a.tif", values, dtype="int16"))[0], values)
    assert "fill" not in log.text


def test_a_fill_is_judged_by_the_whole_grid_whichever_tile_is_read(tmp_path, log):
    values = np.random.default_rng(0).uniform(0, 10, (2, 1100, 1300)).astype(np.float32)
    values[:, -1, -2:], values[1, 200:205, 200:205] = -99, np.linspace(-120, -80, 5) + 0.5
    raster = Raster(write_raster(tmp_path / "a.tif", values)).classify()
    np.testing.assert_array_equal(raster.read(Tile(1099, 1298, 1, 2))[:, 0], [[np.nan] * 2, [-99] * 2])
    assert "-99 in 2 cell(s)" in log.text


def test_fills_are_found_before_a_scale_is_applied(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.where(CORNER, -32768, np.round(FIELD * 900)), dtype="int16")
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets = [0.1], [50_000]
    np.testing.assert_allclose(whole(path)[0], np.where(CORNER, np.nan, np.round(FIELD * 900) / 10 + 50_000))


def test_nodata_that_the_user_switched_off_stays_a_value(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.where(CORNER, -9999, FIELD), nodata=-9999)
    assert (whole(Layer(path, own_nodata=[False]))[0, CORNER] == -9999).all()


def test_a_round_cap_is_no_fill(tmp_path):
    assert not np.isnan(whole(write_raster(tmp_path / "a.tif", np.where(CORNER, 100_000, FIELD * 900)))).any()


def paletted(path, values):
    write_raster(path, values, dtype="uint8")
    with rasterio.open(path, "r+") as file:
        file.write_colormap(1, {level: (level, 255 - abs(2 * level - 255), 255 - level) for level in range(256)})
    return path


@pytest.mark.parametrize(("levels", "noise"), [(240, 0), (240, 10), (24, 0)])
def test_magnetics_with_a_colour_table_are_numbers(tmp_path, out, levels, noise):
    values = np.round(FIELD * levels + np.random.default_rng(1).uniform(0, noise, SHAPE))
    source = paletted(tmp_path / "mag.tif", values)
    run("stack", [source], out, cell_size=200)
    assert Raster(out).bands[0].kind == "number"
    np.testing.assert_allclose(read(out)[0], values.reshape(40, 2, 60, 2).mean(axis=(1, 3)))
    np.testing.assert_allclose(magnetics.upward_continuation(source, 1e-6), values, atol=0.01)


@pytest.mark.parametrize("count", [5, 20, 90])
def test_geology_with_a_colour_table_is_categories(tmp_path, out, count):
    source = paletted(
        tmp_path / "a.tif", np.kron(np.random.default_rng(0).integers(count, size=(16, 24)), np.ones((5, 5)))
    )
    run("importgrid", source, out)
    assert Raster(out).bands[0].is_category
    with pytest.raises(InputError, match="holds category codes"):
        run("magneticfilters", source, out)


@pytest.mark.parametrize("codes", [range(1, 9), range(8), range(10, 90, 10), range(101, 106), range(1, 21)])
@pytest.mark.parametrize("is_folded", [False, True])
def test_formations_numbered_in_order_are_categories(tmp_path, out, codes, is_folded):
    rows, columns = np.indices(SHAPE)
    height = ndimage.zoom(FIELD[:40, :60], 2) if is_folded else columns + 8 * np.sin(rows / 9)
    units = np.array(codes)[np.digitize(height, np.quantile(height, np.linspace(0, 1, len(codes) + 1)[1:-1]))]
    run("stack", [write_raster(tmp_path / "a.tif", units, dtype="int16")], out, cell_size=40)
    assert set(np.unique(read(out))) == set(codes)
    assert Raster(out).bands[0].is_category


@pytest.mark.parametrize("values", [FIELD**4 * 7, FIELD * 25 + 1, FIELD * 20 + 340, FIELD * 8 - 4])
def test_counts_and_coarsely_rounded_surfaces_are_numbers(tmp_path, values):
    assert Raster(write_raster(tmp_path / "a.tif", np.round(values))).classify().bands[0].kind == "number"


@pytest.mark.parametrize(("name", "count", "kind"), [("FaultDensity", 8, "number"), ("Stratigraphy", 40, "category")])
def test_the_name_tells_a_classed_surface_from_a_succession(tmp_path, name, count, kind):
    source = write_raster(tmp_path / f"{name}.tif", 1 + np.indices(SHAPE)[1] * count // SHAPE[1])
    assert Raster(source).classify().bands[0].kind == kind


@pytest.fixture(params=["rgb", "rgba", "png", "palette"])
def picture(request, tmp_path):
    if request.param == "palette":
        return paletted(tmp_path / "map.tif", np.random.default_rng(0).permutation(256)[(FIELD * 255).astype(int)])
    colours = 255 * np.array([FIELD, np.sin(np.pi * FIELD), 1 - FIELD, np.ones(SHAPE)])
    path = write_raster(tmp_path / "map.tif", colours[: 4 if request.param == "rgba" else 3], dtype="uint8")
    if request.param == "png":
        rasterio.shutil.copy(path, path := tmp_path / "map.png", driver="PNG")
    return path


def test_a_picture_of_a_map_is_refused_wherever_values_are_needed(tmp_path, picture, out):
    deposits = write_shapes(tmp_path / "d.gpkg", cell_places([(5, 5), (40, 70)]))
    for job in (
        lambda: run("magneticfilters", picture, out, inclination=60, declination=0),
        lambda: run("powerspectrum", picture, tmp_path / "a.csv"),
        lambda: run("importgrid", picture, out),
        lambda: run("stack", [picture], out, detect_categories=False),
        lambda: run("pca", picture, out),
        lambda: run("fuzzyoverlay", picture, out),
        lambda: run("trainprospectivity", picture, deposits, tmp_path / "m.safetensors"),
        lambda: run("validateprospectivity", picture, deposits, tmp_path / "r.html"),
        lambda: run("delineatetargets", picture, tmp_path / "t.gpkg"),
    ):
        with pytest.raises(InputError, match="'map' is a colour picture"):
            job()
    run("stack", [write_raster(tmp_path / "a.tif", FIELD)], out, template=picture)
    assert read(out).shape == (1, *SHAPE)


def test_bands_of_bytes_that_are_data_are_not_a_picture(tmp_path, out):
    values = np.round([FIELD * 250, 250 - FIELD * 250, FIELD * 90, FIELD * 50 * ~CORNER])
    run("stack", [write_raster(tmp_path / "a.tif", values, dtype="uint8", names=["K", "Th", "U", "dose"])], out)
    np.testing.assert_array_equal(read(out), values)
    masks = [FIELD > 0.3, FIELD > 0.6, CORNER]
    run("stack", [write_raster(tmp_path / "b.tif", masks, dtype="uint8")], out)
    np.testing.assert_array_equal(read(out), masks)


def add_aux_table(path, fields, rows):
    """`fields` are (name, type, usage), in GDAL's numbers."""
    heads = [
        f'<FieldDefn index="{index}"><Name>{name}</Name><Type>{kind}</Type><Usage>{usage}</Usage></FieldDefn>'
        for index, (name, kind, usage) in enumerate(fields)
    ]
    lines = [
        f'<Row index="{index}">{"".join(f"<F>{html.escape(str(cell))}</F>" for cell in row)}</Row>'
        for index, row in enumerate(rows)
    ]
    table = f"<GDALRasterAttributeTable>{''.join(heads + lines)}</GDALRasterAttributeTable>"
    with open(f"{path}.aux.xml", "w", encoding="utf-8") as file:
        file.write(f'<PAMDataset><PAMRasterBand band="1">{table}</PAMRasterBand></PAMDataset>')


def named_geology(path, storage="aux", values=GEOLOGY, units=UNITS):
    write_raster(path, values, dtype="int32")
    rows = [(code, 2400, "" if code else "Recent", name) for code, name in units.items()]
    if storage == "dbf":
        table = pd.DataFrame(rows, columns=["Value", "Count", "AGE", "UNIT_NAME"])
        pyogrio.write_dataframe(table, f"{path}.vat.dbf", driver="ESRI Shapefile")
    else:
        usages = (5, 1, 0, 2) if storage == "aux" else (0, 0, 0, 0)
        add_aux_table(path, zip(("Value", "Count", "Age", "Lithology"), (0, 0, 2, 2), usages, strict=True), rows)
    return path


@pytest.mark.parametrize("storage", ["aux", "aux without usages", "dbf"])
def test_names_from_an_attribute_table_reach_the_stack_and_its_rules(tmp_path, out, storage):
    run("stack", [named_geology(tmp_path / "rock.tif", storage)], evidence := tmp_path / "stack.tif")
    assert Raster(evidence).bands[0].legend == UNITS
    np.testing.assert_array_equal(read(evidence)[0], GEOLOGY)
    run("fuzzyoverlay", evidence, out, rules="rock: basalt, pillowed=0.9, Grès & <shale>=0.5, 81641=0.2")
    np.testing.assert_allclose(read(out)[0, 0, ::30], [0.01, 0.9, 0.5, 0.2], rtol=1e-6)


@pytest.mark.parametrize(
    ("fields", "rows"),
    [
        ([("Value", 0, 5), ("Count", 0, 1)], [(1, 20), (2, 30)]),
        ([("Min", 1, 3), ("Max", 1, 4), ("Class", 2, 2)], [(0, 400, "low"), (400, 900, "high")]),
    ],
)
def test_a_table_of_counts_or_ranges_leaves_measurements_as_numbers(tmp_path, fields, rows):
    add_aux_table(path := write_raster(tmp_path / "a.tif", FIELD * 900, dtype="int16"), fields, rows)
    assert Raster(path).classify().bands == [Band("a")]


def test_a_model_keeps_the_names_and_matches_other_codes_by_them(tmp_path, out):
    source, model = named_geology(tmp_path / "rock.tif"), tmp_path / "m.safetensors"
    deposits = write_shapes(tmp_path / "d.gpkg", cell_places([(row, 35 + row // 4) for row in range(5, 80, 8)]))
    run("trainprospectivity", source, deposits, model, validation="none", method="weights_of_evidence")
    run("predictprospectivity", source, model, out)
    expected = read(out)
    assert expected[0, 0, ::30].argmax() == 1
    (tmp_path / "other").mkdir()
    units = dict(zip((4, 0, 2, 7), UNITS.values(), strict=True))
    other = named_geology(tmp_path / "other" / "rock.tif", "dbf", np.array([*units])[np.indices(SHAPE)[1] // 30], units)
    run("predictprospectivity", other, model, out)
    np.testing.assert_array_equal(read(out), expected)
    run("pca", source, out, loadings=tmp_path / "l.csv")
    assert "rock=Granite" in pd.read_csv(tmp_path / "l.csv").columns
