"""The same minerals as another specimen, grain size or instrument would show them."""

import numpy as np
import torch

from .bands import Bands
from .screening import WATER_VAPOUR
from .shapes import DARKEST, smoother

FINE = Bands.at(np.arange(350.0, 2501, 5))
DETECTOR_JOINS = (1000, 1800)
BLURS = (0.1, 3, 5, 7)
RANDOM_CURVES = 2048

# Standard deviations of the logarithms of the depth of all absorptions, their relative depths, and the brightness.
GRAIN, BALANCE, GAIN = 0.4, 0.4, 0.15
# The strength of an added continuum and of an impurity, relative to the spectrum's own contrast.
CONTINUUM, IMPURITY = 0.45, 0.5
# The most of the view that a featureless neighbour fills.
DILUTION = 0.6
WETNESS, NOISE = 0.02, 0.001
SHIFT, DRIFT = 1.5, 8  # nm
BLEND_CHANCE, GAP_CHANCE = 0.5, 0.3
ADSORBED_WATER = ((1425, 25, 0.3), (1470, 45, 0.15), (1915, 22, 0.7), (1965, 50, 0.5), (2650, 200, 1.5))


class Variation:
    """Draws varied copies of spectra on the FINE bands, as the model's bands would record them."""

    def __init__(self, spectra: np.ndarray, classes: np.ndarray, bands: Bands, rng: np.random.Generator) -> None:
        self.rng, self.classes, self.bands = rng, classes, bands
        known = np.isfinite(spectra)
        filled = np.array(
            [np.interp(FINE.centres, FINE.centres[ok], row[ok]) for row, ok in zip(spectra, known, strict=True)]
        )
        self.logs = np.log(filled.clip(DARKEST)).astype(np.float32)
        weights = FINE.weights_onto(bands)
        self.unknown = known @ weights < 0.5
        self.instruments = [(smoother(FINE.centres, sigma) @ weights).astype(np.float32) for sigma in BLURS]
        self.members = [np.flatnonzero(classes == index) for index in range(classes.max() + 1)]
        self.minerals = np.flatnonzero(classes > 0)
        self.curves = {scale: self._smooth_curves(scale) for scale in (150, 400)}
        self.white_noise = rng.standard_normal((RANDOM_CURVES, len(bands)), np.float32)
        self.water = (
            np.array([np.exp(-(((FINE.centres - at) / sigma) ** 2) / 2) * depth for at, sigma, depth in ADSORBED_WATER])
            .sum(axis=0)
            .astype(np.float32)
        )

    def _smooth_curves(self, scale: float) -> np.ndarray:
        """Smooth random curves of unit spread."""
        knots = np.arange(-500, 3400, scale / 2)
        curves = self.rng.standard_normal((RANDOM_CURVES, len(knots))) @ np.exp(
            -(((knots[:, None] - FINE.centres) / scale) ** 2)
        )
        return (curves / curves.std()).astype(np.float32)

    def draw(self, rows: np.ndarray) -> torch.Tensor:
        rng, count = self.rng, len(rows)

        def normal(spread: float) -> np.ndarray:
            return spread * rng.standard_normal((count, 1), np.float32)

        def sometimes(chance: float) -> np.ndarray:
            return (rng.random((count, 1)) < chance) * rng.random((count, 1), np.float32)

        def curve(scale: int) -> np.ndarray:
            return self.curves[scale][rng.integers(RANDOM_CURVES, size=count)]

        def contrast(values: np.ndarray) -> np.ndarray:
            return np.abs(np.diff(values[:, 40::2])).mean(axis=1, keepdims=True) + 1e-5

        logs, is_mineral = self.logs[rows], self.classes[rows, None] > 0
        same_mineral = [
            self.members[index][int(at * len(self.members[index]))]
            for index, at in zip(self.classes[rows], rng.random(count), strict=True)
        ]
        logs += (self.logs[same_mineral] - logs) * sometimes(BLEND_CHANCE) * is_mineral
        # An impurity or a neighbour in the field of view: never strong enough to be the answer.
        other, own = self.logs[rng.choice(self.minerals, count)], contrast(logs)
        logs += (
            (other - other.mean(axis=1, keepdims=True))
            * (own / contrast(other)).clip(max=3)
            * sometimes(0.6)
            * IMPURITY
        )
        level = logs.mean(axis=1, keepdims=True)
        # Grain size deepens all absorptions, and chemistry some more than others.
        rises = np.diff(logs, prepend=logs[:, :1]) * np.exp(normal(GRAIN) + BALANCE * curve(400))
        logs = rises.cumsum(axis=1)
        own = contrast(logs)
        logs += own * CONTINUUM * (normal(20) * curve(400) + normal(5) * curve(150)) + normal(0.02) * curve(400)
        logs -= self.water * (normal(WETNESS) + np.abs(normal(WETNESS / 2)))
        # Crystal-field bands move far more with composition than vibrational ones do with calibration.
        shifts = normal(SHIFT) + curve(400) * (
            1 + DRIFT * (FINE.centres < 1300) * np.hanning(2 * len(FINE))[len(FINE) :]
        ).astype(np.float32)
        logs += rises * shifts / 5
        for join in DETECTOR_JOINS:
            logs[:, np.searchsorted(FINE.centres, join) + rng.integers(-6, 7) :] += normal(0.02) * sometimes(0.3)
        logs += level * np.exp(normal(GRAIN / 2)) - logs.mean(axis=1, keepdims=True) + normal(GAIN) - sometimes(0.1)
        values = np.exp(logs)
        values += (values.mean(axis=1, keepdims=True) - values) * sometimes(0.3) * DILUTION
        return torch.from_numpy(self._recorded(values, rows, NOISE * np.exp(normal(1))))

    def _recorded(self, values: np.ndarray, rows: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Blurred, noisy, and lacking the bands that field and airborne instruments lose."""
        rng, centres, count = self.rng, self.bands.centres, len(rows)
        parts = np.array_split(values, len(BLURS))
        recorded = np.vstack([part @ instrument for part, instrument in zip(parts, self.instruments, strict=True)])
        recorded += (
            self.white_noise[rng.integers(RANDOM_CURVES, size=count)]
            * noise
            * np.sqrt(recorded.mean(axis=1, keepdims=True))
        )
        missing, outdoors = self.unknown[rows], rng.random((count, 1)) < GAP_CHANCE
        for start, end in WATER_VAPOUR:
            missing |= (
                outdoors
                & (centres > start + rng.normal(0, 15, (count, 1)))
                & (centres < end + rng.normal(0, 20, (count, 1)))
            )
        span = np.ptp(centres)
        missing |= (
            centres < centres[0] + span * (rng.random((count, 1)) < GAP_CHANCE) * 0.45 * rng.random((count, 1)) ** 3
        )
        missing |= centres > centres[-1] - span * (rng.random((count, 1)) < GAP_CHANCE) * 0.04 * rng.random((count, 1))
        recorded[missing] = np.nan
        return recorded
