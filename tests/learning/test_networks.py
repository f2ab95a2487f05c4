"""Whole-grid evaluation against window-by-window evaluation."""

import numpy as np
import pytest
import torch
from scipy import ndimage

from gossan.core_models.engine.errors import InputError
from gossan.core_models.prospectivity.context import Context
from gossan.core_models.prospectivity.window_network import WindowNetwork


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


def test_context_is_a_triangular_mean_and_deviation_that_skips_gaps():
    block = np.random.default_rng(0).random((2, 40, 50), np.float32)
    block[:, 15:22, 20:30] = np.nan
    context, present = Context(block, 3), ~np.isnan(block[0])
    kernel = np.outer(*[np.bartlett(17)] * 2)
    mean, square = (
        ndimage.convolve(np.nan_to_num(block[1]) ** power, kernel) / ndimage.convolve(present * 1.0, kernel)
        for power in (1, 2)
    )
    np.testing.assert_allclose(context.summaries[1, 3], mean[7:-7, 7:-7], atol=1e-5)
    np.testing.assert_allclose(context.summaries[1, 6], np.sqrt(square - mean**2)[7:-7, 7:-7], atol=1e-5)
