"""Named spectra on shared bands."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .bands import LONGEST, SHORTEST, WIDEST_BRIDGE, Bands, resample

FULL_SCALES = (1, 100, 10_000, 65_535)
# Noise takes reflectance a little outside 0 to 1. Anything far outside marks a deleted channel.
LOWEST, HIGHEST = -0.5, 3.0
# Even magnetite and coal reflect more than this.
DARKEST = 0.008


def full_scale(typical: float) -> float:
    """What a perfect reflector would read, from the upper quartile of the readings."""
    return next((scale for scale in FULL_SCALES if typical <= 1.5 * scale), FULL_SCALES[-1])


def full_scales(readings: np.ndarray) -> np.ndarray:
    """For each spectrum of a file. A dark one has the scale of the rest, unless it can only be on another."""
    real = (row[(row > 0) & (row < 1e9)] for row in readings)
    typical = np.array([np.quantile(row, 0.75) if len(row) else 1 for row in real])
    shared, own = full_scale(float(np.median(typical))), np.array([full_scale(value) for value in typical])
    return np.where((own < shared) & (typical > max(1, DARKEST * shared)), shared, own)


def reflectance(values: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    scaled = values / scale
    scaled[~((scaled > LOWEST) & (scaled < HIGHEST))] = np.nan
    return scaled


@dataclass
class Library:
    """`values` is (spectrum, band) reflectance from 0 to 1, with NaN for none.

    `attributes` has a text for each spectrum under each heading, such as its hole and its depth.
    """

    bands: Bands
    values: np.ndarray
    minerals: list[str]
    specimens: list[str]
    attributes: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        bands: Bands,
        readings: np.ndarray,
        minerals: list[str],
        specimens: list[str],
        scale: float | None = None,
        attributes: dict[str, list[str]] | None = None,
    ) -> Library:
        """From readings on any scale and bands in any order."""
        scales = scale or full_scales(readings)[:, None]
        _, order = np.unique(bands.centres, return_index=True)
        values = reflectance(readings[:, order].astype(float), scales)
        return cls(bands[order], values, minerals, specimens, attributes or {})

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
        # Hole and HOLE are one column, under the spelling that came first.
        headings = {heading.casefold(): heading for part in parts[::-1] for heading in part.attributes}
        attributes: dict[str, list[str]] = {
            headings[heading.casefold()]: [] for part in parts for heading in part.attributes
        }
        for part in parts:
            own = {headings[heading.casefold()]: texts for heading, texts in part.attributes.items()}
            for heading, texts in attributes.items():
                texts += own.get(heading) or [""] * len(part)
        return cls(bands, np.vstack(values), minerals, specimens, attributes)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> Library:
        minerals, specimens, *columns = (
            [texts[row] for row in rows] for texts in (self.minerals, self.specimens, *self.attributes.values())
        )
        attributes = dict(zip(self.attributes, columns, strict=True))
        return Library(self.bands, self.values[rows], minerals, specimens, attributes)

    def label(self, row: int) -> str:
        """What to call a spectrum: its specimen, else what stands beside it, such as its hole and depth."""
        beside = [texts[row] for texts in self.attributes.values() if texts[row]]
        return self.specimens[row] or " ".join(beside[:3]) or f"row {row + 1}"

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
