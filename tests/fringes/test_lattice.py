"""The check that an image shows a lattice, at the spacing of carbon."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.fringes.field import Field
from gossan.core_models.fringes.lattice import has_lattice
from gossan.core_models.fringes.simulation import Carbon, grow_specimen, photograph
from gossan.core_models.specs.fringes import Imaging


@pytest.mark.parametrize("blur", [0.7, 1, 2, (1, 3)])
@pytest.mark.parametrize("side", [128, 400])
def test_blurred_noise_has_no_lattice(tmp_path, log, blur, side):
    noise = ndimage.gaussian_filter(np.random.default_rng(side).normal(size=(side, side)), blur)
    Image.fromarray((128 + 25 * noise / noise.std()).astype(np.uint8)).save(tmp_path / "a.png")
    assert (
        gossan.run("extractfringes", input=tmp_path / "a.png", output=tmp_path / "f.gpkg", pixel_size=0.055)[
            "fringe_count"
        ]
        == 0
    )
    assert "no lattice" in log.text


@pytest.mark.parametrize("order", [0.1, 0.9])
def test_a_wrong_pixel_size_is_refused_unless_the_check_is_off(tmp_path, order):
    gossan.run(
        "simulatefringes", output=tmp_path / "a.tif", size=200, pixel_size=0.05, order=order, truth=tmp_path / "a.gpkg"
    )
    for pixel in (0.025, 0.1):
        with pytest.raises(InputError, match=r"spacing suggests another scale.*pixels of about 0\.0[45]"):
            gossan.run("extractfringes", input=tmp_path / "a.tif", output=tmp_path / "f.fgb", pixel_size=pixel)
    with pytest.raises(InputError, match="another scale"):
        gossan.run("trainfringes", model=tmp_path / "m", images=tmp_path, labels=tmp_path, pixel_size=0.1, steps=1)
    assert (
        gossan.run(
            "extractfringes", input=tmp_path / "a.tif", output=tmp_path / "f.fgb", pixel_size=0.1, check_lattice=False
        )["fringe_count"]
        > 50
    )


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
