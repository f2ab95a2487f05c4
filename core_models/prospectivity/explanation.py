"""Which layers a score rests on."""

import numpy as np

from .scorer import Channels, Scorer

DONORS = 12
# Wide windows are costly to describe, so they get fewer donors.
DONOR_VALUES = 4_000


def contributions(channels: Channels, scorer: Scorer, cells: np.ndarray, background: np.ndarray) -> np.ndarray:
    """(cell, band): how far each score falls when one layer is swapped for that of ordinary ground."""
    count = int(np.clip(DONOR_VALUES // scorer.sample_size, 2, DONORS))
    samples, donors = np.split(channels.describe(scorer, np.vstack([cells, background[: 8 * count]])), [len(cells)])
    owners = channels.encoder.channel_bands
    falls = np.tile(scorer.score_samples(samples)[:, None], len(channels.encoder.bands))
    drawn = np.arange(count * len(cells)) % len(donors)
    swapped = np.repeat(samples, count, axis=0)
    for band in range(falls.shape[1]):
        original = swapped[:, owners == band]
        swapped[:, owners == band] = donors[:, owners == band][drawn]
        falls[:, band] -= scorer.score_samples(swapped).reshape(-1, count).mean(axis=1)
        swapped[:, owners == band] = original
    return falls


def drivers(falls: np.ndarray, names: list[str], most: int = 3) -> str:
    """The layers that raise one score most."""
    return ", ".join(names[band] for band in np.argsort(-falls)[:most] if falls[band] > max(0.1 * falls.max(), 0))
