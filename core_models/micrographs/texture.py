"""How much there is of each mineral, and what it touches."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..engine import journal
from ..geo.tiling import Tile, tiles
from ..learning.legend import Legend

# Steps along rows and columns overstate a boundary that runs every way by 4 / pi.
LENGTH_OF_A_STEP = np.pi / 4
TILE_SIDE = 2048


@dataclass
class Texture:
    """In pixels. `contacts[a, b]` is the length of a's boundary that lies against b."""

    areas: np.ndarray
    contacts: np.ndarray

    @classmethod
    def measure(cls, places: Callable[[Tile], np.ndarray], shape: tuple[int, int], legend: Legend, gap: int) -> Texture:
        """Polishing leaves a dark line between grains, so up to `gap` pixels of background are looked across."""
        areas: Counter[int] = Counter()
        contacts: Counter[int] = Counter()
        for tile in journal.counted(tiles(shape, TILE_SIDE)):
            block = places(tile.grown(gap + 1))
            background = np.array([*(entry.is_background for entry in legend.entries), False])
            inner = tile.within(tile.grown(gap + 1))
            own = block[inner.slices]
            areas.update(dict(enumerate(np.bincount(own[own >= 0]).tolist())))
            for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                beyond = [
                    block[Tile(inner.row + down * far, inner.column + across * far, *tile.shape).slices]
                    for far in range(1, gap + 2)
                ]
                edge = (own != beyond[0]) & (own >= 0) & (beyond[0] >= 0)
                mineral, other = own[edge].astype(np.int64), beyond[0][edge]
                for further in (step[edge] for step in beyond[1:]):
                    other = np.where(background[other] & (further >= 0), further, other)
                keys, counts = np.unique((mineral * 2**16 + other)[mineral != other], return_counts=True)
                contacts.update(dict(zip(keys.tolist(), counts.tolist(), strict=True)))
        order = range(len(legend))
        steps = [[contacts[mineral * 2**16 + other] for other in order] for mineral in order]
        return cls(np.array([areas[place] for place in order]), LENGTH_OF_A_STEP * np.array(steps))


def passing_sizes(diameters: np.ndarray, shares: tuple[float, ...]) -> list[float]:
    """The diameters below which these shares of the mineral's area lie."""
    if not len(diameters):
        return [np.nan] * len(shares)
    return np.quantile(diameters, shares, weights=diameters**2, method="inverted_cdf").tolist()
