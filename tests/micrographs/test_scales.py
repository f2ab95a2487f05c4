"""Pixel sizes and scale bars of photographs."""

import io

import geopandas
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageFont

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo.tiling import ArrayBands
from gossan.core_models.learning.legend import Legend
from gossan.core_models.micrographs.labelled_photographs import read_labelled
from gossan.core_models.micrographs.scale_bars import find_scale_bars
from gossan.core_models.micrographs.simulation import simulate_section

PIXELS, CODES = simulate_section((300, 420), np.random.default_rng(3))
PHOTO = np.moveaxis(PIXELS, 0, -1)
OME = {"PhysicalSizeX": 500.0, "PhysicalSizeY": 500.0, "PhysicalSizeXUnit": "nm", "PhysicalSizeYUnit": "nm"}


def grain_area(folder, pixel_size=None, **tags):
    tifffile.imwrite(folder / "a.tif", np.pad(np.ones((10, 20), np.uint8), 5), **tags)
    gossan.run("measuregrains", input=folder / "a.tif", output=folder / "g.gpkg", pixel_size=pixel_size)
    return geopandas.read_file(folder / "g.gpkg").filter(like="area").iloc[0].to_dict()


def imagej(unit, *resolution):
    return {"imagej": True, "resolution": resolution, "metadata": {"unit": unit}}


@pytest.mark.parametrize(
    "tags",
    [
        imagej("micron", 2, 2),
        imagej("µm", 2, 2),
        imagej("mm", 2000, 2000),
        imagej("inch", 50_800, 50_800),
        {"description": "ImageJ=1.54f\nunit=\\u00B5m\n", "resolution": (2, 2), "metadata": None},
        {"resolution": (20_000, 20_000), "resolutionunit": "centimeter"},
        {"ome": True, "metadata": OME},
        {"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}},
    ],
)
def test_a_tiffs_own_scale_is_used(tmp_path, tags):
    assert grain_area(tmp_path, **tags) == {"area_um2": pytest.approx(50)}


@pytest.mark.parametrize(
    "tags",
    [{}, imagej("inch", 300, 300), imagej("pixel", 1, 1), {"resolution": (118, 118), "resolutionunit": "centimeter"}],
)
def test_a_printers_resolution_is_no_scale(tmp_path, tags):
    assert grain_area(tmp_path, **tags) == {"area_px2": 200}


def test_pixel_size_overrules_the_file_and_oblong_pixels_are_refused(tmp_path, log):
    assert grain_area(tmp_path, 2, **imagej("um", 2, 2)) == {"area_um2": 800}
    assert "0.5 µm. PIXEL_SIZE, 2 µm" in log.text
    with pytest.raises(InputError, match="oblong"):
        grain_area(tmp_path, **imagej("um", 2, 3))


def covered(picture):
    mask = np.zeros(picture.shape[:2], bool)
    for bar in find_scale_bars(ArrayBands(np.moveaxis(picture, -1, 0))):
        mask[bar.slices] = True
    return mask


def barred(ink="white", panel=None, thickness=5):
    picture = Image.fromarray(PHOTO)
    pen = ImageDraw.Draw(picture)
    if panel:
        pen.rectangle((310, 255, 410, 292), panel)
    pen.rectangle((321, 281, 400, 280 + thickness), ink)
    pen.text((335, 260), "100 um", ink, ImageFont.load_default(15))
    return picture


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("style", [(), ("white", None, 2), ("red",), ("black", "white"), ("white", "black")])
def test_a_scale_bar_is_found_with_its_lettering_and_little_else(style, kind):
    picture, file = barred(*style), io.BytesIO()
    picture.save(file, kind, quality=90)
    mask = covered(np.array(Image.open(file)))
    assert mask[(np.array(picture) != PHOTO).any(axis=2)].all() and mask.mean() < 0.05


def test_a_scale_bar_is_found_at_the_foot_of_a_mosaic():
    mosaic = np.tile(PHOTO, (8, 7, 1))
    mosaic[2300:2320, 2400:2800] = 255
    mask = covered(mosaic)
    assert mask[2300:2320, 2400:2800].all() and mask.sum() < 3 * 20 * 400


def test_overexposed_grains_are_no_scale_bar():
    assert not covered((PHOTO * 1.8).clip(0, 255).astype(np.uint8)).any()


def test_real_photographs_have_no_scale_bar(data):
    # The first has a level pit, and the second a grain with a level black rim.
    for name in ("15", "29", "01", "40"):
        assert not covered(np.array(Image.open(data / "micrographs" / "images" / "train" / f"{name}.jpg"))).any()


def test_a_scale_bar_is_not_learned_from(tmp_path):
    barred().save(tmp_path / "a.png")
    Image.fromarray(CODES).save(tmp_path / "a_mask.png")
    labels = read_labelled(tmp_path, tmp_path, Legend())[0].labels
    assert (labels[263:286, 321:401] == -1).all() and (labels[:240] >= 0).all()
