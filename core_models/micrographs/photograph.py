"""A labelled photograph in memory."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geo.tiling import ArrayBands
from .lighting import Palette
from .shading import BLOCK, Patches

UNLABELLED = -1


@dataclass
class Photograph:
    """`pixels` is (3, row, column) uint8. `labels` holds each pixel's place in the legend."""

    name: str
    pixels: np.ndarray
    labels: np.ndarray

    @property
    def bands(self) -> ArrayBands:
        return ArrayBands(self.pixels)

    @cached_property
    def patches(self) -> Patches:
        return Patches.of(self.bands)

    @cached_property
    def palette(self) -> Palette:
        return Palette.of(self.patches, np.pad(self.labels, (0, BLOCK), constant_values=UNLABELLED))

    @cached_property
    def fingerprint(self) -> str:
        """Recognises the photograph under any name, without giving away what it shows."""
        return hashlib.sha256(self.pixels[:, ::4, ::4].tobytes()).hexdigest()[:16]

    @cached_property
    def _areas(self) -> np.ndarray:
        return np.bincount(self.labels.ravel() + 1)[1:]

    def areas(self, count: int) -> np.ndarray:
        """Labelled pixels of each class. Ask only once the labels are settled."""
        return np.pad(self._areas, (0, count - len(self._areas)))
