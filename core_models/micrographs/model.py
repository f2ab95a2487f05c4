"""A trained network with all that it needs to segment a photograph."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import torch

from ..engine import journal
from ..geo.tiling import Bands, Tile
from ..learning import training
from ..learning.arrays import Arrays, group, grouped
from ..learning.devices import choose_device
from ..learning.legend import Legend
from ..learning.metrics import Confusion
from ..learning.networks.tiled import tiled_scores
from ..learning.networks.unet import UNet
from .crops import PUBLISHED_CENTRE
from .lighting import Standard
from .photograph import Photograph
from .published_network import PublishedUNet
from .shading import Patches

NETWORKS = {"unet": UNet, "published": PublishedUNet}
# Without its rim this is a whole number of GeoTIFF blocks, and it keeps a mosaic under 2 GB in float32.
TILE = 1920
# The paper's network keeps 32 channels at full size.
PUBLISHED_TILE = 1024


@dataclass
class MicrographModel:
    """`seen` has the fingerprints of the photographs that it learned from, and `validation` its held-out counts."""

    KIND: ClassVar[str] = "micrograph"

    method: str
    legend: Legend
    network: Any
    standard: Standard | None = None
    seen: list[str] = field(default_factory=list)
    validation: Confusion | None = None

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        header: dict[str, Any] = {"method": self.method, "legend": self.legend.pack(), "seen": self.seen}
        header["validation"] = self.validation and self.validation.counts.tolist()
        standard = self.standard.arrays() if self.standard else {}
        return header, grouped(network=training.weights_of(self.network), standard=standard)

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: Arrays, device: str) -> MicrographModel:
        legend, standard = Legend.unpack(header["legend"]), group(arrays, "standard")
        network = NETWORKS[header["method"]](len(legend))
        training.load_weights(network, group(arrays, "network"))
        network.to(choose_device(device), memory_format=torch.channels_last)
        validation = header["validation"] and Confusion(np.array(header["validation"]))
        return cls(
            header["method"], legend, network, Standard(**standard) if standard else None, header["seen"], validation
        )

    @property
    def skill(self) -> str:
        if not self.validation:
            return "The model was not validated, so nothing is known of its skill."
        return (
            f"On photographs held out of its training, the model got {self.validation.accuracy:.1%} of pixels right "
            f"(mean IoU {self.validation.mean_iou:.2f}). A mineral that it was not taught is named as the nearest one "
            "that it was."
        )

    def segment(self, picture: Bands, side: int | None = None) -> Iterator[tuple[Tile, np.ndarray, np.ndarray]]:
        """Each tile, its places in the legend (-1 where the picture is blank), and the network's confidence."""
        lighting = None
        if self.standard:
            patches = Patches.of(picture)
            if self.standard.is_coloured and patches.is_grey:
                journal.warn("A photograph is grey, but the model learned from colour. Expect many errors.")
            lighting = self.standard.lighting(patches)
            del patches

        def read(tile: Tile) -> np.ndarray:
            return lighting.correct(picture.read(tile), tile) if lighting else picture.read(tile) - PUBLISHED_CENTRE

        side = side or (TILE if lighting else PUBLISHED_TILE)
        for tile, scores, gaps in tiled_scores(self.network, picture.shape, read, side):
            places, confidence = np.empty(tile.shape, np.int16), np.empty(tile.shape, np.float32)
            for start in range(0, tile.height, 64):
                rows = slice(start, start + 64)
                best = scores[:, rows].float().contiguous().softmax(0).max(0)
                confidence[rows], places[rows] = best.values.cpu().numpy(), best.indices.cpu().numpy()
            del scores
            places[gaps], confidence[gaps] = -1, np.nan
            yield tile, places, confidence

    def places(self, photograph: Photograph) -> np.ndarray:
        places = np.empty_like(photograph.labels)
        for tile, found, _ in self.segment(photograph.bands):
            places[tile.slices] = found
        return places
