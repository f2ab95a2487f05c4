"""The fringe library, on arrays."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
import torch
import xarray as xr

import gossan
from gossan import fringes
from tests.builders import read


@pytest.fixture(scope="module")
def carbon():
    return fringes.simulate(5, size=160, pixel_size=0.06)


def test_the_example_in_the_docs(example):
    assert min(example["scores"][["length_precision", "length_recall"]]) > 0.8
    assert len(example["lines"]) != len(example["classical"])
    table = example["model"].validation_
    assert f"its precision is {table.model.fringe_precision:.0%}" in example["model"].verdict_
    assert f"chain's are {table.classical.fringe_precision:.0%}" in example["model"].verdict_


def test_a_saved_model_gives_the_same_lines(example):
    before = torch.random.get_rng_state()
    pd.testing.assert_frame_equal(fringes.extract(example["image"], model=example["path"]), example["lines"])
    assert torch.equal(before, torch.random.get_rng_state())


def test_the_toolbox_gives_the_same_results(carbon, tmp_path):
    (image, truth), files = carbon, {name: tmp_path / f"{name}.gpkg" for name in ("input", "reference")}
    gossan.run(
        "simulatefringes", seed=5, size=160, pixel_size=0.06, output=tmp_path / "a.tif", truth=files["reference"]
    )
    gossan.run("extractfringes", input=tmp_path / "a.tif", output=files["input"])
    gossan.run("fringebasemap", input=tmp_path / "a.tif", output=tmp_path / "b.tif")
    scores = gossan.run("comparefringes", **files, image=tmp_path / "a.tif", output=tmp_path / "c.csv")
    lines = fringes.extract(image)
    for frame, path in zip((lines, truth), files.values(), strict=True):
        pd.testing.assert_frame_equal(frame, geopandas.read_file(path), check_dtype=False)
    assert fringes.compare(lines, truth, image).to_dict().items() <= scores.items()
    np.testing.assert_array_equal(fringes.base_map(image), read(tmp_path / "b.tif")[0])


def test_lines_follow_the_coordinates_and_the_image_is_unchanged(carbon):
    grey = carbon[0].values.copy()
    plain = fringes.extract(grey, 0.06)
    np.testing.assert_array_equal(grey, carbon[0])
    centres = 0.06 * (np.arange(160) + 0.5)
    in_nanometres = fringes.extract(xr.DataArray(grey, {"y": centres, "x": 100 + centres}), 0.06)
    np.testing.assert_allclose(in_nanometres.length, plain.length_nm)
    np.testing.assert_allclose(
        in_nanometres.get_coordinates(), plain.get_coordinates().values * (0.06, -0.06) + (100, 0), atol=1e-9
    )
    np.testing.assert_allclose(
        fringes.extract(255 - grey, 0.06, fringes="bright").length_nm, plain.length_nm, atol=0.01
    )


def test_region_shortest_fringe_and_classes(carbon):
    region = geopandas.GeoDataFrame(geometry=[shapely.box(0, -160, 80, 0)])
    found = fringes.extract(carbon[0], region=region, min_length=0.8, classes={"long": 1.2, "short": 0})
    assert found.total_bounds[2] < 81 and 0.8 <= found.length_nm.min() < 1
    assert found.sheet_class.tolist() == np.where(found.length_nm < 1.2, "short", "long").tolist()


def test_compare_tells_precision_from_recall():
    lines = geopandas.GeoDataFrame(
        geometry=[shapely.LineString([(10, y), (50, y)]) for y in (-10.5, -20.5, -30.5, -40.5)]
    )
    scores = fringes.compare(lines[:1], lines, np.zeros((60, 60)), 0.05)
    assert scores.filter(like="precision").tolist() == [1, 1, 1]
    assert scores.filter(like="recall").tolist() == pytest.approx([0.25] * 3)


def test_a_base_map_marks_the_dark_or_the_bright_and_keeps_gaps():
    grey = np.tile(np.repeat([10.0, 100, 200, np.nan], 5), (6, 1))
    for polarity, expected in (("dark", [1, 0, 0, np.nan]), ("bright", [0, 0, 1, np.nan])):
        np.testing.assert_array_equal(fringes.base_map(grey, fringes=polarity, classes=3, kept=1)[3, 2::5], expected)


def test_fine_tuning_on_lists_and_a_warning_for_images_that_taught_it(example, carbon, log):
    images, labels = zip(carbon, fringes.simulate(6, size=160), strict=True)
    table = example["model"].validate(images[:1], labels[:1])
    direct = fringes.compare(fringes.extract(images[0]), labels[0], images[0])
    assert table.classical.length_recall == pytest.approx(direct.length_recall, abs=0.05)
    assert "overstate" not in log.text
    tuned = fringes.FringeFinder(start_model=example["path"], steps=2).fit(images, labels)
    assert "On 1 held-out labelled" in tuned.verdict_
    tuned.validate(images, labels)
    assert "learned from image 1, image 2" in log.text


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda image: fringes.extract(image.values), "Give PIXEL_SIZE"),
        (lambda image: fringes.extract(image[::2, ::2]), "Give PIXEL_SIZE"),
        (lambda image: fringes.extract(image, 0.12), "another scale"),
        (lambda image: fringes.extract(image, fringes="black"), "dark, bright"),
        (lambda image: fringes.extract(image.values.tolist()), "not a list"),
        (lambda image: fringes.FringeFinder().predict(image), "not trained"),
        (lambda image: fringes.FringeFinder().fit([image]), "both IMAGES and LABELS"),
        (lambda image: fringes.base_map(image, classes=3, kept=3), "KEPT must be"),
    ],
)
def test_bad_input_names_the_cause(carbon, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(carbon[0])
