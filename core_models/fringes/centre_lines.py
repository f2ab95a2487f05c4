"""The U-Net, taught to light up the centre line of each fringe."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from skimage.filters import apply_hysteresis_threshold
from torch.nn.functional import binary_cross_entropy_with_logits

from ..geo.tiling import Tile
from ..learning import training
from ..learning.arrays import Arrays
from ..learning.devices import reduced_precision
from ..learning.networks.starting import load_encoder
from ..learning.networks.tiled import tiled_scores
from ..learning.networks.unet import UNet, train_unet
from .examples import Example, random_tiles
from .field import Field
from .lines import Line
from .tracing import trace

SIDE, BATCH, RATE = 96, 12, 3e-3
THRESHOLDS = (0.55, 0.65)
TILE_SIDE = 1280


class CentreLineFinder:
    def __init__(self) -> None:
        self.network = UNet(1, shrink=1)

    def start_from(self, weights: Arrays) -> None:
        load_encoder(self.network.encoder, weights)

    def learn(
        self,
        examples: Iterator[Example],
        validation: Sequence[Example],
        steps: int,
        seconds: float,
        is_fine_tuning: bool,
        rng: np.random.Generator,
    ) -> training.Curve:
        tiles, device = random_tiles(examples, [SIDE], rng), self.network.opponents.device

        def planes(example: Example, tile: Tile) -> np.ndarray:
            stack = np.stack(
                [plane[tile.slices] for plane in (example.field.values, example.labels.heat, example.labels.known)]
            )
            stack = np.pad(stack, [(0, 0), (0, SIDE - tile.height), (0, SIDE - tile.width)])
            stack[0] *= rng.lognormal(0, 0.15)
            return np.rot90(stack[:, :: rng.choice([-1, 1])], int(rng.integers(4)), (1, 2))

        def losses() -> Iterator[torch.Tensor]:
            while True:
                values, heat, known = (
                    torch.from_numpy(np.stack([planes(*drawn) for drawn in islice(tiles, BATCH)]))
                    .to(device)
                    .split(1, 1)
                )
                with reduced_precision(device):
                    scores = self.network(_as_colour(values).contiguous(memory_format=torch.channels_last))
                yield binary_cross_entropy_with_logits(
                    scores.float(), heat, known, reduction="sum"
                ) / known.sum().clamp(min=1)

        return train_unet(self.network, losses(), steps, seconds, RATE / (4 if is_fine_tuning else 1))

    def ridges(self, field: Field) -> np.ndarray:
        heat = np.empty(field.values.shape, np.float32)

        def read(tile: Tile) -> np.ndarray:
            return _as_colour(torch.from_numpy(field.values[tile.slices])[None, None])[0].numpy()

        for tile, scores, _ in tiled_scores(self.network, field.values.shape, read, TILE_SIDE):
            heat[tile.slices] = scores[0].float().sigmoid().cpu().numpy()
        return heat

    def find(self, field: Field) -> list[Line]:
        heat = self.ridges(field)
        return trace(heat, apply_hysteresis_threshold(heat * field.material, *THRESHOLDS))


def _as_colour(values: torch.Tensor) -> torch.Tensor:
    """Grey, with the spread that the encoder expects."""
    return values.repeat(1, 3, 1, 1) / 2
