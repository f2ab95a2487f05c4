"""Tiles to learn from, out of labelled images or the simulator."""

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geo.tiling import Tile
from ..specs.fringes import Imaging
from .field import PIXEL, Field
from .lines import Line, clipped, distance_map
from .simulation import Carbon, Specimen, grow_specimen, photograph

SIMULATED_SIDE = 256
SPECIMENS, PHOTOGRAPHS_OF_EACH, TILES_OF_EACH = 40, 6, 12
LINE_SIGMA = 1.0  # pixels
IMAGING_RANGES = {
    "defocus": (32, 48),
    "resolution": (0.21, 0.3),
    "overlap": (0.05, 0.45),
    "amorphous": (0.2, 0.65),
    "noise": (0.1, 0.5),
}


@dataclass
class Labels:
    """At the field's scale. `known` is where every fringe is labelled."""

    lines: list[Line]
    known: np.ndarray

    @cached_property
    def heat(self) -> np.ndarray:
        """1 on a centre line, falling to 0 beside it."""
        return np.exp(-(distance_map(self.lines, self.known.shape, 3 * LINE_SIGMA) ** 2) / (2 * LINE_SIGMA**2))

    @cached_property
    def boxes(self) -> np.ndarray:
        return np.array([[*line.min(axis=0), *line.max(axis=0)] for line in self.lines]).reshape(-1, 4)

    def lines_in(self, tile: Tile) -> list[Line]:
        """Counted from the tile's corner."""
        corner = np.array(tile[:2])
        touching = ((self.boxes[:, 2:] >= corner) & (self.boxes[:, :2] < corner + tile.shape)).all(axis=1)
        return clipped([self.lines[row] - corner for row in np.flatnonzero(touching)], self.known[tile.slices])


@dataclass
class Example:
    """Tiles of one image share its name."""

    name: str
    field: Field
    labels: Labels

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(np.packbits(self.field.values > 0).tobytes()).hexdigest()[:16]


def random_carbon(rng: np.random.Generator) -> Carbon:
    usual = Carbon.of_order(rng.uniform(0.05, 0.85), 1 if rng.random() < 0.8 else rng.uniform(0.4, 0.9))
    spread = np.exp(rng.uniform(-0.3, 0.3, 3))
    return replace(
        usual,
        length=usual.length * spread[0],
        curvature=usual.curvature * spread[1],
        disorder=usual.disorder * spread[2],
    )


def random_imaging(rng: np.random.Generator) -> Imaging:
    return Imaging(**{name: rng.uniform(*limits) for name, limits in IMAGING_RANGES.items()})


def simulated_examples(rng: np.random.Generator) -> Iterator[Example]:
    """Endless. Growing a specimen costs more than photographing it, so each is used several times."""
    shape, specimens = (SIMULATED_SIDE,) * 2, deque[tuple[Specimen, Labels]](maxlen=SPECIMENS)
    while True:
        specimen = grow_specimen(shape, PIXEL, random_carbon(rng), rng)
        specimens.append((specimen, Labels(specimen.lines, np.ones(shape, bool))))
        for specimen, labels in (
            specimens[chosen] for chosen in rng.integers(len(specimens), size=PHOTOGRAPHS_OF_EACH)
        ):
            yield Example("simulated", Field.of(photograph(specimen, random_imaging(rng), rng), PIXEL), labels)


def labelled_examples(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[Example]:
    areas = np.array([example.labels.known.sum() for example in examples])
    while True:
        yield examples[rng.choice(len(examples), p=areas / areas.sum())]


def random_tiles(
    examples: Iterator[Example], sides: Sequence[int], rng: np.random.Generator
) -> Iterator[tuple[Example, Tile]]:
    """Each lies around a labelled fringe of one of the latest examples."""
    recent: deque[Example] = deque(maxlen=SPECIMENS)
    for newest in (example for example in examples if example.labels.lines):
        recent.append(newest)
        for _ in range(TILES_OF_EACH):
            example = recent[rng.integers(len(recent))]
            side, shape = int(rng.choice(sides)), np.array(example.labels.known.shape)
            anchor = example.labels.lines[rng.integers(len(example.labels.lines))][0]
            corner = (anchor - side * rng.uniform(0.1, 0.9, 2)).clip(0, (shape - side).clip(0)).astype(int)
            yield example, Tile.square(corner, side).clipped(example.labels.known.shape)
