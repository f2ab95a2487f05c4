"""No output, nor any of its sidecars, replaces a file that an input reads."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil

from gossan.core_models.engine import api
from gossan.core_models.engine.errors import InputError
from gossan.core_models.engine.staging import staged
from gossan.core_models.learning.model_file import write_model
from tests.analytic import UTM, scatter
from tests.builders import read, write_raster, write_shapes
from tests.disks import snapshot

NOISE = np.random.default_rng(0).random((20, 20), np.float32)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_vrt(path, source, relative=1):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(
        f'<VRTDataset rasterXSize="20" rasterYSize="20"><SRS>{UTM}</SRS>'
        '<GeoTransform>5e5,100,0,5e6,0,-100</GeoTransform><VRTRasterBand dataType="Float32" band="1"><SimpleSource>'
        f'<SourceFilename relativeToVRT="{relative}">{source}</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(name)


def replace(output, *inputs):
    with staged({"OUTPUT": output}, {}, inputs) as paths:
        Path(paths["OUTPUT"]).write_text("new")


def assert_refused(algorithm, **parameters):
    before = snapshot(Path())
    with pytest.raises(InputError, match="would overwrite"):
        api.run(algorithm, **parameters)
    assert snapshot(Path()) == before


@pytest.mark.parametrize(
    "source",
    [
        "inner.vrt",
        "sub/outer.vrt",
        "sub/from_here.vrt",
        "sub/link.vrt",
        "unnamed",
        "GTIFF_DIR:1:m & 1.tif",
        "GTIFF_DIR:1:{}/m & 1.tif",
        "vrt://{}/m & 1.tif?bands=1",
        "file://{}/m & 1.tif",
        "/vsisubfile/0,m & 1.tif",
        "sub/link.tif",
        "hard.tif",
    ],
)
def test_each_way_to_read_a_raster_protects_it(tmp_path, source):
    write_raster(grid := "m & 1.tif", NOISE)
    write_vrt("inner.vrt", "m &amp; 1.tif")
    write_vrt("sub/outer.vrt", "../inner.vrt")
    write_vrt("sub/from_here.vrt", "GTIFF_DIR:1:m &amp; 1.tif", relative=0)
    shutil.copy("inner.vrt", "unnamed")
    Path("sub/link.vrt").symlink_to("../inner.vrt")
    Path("sub/link.tif").symlink_to(tmp_path / grid)
    Path("hard.tif").hardlink_to(grid)
    source = source.format(tmp_path)
    for _ in range(2):
        np.testing.assert_array_equal(read(api.run("stack", layers=[source], output="b.tif")["output"])[0], NOISE)
    assert_refused("stack", layers=[source], output=grid)


def test_the_table_behind_nested_vector_vrts(tmp_path):
    write_shapes("s.gpkg", places := scatter(30), Cu=places[:, 0])
    for name, source in (("inner", "s.gpkg"), ("outer", "inner.vrt")):
        Path(f"{name}.vrt").write_text(
            f'<OGRVRTDataSource><OGRVRTLayer name="s"><SrcDataSource relativeToVRT="1">{source}</SrcDataSource>'
            "</OGRVRTLayer></OGRVRTDataSource>"
        )
    assert_refused("delineatetargets", input=write_raster("a.tif", NOISE), deposits="outer.vrt", output="s.gpkg")


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ('NETCDF:"a:b.nc":z', "a:b.nc"),
        ("NETCDF:a.nc:z", "a.nc"),
        ('HDF5:"a.h5"://cube/z', "a.h5"),
        ("GPKG:a.gpkg:mag", "a.gpkg"),
        ("a.gpkg|layername=soil|subset=Cu > 1", "a.gpkg"),
        ("/vsizip/sub/a.zip/grids/a.tif", "sub/a.zip"),
        ("/vsizip/{sub/a.dat}/a.tif", "sub/a.dat"),
        ("/vsigzip//vsitar/a.tar/a.gz", "a.tar"),
        ("zip://a.zip!a.tif", "a.zip"),
        ('<VRTDataset><SourceFilename relativeToVRT="0">a.tif</SourceFilename></VRTDataset>', "a.tif"),
    ],
)
def test_subdatasets_and_archives(source, file):
    touch(file, "z/other.tif")
    replace("z/other.tif", source)
    with pytest.raises(InputError, match="would overwrite the input"):
        replace(file, source)


def test_a_real_archive(tmp_path):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(write_raster("a.tif", NOISE))
    source = f"/vsizip/{tmp_path}/a.zip/a.tif"
    api.run("stack", layers=source, output="a.tif")
    assert_refused("powerspectrum", input=source, output="a.zip")


@pytest.mark.parametrize(
    ("driver", "name"), [("ENVI", "a.img"), ("EHdr", "a.bil"), ("AAIGrid", "a.asc"), ("ERS", "a.ers")]
)
def test_every_file_that_gdal_lists_is_protected(driver, name):
    rasterio.shutil.copy(write_raster("source.tif", NOISE, names=["mag"]), name, driver)
    with rasterio.open(name) as dataset:
        files = dataset.files
    assert len(files) > 1
    for file in files:
        assert_refused("powerspectrum", input=name, output=file)


@pytest.mark.parametrize(
    ("files", "source", "output"),
    [
        ("a.dat A.DFN", "a.dat", "A.DFN"),
        ("a.hdr a.sli", "a.hdr", "a.sli"),
        ("a.shp a.dbf", "a.shp", "a.dbf"),
        ("a.grd a.grd.xml", "a.grd", "a.grd.xml"),
        # The output's own sidecars.
        ("a.asc a.prj", "a.asc", "a.shp"),
        ("a.asc a.prj a.shp", "a.asc", "a.shp"),
        ("a.csv a.prj", "a.csv", "a.shp"),
        ("a.dat a.dfn a.prj", "a.dat", "a.shp"),
        ("a.dbf", "a.dbf", "a.shp"),
        ("a.tif.ovr", "a.tif.ovr", "a.tif"),
        ("a.asc a.prj b.tif", "b.tif", "a.shp"),
        # Folders.
        ("in/a.png", "in", "in/a.png"),
        ("in/a.png in/deep/a.csv", "in", "in/deep/a.csv"),
        ("in/model.safetensors", "in", "in/model.safetensors"),
    ],
)
def test_sidecars_and_folders(files, source, output):
    touch(*files.split())
    with pytest.raises(InputError, match="would overwrite"):
        replace(output, source)


@pytest.mark.parametrize(
    ("files", "source", "output"),
    [
        ("a.csv a.shp a.dbf a.prj", "a.csv", "a.shp"),
        ("a.tif a.shp a.prj", "a.tif", "a.shp"),
        ("a.dat a.dfn a.shp a.prj", "a.dat", "a.shp"),
        ("a.asc a.prj a.tif a.tif.aux.xml", "a.asc", "a.tif"),
        ("a a.hdr a.tif a.tif.aux.xml", "a", "a.tif"),
        ("a.shp a.csv", "a.shp", "a.csv"),
        ("in/a.png in/report.html", "in", "in/report.html"),
        ("in/a.png in2/a.png", "in", "in2/a.png"),
    ],
)
def test_an_earlier_output_beside_an_input_may_be_made_again(files, source, output):
    touch(*files.split())
    replace(output, source)
    assert Path(output).read_text() == "new" and Path(files.split()[0]).read_text() != "new"


def test_a_model_may_be_trained_again_in_its_folder_and_links_out_of_a_folder_are_followed(tmp_path):
    touch("in/a.png", "b.png")
    write_model("in/m.safetensors", "fringe", {}, {"a": NOISE})
    Path("in/loop").symlink_to(tmp_path / "in")
    Path("in/b.png").symlink_to(tmp_path / "b.png")
    replace("in/m.safetensors", "in")
    with pytest.raises(InputError, match="in the input folder"):
        replace("b.png", "in")


def test_an_output_folder_replaces_no_input():
    touch("labels/annotations.json")
    with pytest.raises(InputError, match="COCO would overwrite"), staged({}, {"COCO": "labels"}, ["labels"]) as paths:
        touch(f"{paths['COCO']}/annotations.json", f"{paths['COCO']}/tile.png")
    assert snapshot(Path("labels")) == {"annotations.json": b"labels/annotations.json"}


def test_an_encoder_is_an_input():
    touch("weights/model.safetensors")
    assert_refused("trainmicrograph", images="a", labels="b", encoder="weights", model="weights/model.safetensors")


@pytest.mark.parametrize("steps", [(2, 2, 2), (2, 2, 3)])
def test_spectra_are_not_imported_again_from_an_earlier_import(steps):
    def measure(name, step, seed):
        wavelengths = np.arange(1000, 2400, step) + 0.25
        values = 0.5 + np.random.default_rng(seed).normal(0, 0.002, len(wavelengths))
        np.savetxt(f"in/{name}.csv", np.column_stack([wavelengths, values]), delimiter=",")

    Path("in/later").mkdir(parents=True)
    for number, step in enumerate(steps):
        measure(f"s{number}", step, number)
    assert api.run("importspectra", folder="in", output="in/library.csv")["spectrum_count"] == 3
    assert_refused("importspectra", folder="in", output="in/library.csv")
    assert_refused("importspectra", folder="in", output="in/s0.csv")
    again = api.run("importspectra", folder="in", output="in/again.csv")
    assert again["spectrum_count"] == 3 and "'library.csv', an earlier import" in " ".join(again["warnings"])
    # A spectrum that only the libraries now hold counts once, and so does a new one of the same specimen.
    Path("in/s0.csv").rename("s0.csv")
    measure("later/s0", 2, 9)
    assert api.run("importspectra", folder="in", output="all.csv")["spectrum_count"] == 4
