"""Whether an image shows a lattice at all, and at the spacing of carbon.

Tracing draws plausible lines on any grainy picture. Layers differ from grain in that they repeat, which puts a ring in
the power spectrum. The power of noise, however blurred, only falls towards finer periods.
"""

import numpy as np
from scipy import fft, ndimage, special

from ..engine import journal
from ..engine.errors import InputError
from ..engine.runtime import THREADS
from ..geo.tiling import tiles
from .field import PIXEL, Field

SIDE, BLOCK = 256, 32  # pixels
LONGEST, BANDS_IN_OCTAVE, OCTAVES = 2.0, 12, 4
PERIODS = LONGEST / 2 ** ((np.arange(BANDS_IN_OCTAVE * OCTAVES) + 0.5) / BANDS_IN_OCTAVE)
# Each band is pooled with its neighbours, since the ring of a disordered carbon is broad.
POOLED = 5
# The probability that a band's true power lies beyond the limit that is put on it.
SIGNIFICANCE = 2e-3
# A square blur leaves faint rings too, with less than this share of the power at longer periods.
FAINTEST = 0.03
# Beside a stronger ring, such as a metal's, the carbon's must have this share of its excess.
LEAST_OF_STRONGEST = 0.25
# Disorder and defocus move the ring well beyond the layers' spacing, but not as far as twice graphite's.
CARBON_PERIODS, USUAL_SPACING = (0.28, 0.62), 0.39  # nm


def has_lattice(field: Field, name: str, pixel: float) -> bool:
    """A lattice whose spacing cannot be carbon's is an error."""
    excess = ring_powers(field.values)
    if not excess.any():
        return False
    of_carbon = (CARBON_PERIODS[0] <= PERIODS) & (CARBON_PERIODS[1] >= PERIODS)
    if excess[of_carbon].max() < LEAST_OF_STRONGEST * excess.max():
        period = PERIODS[excess.argmax()]
        raise InputError(
            f"The spacing suggests another scale: with pixels of {pixel:g} nm, the fringes of '{name}' are about "
            f"{period:.2f} nm apart. Carbon's are 0.34 to 0.45 nm apart, which needs pixels of about "
            f"{pixel * USUAL_SPACING / period:.2g} nm. Check PIXEL_SIZE against the scale bar. If it is right, turn "
            "CHECK_LATTICE off."
        )
    journal.info(f"The spectrum of '{name}' has a ring at about {PERIODS[(excess * of_carbon).argmax()]:.2f} nm.")
    return True


def ring_powers(values: np.ndarray) -> np.ndarray:
    """For each of PERIODS, the excess power of a ring that peaks there, else 0.

    Squares are also judged alone, so that a small particle on a wide support is not missed.
    """
    shape = np.minimum(values.shape, SIDE)
    rows, columns = (np.arange(side) / (2 * side * PIXEL) for side in shape)
    octaves = np.log2((LONGEST * np.hypot(rows[:, None], columns)).clip(1e-9))
    bands = (np.floor(BANDS_IN_OCTAVE * octaves).clip(-1, len(PERIODS)) + 1).astype(int).ravel()

    def summed(weights: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(bands, weights, len(PERIODS) + 2)[1:-1].astype(float)
        return ndimage.convolve1d(sums, np.ones(POOLED), mode="constant")

    corners = [np.minimum(tile[:2], values.shape - shape) for tile in tiles(values.shape, SIDE)]
    squares = [values[row : row + shape[0], column : column + shape[1]] for row, column in corners]
    powers = np.array([summed(fft.dctn(square, workers=THREADS).ravel() ** 2) for square in squares])
    counts = summed(None)
    excess = _excess(powers.sum(axis=0), counts, _effective_area(values) / shape.prod(), SIGNIFICANCE)
    if not excess.any() and len(squares) > 1:
        for square, power in zip(squares, powers, strict=True):
            excess += _excess(power, counts, _effective_area(square) / square.size, SIGNIFICANCE / len(squares))
    return excess


def _effective_area(values: np.ndarray) -> float:
    """The pixels that carry the contrast. Blank ground adds no evidence."""
    energies = np.array([np.mean(values[tile.slices] ** 2, dtype=float) for tile in tiles(values.shape, BLOCK)])
    return values.size * energies.mean() ** 2 / (np.mean(energies**2) or 1)


def _excess(powers: np.ndarray, counts: np.ndarray, squares: float, significance: float) -> np.ndarray:
    """How far each peak's lower confidence limit exceeds the troughs on both sides. Noise power is chi-squared."""
    mean, freedom = powers / counts.clip(1), (counts * squares).clip(1)
    least, most = (mean * freedom / special.chdtri(freedom, tail) for tail in (significance, 1 - significance))
    most[counts == 0] = np.inf
    floor = np.maximum(np.minimum.accumulate(most), np.minimum.accumulate(most[::-1])[::-1])
    is_peak = (mean == ndimage.maximum_filter1d(mean, POOLED)) & (mean > FAINTEST * np.maximum.accumulate(mean))
    return (least - floor).clip(0) * counts * is_peak
