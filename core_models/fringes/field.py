"""An image made ready for tracing: one scale, dark fringes, even contrast, and no vacuum or scale bar."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from ..engine import journal
from ..engine.errors import InputError
from ..engine.runtime import THREADS
from ..micrographs.scale_bars import level_rectangles
from .lines import Line

PIXEL = 0.055  # nm
COARSEST_PIXEL, FINEST_PIXEL = 0.17, 0.001
MOST_PIXELS = 8192**2
BACKGROUND = 0.8  # nm
FRINGE_PERIODS = (0.28, 0.55)
# Material has at least this share of the image's strongest fringe contrast, judged over this many nanometres.
LEAST_CONTRAST, CONTRAST_OVER = 0.22, 0.45
# That measure spills this far into the vacuum, where the edge's Fresnel rings lie. The edge is where the power
# falls to this share of the greatest nearby.
SPILL, EDGE_POWER = 0.75, 0.26
# Noise has as much power at finer periods as at the fringes', or nearly; carbon has far less.
FINE_PERIODS, LEAST_EXCESS = (0.17, 0.22), 2.5


def band_pass(values: np.ndarray, shortest: float, longest: float) -> np.ndarray:
    """Keeps periods between these nanometres. The cosine transform mirrors the edges, so they do not ring."""
    rows, columns = (np.arange(side, dtype=np.float32) / (2 * side * PIXEL) for side in values.shape)
    frequency = np.hypot(rows[:, None], columns)
    ring = 1 / (1 + (frequency * shortest) ** 8) * (1 - 1 / (1 + (frequency * longest) ** 8))
    return fft.idctn(fft.dctn(values, workers=THREADS) * ring, workers=THREADS)


def local_mean(values: np.ndarray, nanometres: float) -> np.ndarray:
    """Nearly a Gaussian of this sigma, at a cost that does not grow with it."""
    for _ in range(3):
        values = ndimage.uniform_filter(values, 2 * round(nanometres / PIXEL) + 1)
    return values


def scale_bars(grey: np.ndarray) -> np.ndarray:
    """Scale bars, with room for their lettering: solid, sharp, level rectangles of black or white.

    Electron counts have no fixed white, as a photograph has, so here ink is the darkest or brightest 4% of the range.
    """
    covered, (low, high) = np.zeros(grey.shape, bool), (np.nanmin(grey), np.nanmax(grey))
    least = max(grey.shape[1] // 25, 20)
    for extreme in (grey <= low + 0.04 * (high - low), grey >= high - 0.04 * (high - low)):
        for rows, columns in level_rectangles(extreme, (3, least | 1), 0.97, edges="reflect"):
            beside = grey[[max(rows.start - 1, 0), min(rows.stop, len(grey) - 1)], columns]
            is_sharp = np.abs(beside.mean(axis=1) - grey[rows, columns].mean()).max() > 0.2 * (high - low)
            if is_sharp:
                reach = round(min(0.4 * (columns.stop - columns.start), 0.08 * len(grey)))
                covered[
                    max(rows.start - reach, 0) : rows.stop + reach,
                    max(columns.start - reach // 3, 0) : columns.stop + reach // 3,
                ] = True
    return covered


def _resized(values: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """By the cosine transform, which neither blurs nor aliases."""
    if tuple(shape) == values.shape:
        return values
    return fft.idctn(fft.dctn(values, norm="forward", workers=THREADS), s=shape, norm="forward", workers=THREADS)


def _material(values: np.ndarray, clear: np.ndarray) -> tuple[np.ndarray, float]:
    """Where there is carbon, and the spread of its fringes."""
    power = band_pass(values, *FRINGE_PERIODS) ** 2
    nearby = local_mean(power, CONTRAST_OVER)
    vacuum = clear & (nearby <= LEAST_CONTRAST**2 * np.quantile(nearby, 0.98))
    # Only wide vacuum counts, so that faint ground inside a particle is still searched.
    side = 2 * round(SPILL / PIXEL) + 1
    beside_vacuum = ndimage.maximum_filter(ndimage.minimum_filter(vacuum, side), 2 * side + 1)
    material = clear & ~(beside_vacuum & (vacuum | (nearby < EDGE_POWER * ndimage.maximum_filter(nearby, side))))
    if material.any():
        fringes, fine = power[material].mean(), (band_pass(values, *FINE_PERIODS)[material] ** 2).mean()
        rings = [shortest**-2 - longest**-2 for shortest, longest in (FRINGE_PERIODS, FINE_PERIODS)]
        if fringes / rings[0] > LEAST_EXCESS * fine / rings[1]:
            return material, float(np.sqrt(fringes))
    return np.zeros_like(clear), 1.0


@dataclass
class Field:
    """`values` is positive on fringes, with unit spread over the material. `zoom` is its enlargement."""

    values: np.ndarray
    material: np.ndarray
    zoom: np.ndarray

    @classmethod
    def of(cls, grey: np.ndarray, pixel: float, bright: bool = False) -> Field:
        if not FINEST_PIXEL <= pixel <= COARSEST_PIXEL:
            raise InputError(
                f"A pixel of {pixel:g} nm cannot be right for lattice fringes. It must be from {FINEST_PIXEL} to "
                f"{COARSEST_PIXEL} nm."
            )
        shape = np.maximum(
            np.round(np.array(grey.shape) * (pixel / PIXEL if abs(pixel / PIXEL - 1) > 0.03 else 1)), 4
        ).astype(int)
        if shape.prod() > MOST_PIXELS:
            raise InputError(
                f"The image is {grey.shape[1] * pixel:.0f} x {grey.shape[0] * pixel:.0f} nm, and the limit is "
                f"{MOST_PIXELS**0.5 * PIXEL:.0f} nm square. Cut it into parts."
            )
        if np.isnan(grey).all():
            raise InputError("The image has no pixel with a value.")
        covered = scale_bars(grey)
        if covered.any():
            journal.info(f"A scale bar and the ground around it are left out: {covered.mean():.1%} of the image.")
        covered |= np.isnan(grey)
        typical, *limits = np.quantile(grey[~covered] if not covered.all() else 0, (0.5, 0.0005, 0.9995))
        # X-rays leave single pixels far brighter than anything else.
        values = _resized((np.where(covered, typical, grey).clip(*limits) - typical).astype(np.float32), shape.tolist())
        zoom = shape / grey.shape
        clear = ~covered[
            np.ix_(*(((np.arange(side) + 0.5) / scale).astype(int) for side, scale in zip(shape, zoom, strict=True)))
        ]
        values = (values - local_mean(values, BACKGROUND)) * (1 if bright else -1)
        material, spread = _material(values, clear)
        return cls(values / spread, material, zoom)

    def to_image(self, lines: Sequence[Line]) -> list[Line]:
        return [(line + 0.5) / self.zoom - 0.5 for line in lines]

    def from_image(self, lines: Sequence[Line]) -> list[Line]:
        return [(line + 0.5) * self.zoom - 0.5 for line in lines]
