"""What each network is shown in training, and what is said of the result."""

from itertools import islice

import numpy as np
import pytest

from gossan import micrographs
from gossan.core_models.geo.tiling import Tile
from gossan.core_models.micrographs import crops, training
from gossan.core_models.micrographs.lighting import Lighting, Standard
from gossan.core_models.micrographs.photograph import Photograph
from gossan.core_models.micrographs.simulation import COLOURS


def test_no_network_is_tested_on_what_it_or_its_forerunner_learned_from(monkeypatch):
    tested, trial_of = {}, training.Trial.of

    def recorded(model, photograph, classes):
        tested[photograph.fingerprint] = model.seen
        return trial_of(model, photograph, classes)

    def count_trainings(network, *_, **__):
        network.head.bias.data += 1000
        return [(1, 0.0)]

    monkeypatch.setattr(training.Trial, "of", recorded)
    monkeypatch.setattr(training.recipes, "train_default", count_trainings)
    images, labels = zip(*(micrographs.simulate(seed, (96, 128)) for seed in range(4)), strict=True)
    fitted = micrographs.Segmenter(encoder="none", folds=2).fit(images, labels)
    assert sorted(tested) == fitted.model_.seen and len(tested) == 4
    assert all(own not in seen and len(seen) == 2 for own, seen in tested.items())
    # The saved network went on from the last fold's.
    assert fitted.model_.network.head.bias.mean().item() == pytest.approx(2000, abs=10)
    assert "It is unreliable for" in fitted.verdict_


def test_a_rare_mineral_is_in_half_of_the_crops():
    labels = np.zeros((1000, 1000), np.int16)
    labels[500:510, 500:510] = 1
    photograph = Photograph("", np.full((3, *labels.shape), 100, np.uint8), labels)
    lighting = Lighting(np.zeros((8, 8), np.float32), np.zeros(4))
    batches = islice(crops.balanced_crops([photograph], [lighting], 2, np.random.default_rng(0)), 10)
    assert 0.35 < np.mean([bool(crop.any()) for _, batch in batches for crop in batch]) < 0.7


def test_one_mineral_is_as_bright_in_the_corners_as_in_the_middle():
    rows, columns = np.indices((768, 768))
    codes = (1 + (rows // 192 + columns // 192) % 2).astype(np.int16)
    light = 1 - 0.3 * ((rows / 384 - 1) ** 2 + (columns / 384 - 1) ** 2) / 2
    photograph = Photograph("", (np.moveaxis(COLOURS[codes], -1, 0) * light).round().astype(np.uint8), codes)
    lighting = Standard.fit([photograph.palette]).lighting(photograph.patches)
    corrected = lighting.correct(photograph.pixels, Tile(0, 0, *codes.shape))
    assert corrected[1, codes == 1].std() < np.log(light[codes == 1]).std() / 3
