"""The micrograph library, on arrays."""

import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import rioxarray
import shapely
import tifffile
import torch
import xarray as xr
from PIL import Image
from sklearn.base import clone
from sklearn.metrics import jaccard_score

import gossan
from gossan import micrographs
from tests.builders import north_up, read, write_raster

PHOTO, CODES = micrographs.simulate(99, (150, 210))
BLOCK = np.pad(np.full((10, 20), 3, np.uint8), 5)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The variables that the example in the docs leaves, and the folder that it ran in."""
    page = (Path(__file__).parents[2] / "docs" / "micrographs.md").read_text(encoding="utf-8")
    with chdir(folder := tmp_path_factory.mktemp("example")):
        exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], variables := {"folder": folder})
    return variables


def test_the_example_in_the_docs(example):
    truth, minerals, skill = example["labels"][6], example["minerals"], example["skill"]
    assert minerals.dims == ("y", "x") and (minerals == truth).mean() > 0.9
    assert list(skill.index) == minerals.labels == list(example["names"].values())
    np.testing.assert_allclose(skill.iou, jaccard_score(truth.ravel(), minerals.values.ravel(), average=None))
    shares = 100 * np.bincount(truth.ravel()) / truth.size
    np.testing.assert_allclose(example["modes"].percent, shares, atol=2)
    assert skill.attrs["modal_error"] == pytest.approx(np.abs(example["modes"].percent - shares).mean())
    pyrite = example["grains"].query("mineral == 'pyrite'")
    assert pyrite.area_um2.sum() == pytest.approx(0.64 * (minerals.values == 2).sum(), rel=0.01)
    assert example["model"].validation_.pixels.sum() == truth.size


def test_a_saved_model_gives_the_same_map_here_and_in_the_toolbox(example, tmp_path):
    path, before = example["folder"] / "ore.safetensors", torch.random.get_rng_state()
    loaded, expected = micrographs.Segmenter.load(path), example["model"].segment(PHOTO)
    assert torch.equal(before, torch.random.get_rng_state())
    assert loaded.legend_ == example["names"] and loaded.validation_.equals(example["model"].validation_)
    Image.fromarray(PHOTO).save(tmp_path / "a.png")
    xr.testing.assert_identical(loaded.segment(tmp_path / "a.png"), expected)
    outputs = {"output": tmp_path / "m.tif", "confidence": tmp_path / "c.tif"}
    gossan.run("segmentmicrograph", input=tmp_path / "a.png", model=path, **outputs)
    np.testing.assert_array_equal([read(file)[0] for file in outputs.values()], expected.to_dataarray())


def test_every_layout_of_a_photograph_gives_the_same_map(example):
    model, given = example["model"], PHOTO.copy()
    expected = model.predict(given).values
    np.testing.assert_array_equal(given, PHOTO)
    for image in (
        np.moveaxis(PHOTO, -1, 0),
        PHOTO * np.uint16(257),
        PHOTO.astype(int),
        xr.DataArray(PHOTO, dims=("y", "x", "band")).transpose("x", "band", "y"),
    ):
        np.testing.assert_array_equal(model.predict(image), expected)
    assert (model.predict(PHOTO / 255) == expected).mean() > 0.999
    opaque = np.indices(CODES.shape)[1] >= 30
    for image in (np.dstack([PHOTO, np.uint8(255) * opaque]), np.ma.array(PHOTO, mask=np.dstack([~opaque] * 3))):
        np.testing.assert_array_equal(model.predict(image).notnull(), opaque)


def test_results_lie_on_the_coordinates_of_a_data_array(example, tmp_path):
    path = write_raster(tmp_path / "a.tif", np.moveaxis(PHOTO, -1, 0), north_up(0.1), dtype="uint8")
    image = rioxarray.open_rasterio(path)[:, 20:, 30:]
    minerals = example["model"].predict(image)
    xr.align(image, minerals, join="exact")
    grains = micrographs.measure_grains(minerals)
    assert minerals.rio.crs == image.rio.crs and grains.crs.to_epsg() == image.rio.crs.to_epsg()
    inside = grains.representative_point()
    under = minerals.sel(x=xr.DataArray(inside.x), y=xr.DataArray(inside.y), method="nearest")
    np.testing.assert_array_equal(under, grains.code)


def test_names_and_pixel_size_go_from_a_photograph_through_its_map_to_a_file(example, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PHOTO, imagej=True, resolution=(4, 4), metadata={"unit": "micron"})
    minerals = example["model"].predict(tmp_path / "a.tif")
    modes = micrographs.modal_analysis(minerals)
    assert modes.area_um2.sum() == pytest.approx(CODES.size / 16)
    minerals.rio.to_raster(tmp_path / "m.tif")
    gossan.run("measuregrains", input=tmp_path / "m.tif", output=tmp_path / "g.gpkg", table=tmp_path / "t.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "t.csv", index_col="mineral"), modes)
    saved = geopandas.read_file(tmp_path / "g.gpkg")
    pd.testing.assert_frame_equal(saved, micrographs.measure_grains(minerals), check_dtype=False)


def test_a_recorded_pixel_size_survives_cropping_but_not_resampling(tmp_path, log):
    tifffile.imwrite(tmp_path / "a.tif", BLOCK, imagej=True, resolution=(2, 2), metadata={"unit": "micron"})
    image = rioxarray.open_rasterio(tmp_path / "a.tif")
    [grain] = micrographs.measure_grains(image[:, 2:, 3:]).itertuples()
    assert (grain.area_um2, grain.geometry.bounds) == (50, (5, 5, 25, 15))
    assert micrographs.measure_grains(image[:, ::2, ::2]).area_px2.tolist() == [50]
    assert "was resampled" in log.text


def test_grains_of_a_plain_array():
    [grain] = micrographs.measure_grains(BLOCK, 2, legend={3: "galena"}).itertuples()
    assert (grain.mineral, grain.area_um2, grain.width_um, grain.orientation) == ("galena", 800, 20, 0)
    assert grain.geometry.bounds == (5, -15, 25, -5)
    assert (grain.circularity, grain.solidity) == pytest.approx((4 * np.pi * 200 / 60**2, 1))
    assert micrographs.measure_grains(BLOCK > 0, min_pixels=201).empty
    half = np.where(np.arange(30) < 15, BLOCK, np.nan)
    assert micrographs.modal_analysis(half).percent["class 3"] == pytest.approx(100 / 3)


def test_fit_takes_polygons_and_masked_codes_and_changes_neither():
    names = {"mineral": ["other", "gold"]}
    polygons = geopandas.GeoDataFrame(names, geometry=[shapely.box(0, -60, 50, 0), shapely.box(60, -100, 100, -60)])
    codes, before = np.ma.masked_greater(CODES, 0), polygons.copy()
    model = micrographs.Segmenter(encoder="none", steps=1, folds=0)
    model.fit([PHOTO, PHOTO[::-1]], [codes, polygons], {0: "other", 7: "gold"})
    assert model.legend_ == {0: "other", 7: "gold"} and model.validation_ is None and polygons.equals(before)
    assert model.validate([PHOTO], [polygons]).pixels.to_dict() == {"other": 3000, "gold": 1600}
    assert clone(model).get_params() == model.get_params() and not hasattr(clone(model), "model_")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: micrographs.Segmenter().predict(PHOTO), "not trained"),
        (lambda: micrographs.Segmenter(folds=-1).fit([PHOTO], [CODES]), "FOLDS is '-1'"),
        (lambda: micrographs.Segmenter().fit(PHOTO, CODES), "as a list"),
        (lambda: micrographs.Segmenter(encoder="none").fit([PHOTO], [CODES, CODES]), "1 images and 2 labels"),
        (lambda: micrographs.Segmenter(encoder="none").fit([PHOTO], "labels"), "two folders or as two lists"),
        (lambda: micrographs.Segmenter(encoder="none").fit([PHOTO], [CODES[1:]]), "'label 1' is 210 x 149"),
        (lambda: micrographs.measure_grains(PHOTO), "3 bands"),
        (lambda: micrographs.measure_grains(CODES.ravel()), "shape"),
        (lambda: micrographs.measure_grains(xr.DataArray(CODES)), "dimensions y and x"),
        (lambda: micrographs.measure_grains(CODES, -1), "PIXEL_SIZE"),
        (lambda: micrographs.measure_grains(CODES, legend={"pyrite": 2}), "its own name"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_torch_is_loaded_only_for_a_model():
    script = (
        "import sys; from gossan import fringes, micrographs; micrographs.Segmenter(); fringes.FringeFinder(); "
        "micrographs.measure_grains(micrographs.simulate()[1]); fringes.extract(fringes.simulate(size=128)[0]); "
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
