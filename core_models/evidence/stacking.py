"""Several layers on one grid, as one stack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..engine import journal
from ..engine.errors import require_choice
from ..formats.naming import distinct
from ..geo import rasters
from ..geo.band import Band
from ..geo.grid import Grid
from ..geo.tiling import Tile, tiles
from ..specs import defaults
from .census import take_census
from .gaps import Gaps
from .scaling import fit_scaler


class Part(Protocol):
    name: str
    bands: list[Band]

    def read(self, tile: Tile) -> np.ndarray: ...


class Stack:
    """Bands that share a name get their layer's name in front."""

    def __init__(self, parts: Sequence[Part], grid: Grid) -> None:
        self.parts, self.grid, self.shape = parts, grid, grid.shape
        uses = Counter(band.name for part in parts for band in part.bands)
        owned = [(part.name, band) for part in parts for band in part.bands]
        names = [
            f"{layer}_{band.name}" if uses[band.name] > 1 and band.name != layer else band.name for layer, band in owned
        ]
        self.bands = [replace(band, name=name) for (_, band), name in zip(owned, distinct(names), strict=True)]

    def read(self, tile: Tile) -> np.ndarray:
        return np.concatenate([part.read(tile) for part in self.parts])

    def save(self, output: rasters.Target, scaling: str = defaults.STACK_SCALINGS[0]) -> None:
        require_choice("SCALING", scaling, defaults.STACK_SCALINGS)
        numeric, scaler = [index for index, band in enumerate(self.bands) if not band.is_category], None
        if scaling != "none":
            with journal.stage(0, 0.4):
                census = take_census(self, self.bands)
            names = [self.bands[index].name for index in numeric]
            scaler = fit_scaler(scaling, census.sample[numeric], census.extremes[numeric], names)
        gaps = Gaps(self.bands)
        with rasters.create(output, self.grid, self.bands) as write, journal.stage(0.4 if scaler else 0, 1):
            for tile in journal.counted(tiles(self.shape)):
                values = self.read(tile)
                gaps.add(values)
                if scaler:
                    values[numeric] = scaler(values[numeric])
                write(tile, values)
        if remark := gaps.report():
            journal.info(remark)
