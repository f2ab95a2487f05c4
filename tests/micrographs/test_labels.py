"""Pictures, labels and legends as people save them."""

import shutil

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy import ndimage

from gossan.core_models.engine.errors import InputError
from gossan.core_models.formats.legends import read_legend
from gossan.core_models.formats.pictures import Picture
from gossan.core_models.learning.holdout import assign_folds
from gossan.core_models.learning.legend import Legend
from gossan.core_models.micrographs.labelled_photographs import read_labelled
from gossan.core_models.micrographs.simulation import simulate_section
from tests.builders import write_raster, write_shapes

PIXELS, CODES = simulate_section((160, 208), np.random.default_rng(1))
PHOTO = np.moveaxis(PIXELS, 0, -1)
PAINTS = np.array([(0, 0, 0), (0, 255, 0), (255, 0, 0), (0, 0, 255), (255, 255, 255)], np.uint8)
NAMES = ["other", "chalcopyrite", "pyrite", "galena", "sphalerite"]


@pytest.fixture
def labels(tmp_path):
    for folder in ("images", "labels"):
        (tmp_path / folder).mkdir()
    Image.fromarray(PHOTO).save(tmp_path / "images" / "Schliff é 1.png")
    return tmp_path / "labels"


def codes_read(labels, legend=None):
    legend = legend or Legend()
    photographs = read_labelled(labels.with_name("images"), labels, legend)
    return np.array([*legend.codes, -1])[photographs[0].labels], dict(zip(legend.codes, legend.names, strict=True))


def whole(path):
    picture = Picture(path)
    return picture.read(picture.grid.whole)


def test_every_way_of_saving_a_picture_reads_alike(tmp_path):
    Image.fromarray(PHOTO).convert("RGBA").save(tmp_path / "rgba.png")
    np.testing.assert_array_equal(whole(tmp_path / "rgba.png"), PIXELS)
    for name, values, kind in [
        ("16", PIXELS * 257.0, "uint16"),
        ("12", PIXELS * 4095.0 / 255, "uint16"),
        ("f", PIXELS / 255, "float32"),
    ]:
        np.testing.assert_allclose(whole(write_raster(tmp_path / f"{name}.tif", values, dtype=kind)), PIXELS, atol=0.07)
    for mode in ("P", "L", "LA", "1"):
        (picture := Image.fromarray(PHOTO).convert(mode)).save(tmp_path / f"{mode}.png")
        np.testing.assert_array_equal(np.moveaxis(whole(tmp_path / f"{mode}.png"), 0, -1), picture.convert("RGB"))


def test_only_pixels_that_lack_every_band_are_blank(tmp_path):
    values = PIXELS.copy()
    values[:, :10], values[2, 10:20] = 0, 0
    found = whole(write_raster(tmp_path / "a.tif", values, dtype="uint8", nodata=0))
    assert np.isnan(found[:, :10]).all()
    np.testing.assert_array_equal(found[:, 10:], values[:, 10:])


@pytest.mark.parametrize("mode", ["L", "RGB", "P", "I;16"])
def test_codes_are_kept(labels, mode):
    codes = np.array([0, 1, 6, 11, 255], np.uint8)[CODES]
    Image.fromarray(codes).convert(mode).save(labels / "schliff É 1_mask.PNG")
    found, names = codes_read(labels)
    np.testing.assert_array_equal(found, codes)
    assert names[6] == "class 6"


def paintings():
    over = np.where(CODES[..., None] > 0, PAINTS[CODES], PHOTO)
    smooth = Image.fromarray(PAINTS[CODES]).resize((832, 640), Image.NEAREST).resize((208, 160), Image.BICUBIC)
    paint_program = np.array([(0, 0, 0), (34, 177, 76), (237, 28, 36), (63, 72, 204), (255, 255, 255)], np.uint8)
    return {
        "clean.png": (Image.fromarray(PAINTS[CODES]), 1),
        "lossy.jpg": (Image.fromarray(PAINTS[CODES]), 0.985),
        "smooth.png": (smooth, 0.995),
        "over.png": (Image.fromarray(over), 1),
        "over.jpg": (Image.fromarray(over), 0.98),
        "layer.png": (Image.fromarray(np.dstack([over, np.uint8(255) * (CODES > 0)])), 1),
        "muted.bmp": (Image.fromarray(paint_program[CODES]), 1),
    }


@pytest.mark.parametrize("kind", paintings())
def test_paint_goes_to_the_nearest_of_the_papers_colours(labels, kind):
    picture, least = paintings()[kind]
    picture.save(labels / f"Schliff é 1{kind[-4:]}", quality=85)
    found, names = codes_read(labels)
    assert (found == CODES).mean() >= least
    assert list(names.values()) == NAMES


def test_palettes_that_differ_between_files_are_paint(labels):
    Image.fromarray(PHOTO[::-1]).save(labels.with_name("images") / "z.png")
    for name, codes, order in (("Schliff é 1", CODES, [3, 1, 0, 4, 2]), ("z", CODES[::-1], [1, 0, 2, 3, 4])):
        picture = Image.fromarray(np.argsort(order).astype(np.uint8)[codes])
        picture.putpalette(PAINTS[order].ravel().tolist())
        picture.save(labels / f"{name}.png")
    np.testing.assert_array_equal(codes_read(labels)[0], CODES)


def test_other_paints_need_no_legend_but_must_be_in_one_that_is_given(labels, tmp_path):
    paints = np.array([(0, 0, 0), (255, 255, 0), (255, 0, 255), (0, 255, 255), (255, 128, 0)], np.uint8)
    Image.fromarray(paints[CODES]).save(labels / "Schliff é 1.png")
    found, names = codes_read(labels)
    assert [names[found[code == CODES][0]] for code in range(3)] == ["other", "#ffff00", "#ff00ff"]
    rows = "Mineral;Code;Color\n黄铁矿;7;yellow\n=1+1;8;255, 0, 255\nc;9;00FFFF\n"
    (tmp_path / "l.csv").write_text(rows, encoding="utf-8-sig")
    with pytest.raises(InputError, match="#ff8000"):
        codes_read(labels, read_legend(tmp_path / "l.csv"))
    (tmp_path / "l.csv").write_text(rows + "d;3;#ff8000\n\n", encoding="utf-8")
    found, names = codes_read(labels, read_legend(tmp_path / "l.csv"))
    np.testing.assert_array_equal(found, np.array([0, 7, 8, 9, 3])[CODES])
    assert names[7] == "黄铁矿"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,pyrite\n", "column names"),
        ("code,name\n1,a\n1,b\n", "Line 3.*repeats"),
        ("name,colour\na,reddish\n", "reddish"),
    ],
)
def test_a_bad_legend_names_the_cause(tmp_path, text, cause):
    (tmp_path / "l.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_legend(tmp_path / "l.csv")


def test_polygons_lie_where_qgis_shows_the_picture_and_inclusions_win(labels):
    shapes = [shapely.box(20, -30, 30, -20), shapely.box(10, -60, 100, -10), shapely.box(150, -160, 208, -150)]
    write_shapes(labels / "Schliff é 1.gpkg", shapes, "EPSG:4326", Mineral=["gold", "pyrite", "Other"])
    found, names = codes_read(labels)
    expected = np.full(CODES.shape, "", object)
    expected[10:60, 10:100], expected[20:30, 20:30], expected[150:, 150:] = "pyrite", "gold", "Other"
    np.testing.assert_array_equal(np.vectorize(lambda code: names.get(code, ""))(found), expected)
    assert names[0] == "Other"


def test_mismatches_are_named(labels, log):
    images = labels.with_name("images")
    Image.fromarray(CODES).save(labels / "b.png")
    with pytest.raises(InputError, match=r"b\.png.*named like"):
        codes_read(labels)
    Image.fromarray(CODES[1:]).save(labels / "Schliff é 1.png")
    with pytest.raises(InputError, match=r"208 x 159 pixels.*208 x 160"):
        codes_read(labels)
    Image.fromarray(CODES).save(labels / "Schliff é 1.png")
    shutil.copy(images / "Schliff é 1.png", images / "b.png")
    assert len(read_labelled(images, labels, Legend())) == 1
    assert "the same picture" in log.text
    (images / "b.png").unlink()
    (tags := Image.Exif())[0x0112] = 3
    Image.fromarray(PHOTO).save(images / "b.jpg", exif=tags)
    with pytest.raises(InputError, match="upside down"):
        codes_read(labels)


def test_no_fold_hides_every_example_of_a_class():
    rng = np.random.default_rng(0)
    for seed in range(20):
        amounts = rng.random((14, 5)) * (rng.random((14, 5)) < (1, 0.7, 0.3, 0.2, 0.1))
        assigned = assign_folds(amounts, 3, seed)
        assert all((amounts[assigned != fold].any(axis=0) == amounts.any(axis=0)).all() for fold in range(3))
        assert np.bincount(assigned[assigned >= 0]).min() >= 2


def dabs(radius=4):
    """A dab in the middle of each class."""
    mask = np.zeros(CODES.shape, bool)
    for code in range(5):
        depth = ndimage.distance_transform_edt(np.pad(code == CODES, 1))[1:-1, 1:-1]
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        mask[row - radius : row + radius, column - radius : column + radius] = True
    return mask


def dabbed_sheets():
    """Each picture, and the dabs that can be told from its sheet."""
    mask, paint = dabs(), PAINTS[CODES]
    over = Image.fromarray(np.where(mask[..., None], paint, PHOTO))
    return {
        "over.png": (over, mask),
        "over.jpg": (over, mask),
        "layer.png": (Image.fromarray(np.dstack([paint, np.uint8(255) * mask])), mask),
        "black.png": (Image.fromarray(paint * mask[..., None]), mask & (CODES != 0)),
        "white.png": (Image.fromarray(np.where(mask[..., None], paint, np.uint8(255))), mask & (CODES != 4)),
        "codes.png": (Image.fromarray(CODES * mask), mask & (CODES != 0)),
        "ignored.png": (Image.fromarray(np.where(mask, CODES, np.uint8(255))), mask),
    }


@pytest.mark.parametrize("kind", dabbed_sheets())
def test_dabs_leave_the_rest_unlabelled(labels, log, kind):
    picture, mask = dabbed_sheets()[kind]
    picture.save(labels / f"Schliff é 1{kind[-4:]}", quality=90)
    found, _ = codes_read(labels)
    if kind.endswith("png"):
        np.testing.assert_array_equal(found, np.where(mask, CODES.astype(int), -1))
    assert (found == CODES)[mask].mean() > 0.9 and (found[~mask] == -1).mean() > 0.998
    assert "taken as unlabelled" in log.text and "lacks" not in log.text


def test_small_dabs_of_other_paints_are_classes(labels):
    paints = np.array([(0, 0, 0), (255, 255, 0), (255, 0, 255), (0, 255, 255), (255, 128, 0)], np.uint8)
    Image.fromarray(np.where(dabs()[..., None], paints[CODES], PHOTO)).save(labels / "Schliff é 1.png")
    found, names = codes_read(labels)
    assert [names[found[dabs() & (code == CODES)][0]] for code in range(3)] == ["other", "#ffff00", "#ff00ff"]


def test_dabbed_and_complete_sheets_mix_and_a_lone_mineral_is_complete(labels):
    Image.fromarray(PHOTO[::-1]).save(labels.with_name("images") / "z.png")
    Image.fromarray(PAINTS[CODES * dabs()][::-1]).save(labels / "z.png")
    Image.fromarray(PAINTS[CODES * (CODES == 2)]).save(labels / "Schliff é 1.png")
    complete, dabbed = read_labelled(labels.with_name("images"), labels, Legend())
    np.testing.assert_array_equal(complete.labels, CODES * (CODES == 2))
    assert (dabbed.labels[::-1][~dabs()] == -1).all()


def test_half_painted_minerals_need_unpainted_to_settle_them(labels):
    mask = (CODES > 0) & (np.arange(208) % 20 < 11)
    Image.fromarray(PAINTS[CODES * mask]).save(labels / "Schliff é 1.png")
    with pytest.raises(InputError, match="Set UNPAINTED"):
        codes_read(labels)
    for choice, rest in (("other", 0), ("unlabelled", -1)):
        [found] = read_labelled(labels.with_name("images"), labels, Legend(), unpainted=choice)
        np.testing.assert_array_equal(found.labels, np.where(mask, CODES.astype(int), rest))
