"""Whole-grid evaluation against window-by-window evaluation."""

import numpy as np
import pytest
import torch
from scipy import ndimage

from gossan.core_models.engine.errors import InputError
from gossan.core_models.learning.light_adamw import LightAdamW
from gossan.core_models.learning.training import train, warm_then_fall
from gossan.core_models.prospectivity.methods.features import Scales
from gossan.core_models.prospectivity.methods.window_network import WindowNetwork


@pytest.mark.parametrize(
    ("window", "stride", "stages", "seen"),
    [(48, 1, 4, 46), (24, 1, 3, 22), (12, 1, 2, 10), (48, 2, 2, 37), (48, 3, 2, 36), (64, 1, 4, 62), (4, 1, 1, 4)],
)
def test_the_dense_pass_equals_every_window(window, stride, stages, seen):
    torch.manual_seed(0)
    network, grid = WindowNetwork(3, 3, window, 8, stride), torch.randn(1, 3, window + 5, window + 8)
    assert (len(network.stages), network.seen) == (stages, seen)
    windows = grid.unfold(2, window, 1).unfold(3, window, 1)[0].permute(1, 2, 0, 3, 4).flatten(0, 1)
    expected = network(windows).reshape(6, 9)
    torch.testing.assert_close(network.dense(grid)[0, :6, :9], expected, atol=1e-5, rtol=0)
    with torch.no_grad():
        torch.testing.assert_close(network.dense(grid)[0, :6, :9], expected, atol=1e-5, rtol=0)


def test_a_window_too_small_for_its_stride_is_refused():
    with pytest.raises(InputError, match="at least 6 cells"):
        WindowNetwork(3, 3, 5, 8, 3)


def test_features_are_triangular_means_and_deviations_that_skip_gaps():
    block = np.random.default_rng(0).random((2, 150, 160), np.float32)
    block[:, 70:77, 75:85] = np.nan
    scales, present = Scales(0, 6), ~np.isnan(block[0])

    def mean(level, power=1):
        def smooth(values):
            kernel = np.bartlett(2 ** (level + 1) + 1)
            return ndimage.convolve1d(ndimage.convolve1d(values, kernel, 0), kernel, 1)

        with np.errstate(invalid="ignore"):
            return (smooth(np.nan_to_num(block[1]) ** power) / smooth(present * 1.0))[63:-63, 63:-63]

    features = scales.features(block)[1]
    expected = {3: mean(3), 5: (mean(2, 2) - mean(2) ** 2) ** 0.25, 8: mean(1) - mean(5), 9: mean(2) - mean(6)}
    for feature, values in expected.items():
        here = present[63:-63, 63:-63]
        np.testing.assert_allclose(features[feature][here], values[here], atol=1e-4)


def test_the_light_optimiser_takes_the_steps_of_torchs_own():
    def fitted(optimiser_for):
        slow, fast = (torch.linspace(-1, end, 5).requires_grad_() for end in (1, 3))
        losses = (((slow * fast).sin() - 0.3).square().sum() for _ in range(30))
        train(losses, 30, optimiser_for(slow, fast), warm_then_fall)
        return torch.cat([slow, fast]).detach()

    light = fitted(lambda slow, fast: LightAdamW([([slow], 0.01), ([fast], 0.1)], 0.2))
    own = fitted(
        lambda slow, fast: torch.optim.AdamW(
            [{"params": [slow], "lr": 0.01}, {"params": [fast]}], 0.1, weight_decay=0.2
        )
    )
    assert torch.equal(light, own) and light[0] != -1
