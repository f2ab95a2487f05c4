"""Training and segmenting on simulated sections."""

import shutil
import time

import numpy as np
import pandas as pd
import pytest
import tifffile
import torch
from PIL import Image

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo.tiling import ArrayBands, Tile
from gossan.core_models.learning.model_file import load_model, read_model
from gossan.core_models.learning.networks.resnet import ResNet
from gossan.core_models.learning.networks.starting import load_encoder
from gossan.core_models.learning.pretrained import pretrained_weights
from gossan.core_models.micrographs import crops, recipes
from gossan.core_models.micrographs.lighting import Standard
from gossan.core_models.micrographs.model import MicrographModel
from gossan.core_models.micrographs.photograph import Photograph
from gossan.core_models.micrographs.published_network import PublishedUNet
from gossan.core_models.micrographs.simulation import simulate_section
from gossan.core_models.micrographs.training import held_out_photographs
from gossan.core_models.specs import defaults
from tests.builders import describe, north_up, read, write_raster

PIXELS, CODES = simulate_section((300, 420), np.random.default_rng(99))


def photographs(count, shape=(256, 320)):
    sections = (simulate_section(shape, np.random.default_rng(seed)) for seed in range(count))
    return [Photograph("", pixels, codes.astype(np.int16)) for pixels, codes in sections]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sections")
    gossan.run("demomicrographs", output=folder)
    (folder / "legend.csv").write_text(
        "code,name,colour\n3,<script>,lime\n6,=1+1,red\n300,galena,blue\n9,sphalerite,white\n"
    )
    results = gossan.run(
        "trainmicrograph",
        images=folder / "train_images",
        labels=folder / "train_labels",
        model=folder / "m.safetensors",
        legend=folder / "legend.csv",
        steps=140,
        report=folder / "r.html",
    )
    return folder, results


def segmented(demo, folder, pixels, **options):
    write_raster(folder / "in.tif", pixels, dtype=pixels.dtype, nodata=options.pop("nodata", None))
    gossan.run(
        "segmentmicrograph",
        input=folder / "in.tif",
        model=demo[0] / "m.safetensors",
        output=folder / "out.tif",
        **options,
    )
    return read(folder / "out.tif")[0]


def test_it_learns_and_keeps_the_codes_and_the_georeference(demo, tmp_path):
    assert demo[1]["accuracy"] > 0.85 and "held-out" in demo[1]["verdict"]
    found = segmented(
        demo, tmp_path, PIXELS, confidence=tmp_path / "c.tif", table=tmp_path / "t.csv", report=tmp_path / "r.html"
    )
    right = found == np.array([0, 3, 6, 300, 9])[CODES]
    assert right.mean() > 0.93
    assert describe(tmp_path / "out.tif").transform == north_up()
    confidence = read(tmp_path / "c.tif")[0]
    assert confidence[right].mean() > confidence[~right].mean() + 0.1
    table = pd.read_csv(tmp_path / "t.csv", index_col="code")
    np.testing.assert_allclose(table.percent[[0, 3, 6, 300, 9]], 100 * np.bincount(CODES.ravel()) / CODES.size, atol=2)
    assert table.mineral[6] == "'=1+1"
    assert all("<script>" not in path.read_text() for path in (tmp_path / "r.html", demo[0] / "r.html"))


def test_lighting_depth_and_blank_margins_change_little(demo, tmp_path):
    plain = segmented(demo, tmp_path, PIXELS)
    np.testing.assert_array_equal(segmented(demo, tmp_path, PIXELS * np.uint16(257)), plain)
    for gain in ((0.7, 0.7, 0.7), (1.08, 1, 0.85)):
        assert (
            segmented(demo, tmp_path, (PIXELS * np.reshape(gain, (3, 1, 1))).clip(0, 255).astype(np.uint8)) == plain
        ).mean() > 0.99
    margined = PIXELS.copy()
    margined[:, :, :50] = 0
    found = segmented(demo, tmp_path, margined, nodata=0)
    assert (found[:, :50] == 65535).all() and (found == plain)[:, 60:].mean() > 0.98
    assert segmented(demo, tmp_path, PIXELS[:, :5, :7]).shape == (5, 7)


def test_tiles_leave_no_seams(demo, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    model = load_model(demo[0] / "m.safetensors", MicrographModel, "cpu")
    picture = ArrayBands(np.tile(PIXELS, (1, 3, 3))[:, :830, :1001])
    [(_, _, whole)] = model.segment(picture)
    parts = list(model.segment(picture, side=2 * model.network.halo + 256))
    assert len(parts) == 16
    for tile, _, confidence in parts:
        np.testing.assert_allclose(confidence, whole[tile.slices], atol=1e-4)


def test_evaluation_knows_what_the_model_has_seen(demo, tmp_path, log):
    folder = demo[0]
    results = gossan.run(
        "evaluatemicrograph",
        images=folder / "test_images",
        labels=folder / "test_labels",
        model=folder / "m.safetensors",
        output=tmp_path / "e.csv",
        report=tmp_path / "e.html",
    )
    table = pd.read_csv(tmp_path / "e.csv")
    assert results["mean_iou"] == pytest.approx(table.iou.mean()) and results["mean_iou"] > 0.85
    assert table.pixels.sum() == 2 * 384 * 512 and "overstate" not in log.text
    gossan.run(
        "evaluatemicrograph",
        images=folder / "train_images",
        labels=folder / "train_labels",
        model=folder / "m.safetensors",
        output=tmp_path / "e.csv",
    )
    assert "overstate" in log.text


def test_continuing_adds_a_mineral_in_time_and_validates_only_on_new_photographs(demo, tmp_path, log):
    shutil.copy(demo[0] / "train_images" / "simulated_train_1.png", tmp_path / "old.png")
    Image.fromarray(np.zeros((384, 512), np.uint8)).save(tmp_path / "old_mask.png")
    for number, photograph in enumerate(photographs(2)):
        photograph.pixels[:, 50:120, 50:120], photograph.labels[50:120, 50:120] = np.array([[[60]], [[90]], [[190]]]), 5
        Image.fromarray(np.moveaxis(photograph.pixels, 0, -1)).save(tmp_path / f"{number}.png")
        Image.fromarray(np.array([0, 3, 6, 300, 9, 20], np.uint16)[photograph.labels]).save(
            tmp_path / f"{number}_mask.png"
        )
    options = {"start_model": demo[0] / "m.safetensors", "folds": 3, "max_minutes": 0.1}
    assert (
        "On 2 held-out"
        in gossan.run("trainmicrograph", images=tmp_path, labels=tmp_path, model=tmp_path / "m", **options)["verdict"]
    )
    header, _ = read_model(tmp_path / "m", "micrograph")
    assert [row[:2] for row in header["legend"][-2:]] == [[300, "galena"], [20, "class 20"]]
    assert len(header["seen"]) == 10


def test_the_schedule_follows_the_clock(monkeypatch):
    from gossan.core_models.learning import training

    weight, ticks, rates = torch.zeros(1, requires_grad=True), iter(range(1000)), []
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    optimiser = torch.optim.SGD([weight], 1)
    training.train(
        (weight.sum() for _ in range(10**6)), 10**6, optimiser, lambda done: rates.append(done) or 1, seconds=20
    )
    assert rates == pytest.approx(np.arange(20) / 20)


def test_exposure_white_balance_and_vignetting_are_recovered():
    standard = Standard.fit([photograph.palette for photograph in photographs(6)])
    pixels, codes = simulate_section((640, 800), np.random.default_rng(50))
    radius = np.hypot(*(np.indices(codes.shape) - np.array([[[320]], [[400]]]))) / 512
    spoilt = (pixels * np.array([[[0.62]], [[0.7]], [[0.78]]]) * (1 - 0.15 * radius**2)).astype(np.uint8)
    first, second = (
        standard.lighting(Photograph("", values, codes).patches).correct(values, Tile(0, 0, *codes.shape))[:, codes > 0]
        for values in (pixels, spoilt)
    )
    assert np.abs(first - second).mean() < 0.025


def test_the_encoder_gives_torchvisions_features():
    from torchvision.models import resnet18

    weights, ours, theirs = pretrained_weights(defaults.ENCODER), ResNet().eval(), resnet18().eval()
    load_encoder(ours, weights)
    load_encoder(theirs, weights)
    pixels = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(ours(pixels)[-1], torch.nn.Sequential(*list(theirs.children())[:7])(pixels))


def test_being_offline_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=r"offline.*give that folder as ENCODER"):
        pretrained_weights(defaults.ENCODER)
    with pytest.raises(InputError, match="missing"):
        pretrained_weights(str(tmp_path))


def test_published_has_the_papers_shapes():
    network, shapes = PublishedUNet(5).to("meta"), []
    for level in [*network.down, *network.up, network.head]:
        level.register_forward_hook(lambda _, __, values: shapes.append(tuple(values.shape[1:3])))
    network(torch.zeros(1, 3, 513, 513, device="meta"))
    down, up = [(32, 513), (64, 257), (128, 129), (256, 65), (256, 33)], [(128, 65), (64, 129), (32, 257), (32, 513)]
    assert shapes == [*down, *up, (5, 513)]


def test_published_learns(monkeypatch):
    monkeypatch.setattr(crops, "PUBLISHED_SIDE", 33)
    monkeypatch.setattr(recipes, "PUBLISHED_PART", 8)
    torch.manual_seed(0)
    network = PublishedUNet(5).to(memory_format=torch.channels_last)
    curve = recipes.train_published(
        network, crops.published_crops(photographs(6), 8, np.random.default_rng(0)), 50, np.inf
    )
    assert np.mean([loss for _, loss in curve[-5:]]) < curve[0][1] - 0.25


def test_a_scale_bar_is_left_out_and_the_tiffs_scale_reaches_the_grains(demo, tmp_path):
    plain, picture = segmented(demo, tmp_path, PIXELS), np.moveaxis(PIXELS, 0, -1).copy()
    picture[275:283, 300:400] = 255
    tifffile.imwrite(tmp_path / "a.tif", picture, imagej=True, resolution=(4, 4), metadata={"unit": "micron"})
    gossan.run(
        "segmentmicrograph",
        input=tmp_path / "a.tif",
        model=demo[0] / "m.safetensors",
        output=tmp_path / "b.tif",
        table=tmp_path / "b.csv",
    )
    found = read(tmp_path / "b.tif")[0]
    kept = found != 65535
    assert not kept[275:283, 300:400].any() and kept.mean() > 0.985 and (found == plain)[kept].mean() > 0.99
    gossan.run("measuregrains", input=tmp_path / "b.tif", output=tmp_path / "g.gpkg", table=tmp_path / "c.csv")
    for name in ("b.csv", "c.csv"):
        assert pd.read_csv(tmp_path / name).area_um2.sum() == pytest.approx(kept.sum() / 16, rel=1e-3)


def test_copies_of_a_photograph_are_held_out_together():
    originals = photographs(4, (128, 160))
    copies = [
        Photograph("", (np.rot90(own.pixels, turns, (1, 2)) * 0.8).astype(np.uint8), np.rot90(own.labels, turns))
        for turns, own in enumerate(originals)
    ]
    everything = originals + copies
    assert sorted(held_out_photographs(everything, 5, 4, 0)) == [[0, 4], [1, 5], [2, 6], [3, 7]]
    assert sorted(held_out_photographs(everything, 5, 4, 0, [copies[1].fingerprint])) == [[0, 4], [2, 6], [3, 7]]
