"""Named spectra on shared bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .bands import LONGEST, SHORTEST, WIDEST_BRIDGE, Bands, resample

FULL_SCALES = (1, 100, 10_000, 65_535)
# Noise takes reflectance a little outside 0 to 1. Anything far outside marks a deleted channel.
LOWEST, HIGHEST = -0.5, 3.0


def full_scale(typical: float) -> float:
    """What a perfect reflector would read, from the upper quartile of the readings."""
    return next((scale for scale in FULL_SCALES if typical <= 1.5 * scale), FULL_SCALES[-1])


def reflectance(values: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    scaled = values / scale
    scaled[~((scaled > LOWEST) & (scaled < HIGHEST))] = np.nan
    return scaled


@dataclass
class Library:
    """`values` is (spectrum, band) reflectance from 0 to 1, with NaN for none."""

    bands: Bands
    values: np.ndarray
    minerals: list[str]
    specimens: list[str]

    @classmethod
    def of(
        cls, bands: Bands, readings: np.ndarray, minerals: list[str], specimens: list[str], scale: float | None = None
    ) -> Library:
        """From readings on any scale and bands in any order."""
        real = (row[(row > 0) & (row < 1e9)] for row in readings)
        scales = [scale or full_scale(np.quantile(row, 0.75) if len(row) else 1) for row in real]
        _, order = np.unique(bands.centres, return_index=True)
        return cls(
            bands[order], reflectance(readings[:, order].astype(float), np.array(scales)[:, None]), minerals, specimens
        )

    @classmethod
    def joined(cls, parts: Sequence[Library]) -> Library:
        """Spectra from different instruments are put on whole nanometres."""
        bands, values = parts[0].bands, [part.values for part in parts]
        if any(not np.array_equal(part.bands.centres, bands.centres) for part in parts):
            bands = Bands.at(np.arange(SHORTEST, LONGEST + 1))
            values = [part.on(bands) for part in parts]
        minerals, specimens = (
            [name for part in parts for name in getattr(part, key)] for key in ("minerals", "specimens")
        )
        return cls(bands, np.vstack(values), minerals, specimens)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> Library:
        return Library(
            self.bands, self.values[rows], [self.minerals[row] for row in rows], [self.specimens[row] for row in rows]
        )

    def on(self, target: Bands) -> np.ndarray:
        """Short runs of deleted channels are bridged."""
        values, centres = self.values.astype(np.float32), self.bands.centres
        for row in (row for row in values if 0 < np.isfinite(row).sum() < len(row)):
            known = centres[np.isfinite(row)]
            spans = np.diff(known, prepend=-np.inf, append=np.inf)[np.searchsorted(known, centres)]
            row[:] = np.where(
                np.isnan(row) & (spans <= WIDEST_BRIDGE), np.interp(centres, known, row[np.isfinite(row)]), row
            )
        return resample(values, self.bands.weights_onto(target))
