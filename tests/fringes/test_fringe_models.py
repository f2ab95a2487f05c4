"""Training fringe finders."""

import json
from itertools import islice

import geopandas
import numpy as np
import pytest
import shapely
import torch

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.fringes import centre_lines, mask_rcnn
from gossan.core_models.fringes.examples import Example, Labels, simulated_examples
from gossan.core_models.fringes.field import Field
from gossan.core_models.fringes.hrtem import Micrograph
from gossan.core_models.fringes.labelled_fringes import as_example, read_labelled
from gossan.core_models.fringes.lines import length
from gossan.core_models.fringes.matching import compare
from gossan.core_models.fringes.model import FringeModel
from gossan.core_models.fringes.training import Trainer, split_images
from gossan.core_models.learning.model_file import read_model
from gossan.core_models.learning.training import Budget


@pytest.fixture(scope="module")
def folder(tmp_path_factory, example):
    folder = tmp_path_factory.mktemp("fringes")
    for seed, name in enumerate("ab"):
        gossan.run(
            "simulatefringes",
            output=folder / f"{name}.tif",
            size=200,
            pixel_size=0.06,
            seed=seed,
            truth=folder / f"{name}.gpkg",
        )
    example["model"].save(folder / "m.safetensors")
    return folder


def test_it_learns_from_simulation_and_says_so(folder, tmp_path):
    gossan.run(
        "extractfringes",
        input=folder / "a.tif",
        output=tmp_path / "f.gpkg",
        model=folder / "m.safetensors",
        report=tmp_path / "r.html",
    )
    scores = gossan.run(
        "comparefringes",
        input=tmp_path / "f.gpkg",
        reference=folder / "a.gpkg",
        image=folder / "a.tif",
        output=tmp_path / "c.csv",
    )
    assert min(scores["length_precision"], scores["length_recall"]) > 0.8
    assert "not its skill on real images" in (tmp_path / "r.html").read_text()


def test_training_with_no_images_reports_its_skill_on_simulated_ones(tmp_path):
    results = gossan.run("trainfringes", model=tmp_path / "m", steps=1, report=tmp_path / "r.html")
    assert "On 6 simulated image(s)" in (tmp_path / "r.html").read_text()
    # One step cannot beat the classical chain, so the verdict is a warning.
    assert results["fringe_recall"] < 0.1 and results["warnings"] == [results["verdict"]]


def test_fringes_cross_tile_edges_once_and_whole(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    gossan.run("simulatefringes", output=tmp_path / "s.tif", size=460, order=0.8)
    found = []
    for side in (1280, 448):
        monkeypatch.setattr(centre_lines, "TILE_SIDE", side)
        gossan.run(
            "extractfringes", input=tmp_path / "s.tif", output=tmp_path / "f.gpkg", model=folder / "m.safetensors"
        )
        found.append(geopandas.read_file(tmp_path / "f.gpkg").length_nm)
    assert len(found[0]) > 200
    np.testing.assert_allclose(*found, atol=0.01)


def test_fine_tuning_and_a_round_trip_through_coco(folder, tmp_path):
    options = {"start_model": folder / "m.safetensors", "steps": 6}
    results = gossan.run(
        "trainfringes", model=tmp_path / "m", images=folder, labels=folder, coco=tmp_path / "coco", **options
    )
    assert "On 1 held-out labelled" in results["verdict"] and len(read_model(tmp_path / "m", "fringe")[0]["seen"]) == 2
    assert (
        "nothing is known"
        in gossan.run(
            "trainfringes",
            model=tmp_path / "again",
            images=folder,
            labels=folder,
            start_model=tmp_path / "m",
            max_minutes=0.01,
        )["verdict"]
    )
    document = json.loads((tmp_path / "coco" / "annotations.json").read_text())
    assert {128, 192} <= {image["width"] for image in document["images"]}
    tiles = {image.name: lines for image, lines in read_labelled(tmp_path / "coco", tmp_path / "coco", 0.06)}
    whole = read_labelled(folder, folder, None)[0][1]
    inner = [line for line in whole if line.max() < 185 and line.min() > 3 and length(line) > 8]
    assert compare(tiles["a_192_0_0"], inner, np.ones((200, 200), bool))[0].figures()["fringe_recall"] > 0.97
    with pytest.raises(InputError, match="METHOD 'unet'"):
        gossan.run("trainfringes", model=tmp_path / "m", method="mask_rcnn", **options)


def test_only_the_digitised_part_counts_as_labelled(folder, tmp_path):
    lines = geopandas.read_file(folder / "a.gpkg")
    lines[lines.within(shapely.box(0, -200, 100, 0))].to_file(tmp_path / "a.fgb")
    known = as_example(*read_labelled(folder, tmp_path, None)[0], False).labels.known
    assert known[30:190, 20:90].all() and not known[:, 120:].any()


def test_the_light_mask_rcnn_learns_and_its_instances_lie_on_the_fringes():
    torch.manual_seed(0)
    finder, rng = mask_rcnn.InstanceFinder(False), np.random.default_rng(0)
    pictures, targets = next(finder._batches(simulated_examples(rng), rng))
    assert pictures[0][0][targets[0]["masks"].any(0).bool()].mean() > 0.5
    curve = finder.learn(simulated_examples(rng), [], 14, np.inf, False, rng)
    assert curve[-1][1] < 0.8 * curve[0][1]


def test_published_is_resnet_101_with_nine_anchors_and_two_rates(monkeypatch):
    monkeypatch.setattr(mask_rcnn, "BATCH", 1)
    finder, rng, rates = mask_rcnn.InstanceFinder(True), np.random.default_rng(0), []
    assert len(finder.network.backbone.body.layer3) == 23 and finder.sides == (128, 192)
    assert set(finder.network.rpn.anchor_generator.num_anchors_per_location()) == {9}
    finder.sides = (32,)
    finder.network.roi_heads.fg_bg_sampler.batch_size_per_image = 8
    monkeypatch.setattr(torch.optim.SGD, "zero_grad", lambda self: rates.append(self.param_groups[0]["lr"]))
    assert len(finder.learn(simulated_examples(rng), [], 2, np.inf, False, rng)) == 2
    assert sorted(set(rates)) == [0.0001, 0.002]


class Witness:
    """A finder that notes which images it is shown before it is tested."""

    def __init__(self):
        self.learned, self.checked, self.tested = set(), set(), False

    def learn(self, examples, checks, *_):
        if self.tested:
            self.learned_later = {example.name for example in islice(examples, 200)}
        else:
            self.learned |= {example.name for example in islice(examples, 60)}
            self.checked |= {example.name for example in checks}
        return [(1, 0.0)]

    def find(self, field):
        self.tested = True
        return []


@pytest.mark.parametrize("count", [2, 3, 6])
def test_the_images_that_score_a_model_neither_teach_it_nor_choose_its_weights(count):
    rng, examples = np.random.default_rng(0), []
    for number in range(count):
        values, known = rng.normal(size=(64, 64)).astype(np.float32), np.ones((64, 64), bool)
        labels = Labels([np.array([[5.0, 5], [5, 40]])], known)
        for name, copy in ((f"{number}", values), (f"{number} mirrored", values[::-1])):
            examples.append(Example(name, Field(copy, known, np.ones(2)), labels))
    witness = Witness()
    tests, _ = Trainer(FringeModel("published", witness), Budget(1, 3), 0).run(examples, is_new=False)
    tested, checked, learned = (
        {name[0] for name in names} for names in ([test.name for test in tests], witness.checked, witness.learned)
    )
    assert tested and learned and bool(checked) == (count > 2)
    assert sorted([*tested, *checked, *learned]) == [str(number) for number in range(count)]
    assert witness.learned_later == {example.name for example in examples}


def test_tiles_of_an_image_are_held_out_together():
    rng, line = np.random.default_rng(0), np.array([[5.0, 5], [5, 40]])
    names = ["a_128_0_0", "a_128_0_128", "b_png.rf.12ab", "b_png.rf.34cd", "c_128_0_0", "c_192_0_0"]
    images = [Micrograph(name, rng.normal(size=(64, 64)), None, 0.055) for name in names]
    split = split_images([as_example(image, [line], False) for image in images], FringeModel("unet", None), 0)
    assert [len(part) for part in split] == [2, 0, 4] and split.test[0].name == split.test[1].name
