"""Endless batches of augmented crops, as (n, 3, side, side) inputs and (n, side, side) labels."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.functional import interpolate

from ..geo.tiling import Tile
from .lighting import OPPONENTS, Lighting
from .photograph import UNLABELLED, Photograph

Batch = tuple[torch.Tensor, torch.Tensor]

SIDE, BATCH = 192, 8
# So many pixels of each class in each photograph are kept as possible centres.
CANDIDATES = 2000
ZOOM = 0.25
# Brightness and the two tints: the usual error of the lighting estimate, and its rare failures.
JITTER, LARGE_JITTER, LARGE_JITTER_SHARE = np.array([0.03, 0.012, 0.005]), np.array([0.25, 0.05, 0.02]), 0.05
CONTRAST = 0.05
PUBLISHED_SIDE, PUBLISHED_SHIFT = 513, 32
PUBLISHED_CENTRE = 128


def balanced_crops(
    photographs: Sequence[Photograph], lightings: Sequence[Lighting], count: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """Each class is at the centre of as many crops as any other, however rare it is."""
    areas = np.array([photograph.areas(count) for photograph in photographs]).T
    probabilities = np.sqrt(areas[areas.any(axis=1)])
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    candidates = [
        [_candidates(photograph.labels == index, rng) for photograph in photographs]
        for index in np.flatnonzero(areas.any(axis=1))
    ]

    def crop() -> Batch:
        wanted = rng.integers(len(probabilities))
        chosen = rng.choice(len(photographs), p=probabilities[wanted])
        photograph, side = photographs[chosen], round(SIDE * np.exp(rng.uniform(-ZOOM, ZOOM)))
        centre = np.unravel_index(rng.choice(candidates[wanted][chosen]), photograph.labels.shape)
        corner = np.clip(centre - rng.integers(side, size=2), 0, (np.array(photograph.labels.shape) - side).clip(0))
        tile = Tile.square(corner, side).clipped(photograph.labels.shape)
        values = lightings[chosen].correct(photograph.bands.read(tile), tile)
        jitter = rng.normal(0, LARGE_JITTER if rng.random() < LARGE_JITTER_SHARE else JITTER)
        values += np.linalg.solve(OPPONENTS, jitter).astype(np.float32)[:, None, None]
        values *= np.float32(rng.lognormal(0, CONTRAST))
        pixels, labels = _randomly_flipped(*_padded(values, photograph.labels[tile.slices], side), rng)
        return (
            interpolate(pixels[None], SIDE, mode="bilinear")[0],
            interpolate(labels[None, None].float(), SIDE, mode="nearest-exact")[0, 0],
        )

    while True:
        yield _stacked([crop() for _ in range(BATCH)])


def published_crops(photographs: Sequence[Photograph], size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Crops at the corners and the centre, with flips, shifts, noise and colour jitter."""
    side = min(PUBLISHED_SIDE, max(max(photograph.labels.shape) for photograph in photographs))

    def crop() -> Batch:
        photograph = photographs[int(rng.integers(len(photographs)))]
        room = (np.array(photograph.labels.shape) - side).clip(0)
        anchor = rng.choice([(0, 0), (0, 1), (1, 0), (1, 1), (0.5, 0.5)])
        corner = (anchor * room + rng.uniform(-PUBLISHED_SHIFT, PUBLISHED_SHIFT, 2)).clip(0, room).astype(int)
        tile = Tile.square(corner, side).clipped(photograph.labels.shape)
        values = photograph.bands.read(tile) * (rng.uniform(0.85, 1.15) * rng.uniform(0.95, 1.05, (3, 1, 1)))
        values = (values + rng.normal(0, rng.uniform(0, 4), values.shape) - PUBLISHED_CENTRE).astype(np.float32)
        return _randomly_flipped(*_padded(values, photograph.labels[tile.slices], side), rng)

    while True:
        yield _stacked([crop() for _ in range(size)])


def _candidates(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    found = np.flatnonzero(mask)
    return rng.choice(found, CANDIDATES) if len(found) > CANDIDATES else found


def _padded(values: np.ndarray, labels: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    rim = [(0, side - length) for length in labels.shape]
    return np.pad(values, [(0, 0), *rim], "edge"), np.pad(labels, rim, constant_values=UNLABELLED)


def _randomly_flipped(values: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> Batch:
    flips, swap = [axis for axis in (-1, -2) if rng.random() < 0.5], rng.random() < 0.5
    first, second = (torch.from_numpy(array).flip(flips).transpose(-1, -1 - swap) for array in (values, labels))
    return first, second


def _stacked(crops: Sequence[Batch]) -> Batch:
    pixels, labels = map(torch.stack, zip(*crops, strict=True))
    return pixels.contiguous(memory_format=torch.channels_last), labels.long()
