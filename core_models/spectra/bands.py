"""An instrument's bands, and moving spectra from one instrument's to another's."""

from dataclasses import dataclass

import numpy as np

from ..engine.errors import InputError

SHORTEST, LONGEST = 350.0, 2500.0
# Bands further apart than this, and than their own widths, say nothing of what lies between them.
WIDEST_BRIDGE = 45.0
FWHM_PER_SIGMA = 2.3548
LEAST_BANDS = 4


def in_nanometres(wavelengths: np.ndarray) -> float:
    """The factor that makes them nanometres. Headers often omit or misspell the unit, and the size cannot mislead."""
    return 1000.0 if np.nanmax(wavelengths) < 100 else 1.0


@dataclass
class Bands:
    """Centres and full widths at half maximum, in the instrument's own order."""

    centres: np.ndarray
    widths: np.ndarray

    @classmethod
    def at(cls, centres: np.ndarray, widths: np.ndarray | None = None) -> Bands:
        """In micrometres or nanometres. Without widths, each band is as wide as the step to its nearer neighbour."""
        if np.isinf(centres).any():
            raise InputError(f"Wavelength number {np.isinf(centres).argmax() + 1} is infinite. Correct it in the file.")
        centres = np.round(centres * in_nanometres(centres), 4)
        if widths is not None and len(widths) == len(centres) and (widths > 0).all():
            return cls(centres, widths * (1000 if widths.max() < 0.4 else 1))
        distinct, order = np.unique(centres, return_inverse=True)
        steps = np.diff(distinct, prepend=-np.inf, append=np.inf)
        return cls(centres, np.minimum(steps[:-1], steps[1:]).clip(max=100)[order])

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, chosen: np.ndarray) -> Bands:
        return Bands(self.centres[chosen], self.widths[chosen])

    def __str__(self) -> str:
        return f"{self.centres.min():.0f} to {self.centres.max():.0f} nm"

    def weights_onto(self, target: Bands) -> np.ndarray:
        """(band, target band). A column sums to one, or is zero where these bands do not reach.

        A wider target is a Gaussian mean, and any other is interpolated.
        """
        order = np.argsort(self.centres, kind="stable")
        centres, widths = self.centres[order], self.widths[order]
        spare = (target.widths**2 - np.interp(target.centres, centres, widths) ** 2).clip(0)
        offsets = np.linspace(-2.5, 2.5, 61)
        places = target.centres + offsets[:, None] * np.sqrt(spare) / FWHM_PER_SIGMA
        upper = np.searchsorted(centres, places).clip(1, len(centres) - 1)
        below, above = places - centres[upper - 1], centres[upper] - places
        share = (below / (below + above).clip(1e-9)).clip(0, 1)
        bridged = (below >= 0) & (above >= 0) & (below + above <= np.maximum(WIDEST_BRIDGE, 1.5 * widths[upper]))
        near = (np.abs(below) <= widths[upper - 1] / 2) | (np.abs(above) <= widths[upper] / 2)
        share = np.where(bridged, share, share.round())
        gaussian = np.exp(-(offsets[:, None] ** 2) / 2)
        heights = gaussian / gaussian.sum() * (bridged | near)
        weights, columns = np.zeros((len(self), len(target))), np.arange(len(target))
        np.add.at(weights, (order[upper - 1], columns), heights * (1 - share))
        np.add.at(weights, (order[upper], columns), heights * share)
        total = weights.sum(axis=0)
        return (weights * (total > 0.45) / total.clip(1e-9)).astype(np.float32)


def resample(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """NaN where less than half of a target band's weight has values."""
    present = np.isfinite(values)
    total = weights.sum(axis=0) if present.all() else present.astype(np.float32) @ weights
    return np.where(present, values, 0) @ weights / np.where(total > 0.45, total, np.nan)


def general_bands() -> Bands:
    """The default model's bands: 5 nm apart where absorptions are sharp, and 10 nm apart where they are broad."""
    runs = ((400, 1340, 10), (1340, 1500, 5), (1500, 2100, 10), (2100, 2481, 5))
    centres = np.concatenate([np.arange(*run) for run in runs]).astype(float)
    return Bands(centres, np.gradient(centres) + 2)


def published_bands() -> Bands:
    return Bands.at(np.linspace(380, 2420, 511))


def within(bands: Bands, low: float, high: float) -> Bands:
    """Those in the range, in order and without repeats."""
    centres, first = np.unique(bands.centres, return_index=True)
    chosen = first[(centres >= max(low, SHORTEST)) & (centres <= min(high, LONGEST))]
    if len(chosen) < LEAST_BANDS:
        raise InputError(
            f"Fewer than {LEAST_BANDS} bands lie between {max(low, SHORTEST):g} and {min(high, LONGEST):g} nm."
        )
    return bands[chosen]
