"""Pixel sizes and scale bars of photographs, and the check of a lattice's scale."""

import io

import geopandas
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from gossan.core_models.engine.errors import InputError
from gossan.core_models.fringes.field import Field
from gossan.core_models.fringes.lattice import has_lattice
from gossan.core_models.fringes.simulation import Carbon, grow_specimen, photograph
from gossan.core_models.fringes.tasks import extractfringes, simulatefringes, trainfringes
from gossan.core_models.geo.tiling import ArrayBands
from gossan.core_models.learning.legend import Legend
from gossan.core_models.micrographs.labelled_photographs import read_labelled
from gossan.core_models.micrographs.scale_bars import find_scale_bars
from gossan.core_models.micrographs.simulation import simulate_section
from gossan.core_models.micrographs.tasks import measuregrains
from gossan.core_models.specs.fringes import Imaging

PIXELS, CODES = simulate_section((300, 420), np.random.default_rng(3))
PHOTO = np.moveaxis(PIXELS, 0, -1)
OME = {"PhysicalSizeX": 500.0, "PhysicalSizeY": 500.0, "PhysicalSizeXUnit": "nm", "PhysicalSizeYUnit": "nm"}


def grain_area(folder, pixel_size=None, **tags):
    tifffile.imwrite(folder / "a.tif", np.pad(np.ones((10, 20), np.uint8), 5), **tags)
    measuregrains.run(folder / "a.tif", folder / "g.gpkg", pixel_size)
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


def test_overexposed_grains_and_real_photographs_have_no_scale_bar(data):
    assert not covered((PHOTO * 1.8).clip(0, 255).astype(np.uint8)).any()
    # The first has a level pit, and the second a grain with a level black rim.
    for name in ("15", "29", "01", "40"):
        assert not covered(np.array(Image.open(data / "micrographs" / "images" / "train" / f"{name}.jpg"))).any()


def test_a_scale_bar_is_not_learned_from(tmp_path):
    barred().save(tmp_path / "a.png")
    Image.fromarray(CODES).save(tmp_path / "a_mask.png")
    labels = read_labelled(tmp_path, tmp_path, Legend())[0].labels
    assert (labels[263:286, 321:401] == -1).all() and (labels[:240] >= 0).all()


@pytest.mark.parametrize("blur", [0.7, 1, 2, (1, 3)])
@pytest.mark.parametrize("side", [128, 400])
def test_blurred_noise_has_no_lattice(tmp_path, log, blur, side):
    noise = ndimage.gaussian_filter(np.random.default_rng(side).normal(size=(side, side)), blur)
    Image.fromarray((128 + 25 * noise / noise.std()).astype(np.uint8)).save(tmp_path / "a.png")
    assert extractfringes.run(tmp_path / "a.png", tmp_path / "f.gpkg", 0.055)["fringe_count"] == 0
    assert "no lattice" in log.text


@pytest.mark.parametrize("order", [0.1, 0.9])
def test_a_wrong_pixel_size_is_refused_unless_the_check_is_off(tmp_path, order):
    simulatefringes.run(tmp_path / "a.tif", 200, 0.05, order, truth=tmp_path / "a.gpkg")
    for pixel in (0.025, 0.1):
        with pytest.raises(InputError, match=r"spacing suggests another scale.*pixels of about 0\.0[45]"):
            extractfringes.run(tmp_path / "a.tif", tmp_path / "f.fgb", pixel)
    with pytest.raises(InputError, match="another scale"):
        trainfringes.run(tmp_path / "m", tmp_path, tmp_path, 0.1, steps=1)
    assert extractfringes.run(tmp_path / "a.tif", tmp_path / "f.fgb", 0.1, check_lattice=False)["fringe_count"] > 50


@pytest.mark.parametrize(("order", "cover"), [(0, 1), (0.4, 1), (0.2, 0.2)])
def test_weak_lattices_pass(order, cover):
    rng = np.random.default_rng(7)
    specimen = grow_specimen((256, 256), 0.055, Carbon.of_order(order, cover), rng)
    for imaging in (Imaging(noise=1), Imaging(amorphous=2, overlap=1), Imaging(defocus=25), Imaging(resolution=0.4)):
        assert has_lattice(Field.of(photograph(specimen, imaging, rng), 0.055), "", 0.055)


def test_real_soot_passes_only_near_its_own_scale(data):
    grey = np.array(Image.open(data / "fringes" / "ExampleImage.tif").convert("L"), np.float32)
    assert all(has_lattice(Field.of(grey, pixel), "", pixel) for pixel in (0.05, 0.0555, 0.06))
    for pixel in (0.028, 0.111):
        with pytest.raises(InputError, match=r"pixels of about 0\.05"):
            has_lattice(Field.of(grey, pixel), "", pixel)
