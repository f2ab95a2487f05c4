"""Running an image network over a picture of any size, without seams."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from ...engine import journal
from ...geo.tiling import Tile, shrinking, tiles
from ..devices import reduced_precision

LARGEST_SIDE = 2048


def tiled_scores(
    network: Any, shape: tuple[int, int], read: Callable[[Tile], np.ndarray], side: int = LARGEST_SIDE
) -> Iterator[tuple[Tile, torch.Tensor, np.ndarray]]:
    """Each tile, its (output, row, column) scores, and where `read` gave NaN.

    Tiles lie on the network's lattice and are read with all that it can see, so each pixel's score is the one that
    a single pass would give.
    """
    halo, stride, device = network.halo, network.stride, next(network.parameters()).device
    network.eval()

    def score(tile: Tile) -> tuple[torch.Tensor, np.ndarray]:
        outer = tile.grown(halo).clipped(shape)
        values, inside = torch.from_numpy(read(outer)), tile.within(outer).slices
        gaps = values[0][inside].isnan().numpy()
        rim = (0, -outer.width % stride, 0, -outer.height % stride)
        values = torch.nn.functional.pad(values.nan_to_num_()[None], rim, "replicate")
        values = values.to(device, memory_format=torch.channels_last)
        with torch.inference_mode(), reduced_precision(device):
            return network(values)[0, :, *inside], gaps

    whole, done = shape[0] * shape[1] <= side**2, 0
    for tile, found in shrinking(score, tiles(shape, max(shape) if whole else side - 2 * halo), stride):
        yield tile, *found
        del found
        done += tile.height * tile.width
        journal.progress(done / (shape[0] * shape[1]))
