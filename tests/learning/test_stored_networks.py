"""Format-1 models of the image and spectral networks must go on giving the same answers.

Whole ones are too large to keep, so each stored file holds its header and small arrays, and only the shapes of the
large ones. Those are filled from a generator whose stream NumPy never changes.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open

from gossan.core_models.engine.errors import InputError
from gossan.core_models.fringes.field import Field
from gossan.core_models.fringes.model import FringeModel
from gossan.core_models.geo.tiling import ArrayBands
from gossan.core_models.learning.model_file import load_model
from gossan.core_models.micrographs.model import MicrographModel
from gossan.core_models.spectra.model import Identifier

STORED = Path(__file__).parents[1] / "stored" / "networks"
CPU = "cpu"


def filled(arrays, shapes):
    rng = np.random.RandomState(0)
    return arrays | {
        name: (rng.standard_normal(shape) / np.prod(shape[1:]) ** 0.5).astype("f4") for name, shape in shapes.items()
    }


def answers(header, arrays):
    rows, columns = np.indices((96, 128))
    if header["kind"] == "micrograph":
        pixels = np.array([(204, 194, 166), (106, 108, 104), (178, 158, 104)])[(rows // 40 + columns // 50) % 3]
        pixels = np.moveaxis(pixels, -1, 0) * (0.9 - rows / 2000)
        return next(MicrographModel.unpack(header, arrays, CPU).segment(ArrayBands(pixels)))[2][::9, ::9]
    if header["kind"] == "fringe":
        grey = 120 + 40 * np.sin(rows * 0.8 + columns * 0.4 + np.sin(columns / 20))
        return FringeModel.unpack(header, arrays, CPU).finder.ridges(Field.of(grey, 0.055))[::9, ::9]
    model = Identifier.unpack(header, arrays, CPU)
    return model.identify(
        0.6 - 0.2 * np.exp(-(((model.bands.centres - [[2165], [2205], [2335]]) / 20) ** 2))
    ).probabilities


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.stem)
def test_the_answers_are_unchanged(path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    with safe_open(path, "numpy") as file:
        header, shapes, expected = (json.loads(file.metadata()[key]) for key in ("gossan", "shapes", "answers"))
        found = answers(header, filled(file.get_tensors(), shapes))
    assert np.ptp(expected) > 0.01
    np.testing.assert_allclose(found, expected, atol=5e-4)


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.stem)
def test_a_file_that_lacks_weights_is_called_damaged(path):
    with safe_open(path, "numpy") as file:
        kind = json.loads(file.metadata()["gossan"])["kind"]
    with pytest.raises(InputError, match="is damaged"):
        load_model(path, next(own for own in (MicrographModel, FringeModel, Identifier) if kind == own.KIND), CPU)
