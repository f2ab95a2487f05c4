"""Filters of a magnetic spectrum. Lengths are metres, and angles degrees clockwise from the grid's north."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..engine.errors import InputError
from ..specs import defaults
from .spectrum import Spectrum, Waves

# Level errors are taken to vary over more than this many line spacings along a line,
# and under this many across the lines.
CORRUGATION_ALONG, CORRUGATION_ACROSS = 30, 4
HARMLESS_GAIN = 2


class Direction(NamedTuple):
    inclination: float  # positive downwards
    declination: float


def angle_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In degrees, between (..., inclination or declination) directions."""
    (dip, bearing), (other_dip, other_bearing) = (np.moveaxis(np.radians(side), -1, 0) for side in (first, second))
    cosine = np.sin(dip) * np.sin(other_dip) + np.cos(dip) * np.cos(other_dip) * np.cos(bearing - other_bearing)
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


def reduce_to_pole(
    spectrum: Spectrum,
    field: Direction | np.ndarray,
    magnetisation: Direction | None = None,
    max_gain: float = defaults.MAX_GAIN,
) -> None:
    """Change the spectrum to what vertical field and magnetisation would give.

    A field that turns over the grid is (row, column, inclination or declination), at nodes spread evenly from corner
    to corner. Each cell then blends the reductions for the nodes around it.

    Near the magnetic equator, features striking north-south are barely recorded, and restoring them
    fully would stretch noise into stripes. Past `max_gain` the gain falls away again instead, and
    it does so sooner at wavelengths where the grid holds little but noise.
    """
    nodes = np.array(field, float, ndmin=3)
    pairs = [(node, magnetisation or node) for node in map(Direction._make, nodes.reshape(-1, 2).tolist())]
    for inclination, _ in (direction for pair in pairs for direction in pair):
        if not abs(inclination) <= 90:
            raise InputError(f"An inclination lies between -90 and 90 degrees, so it cannot be {inclination:g}.")

    azimuths = np.linspace(0, np.pi, 720)
    weakest = min(np.abs(_distortion(pair, Waves(np.sin(azimuths), np.cos(azimuths)))).min() for pair in pairs)
    limits = None
    if weakest < 1 / HARMLESS_GAIN and max_gain > HARMLESS_GAIN:
        wavenumbers, power = radial_power(spectrum)
        noise = max(np.median(power[len(power) * 3 // 4 :]), 1e-300)
        limits = wavenumbers, np.sqrt(power / noise).clip(HARMLESS_GAIN, max_gain)

    def response(pair: tuple[Direction, Direction], waves: Waves) -> np.ndarray:
        limit = np.interp(waves.radial, *limits).astype(np.float32) if limits else np.float32(max_gain)
        seen = _distortion(pair, waves)
        return seen.conj() * np.maximum(np.abs(seen), 1 / limit) ** -2

    spectrum.apply([partial(response, pair) for pair in pairs], nodes.shape[:2])


def _distortion(directions: tuple[Direction, Direction], waves: Waves) -> np.ndarray:
    """What a field and a magnetisation do to the spectrum that vertical ones would give."""
    radial = waves.radial
    product, reach = np.ones((), np.complex64), np.maximum(radial, np.float32(1e-30))
    for inclination, declination in directions:
        down, level = float(np.sin(np.radians(inclination))), float(np.cos(np.radians(inclination)))
        product = product * (down + 1j * (level * waves.along(declination) / reach))
    return np.where(radial, product, 1)


def field(spectrum: Spectrum) -> np.ndarray:
    return spectrum.filtered(lambda _: 1.0, spectrum.regional)


def upward_continuation(spectrum: Spectrum, height: float) -> np.ndarray:
    if height < 0:
        raise InputError(f"Heights of upward continuation cannot be negative, as {height:g} is.")
    return spectrum.filtered(lambda waves: _decay(waves.radial * float(height)), spectrum.regional)


def directional_derivative(spectrum: Spectrum, azimuth: float) -> np.ndarray:
    return spectrum.filtered(lambda waves: 1j * waves.along(azimuth), spectrum.regional_slope(azimuth))


def vertical_derivative(spectrum: Spectrum) -> np.ndarray:
    """Positive downwards, so that it is high over a source."""
    return spectrum.filtered(lambda waves: waves.radial)


def total_horizontal_gradient(spectrum: Spectrum) -> np.ndarray:
    return np.hypot(directional_derivative(spectrum, 90), directional_derivative(spectrum, 0))


def analytic_signal(vertical: np.ndarray, horizontal: np.ndarray) -> np.ndarray:
    return np.hypot(vertical, horizontal)


def tilt(vertical: np.ndarray, horizontal: np.ndarray) -> np.ndarray:
    """In degrees."""
    return np.degrees(np.arctan2(vertical, horizontal))


def low_pass(spectrum: Spectrum, shortest: float) -> np.ndarray:
    return spectrum.filtered(lambda waves: _gaussian(waves.radial, shortest), spectrum.regional)


def high_pass(spectrum: Spectrum, longest: float) -> np.ndarray:
    return spectrum.filtered(lambda waves: 1 - _gaussian(waves.radial, longest))


def band_pass(spectrum: Spectrum, shortest: float, longest: float) -> np.ndarray:
    if shortest >= longest:
        raise InputError(f"The shortest wavelength ({shortest:g} m) must be below the longest ({longest:g} m).")
    return spectrum.filtered(lambda waves: _gaussian(waves.radial, shortest) * (1 - _gaussian(waves.radial, longest)))


def decorrugate(spectrum: Spectrum, line_azimuth: float, line_spacing: float) -> np.ndarray:
    """Without the features that are long along the flight lines and narrow across them."""

    def response(waves: Waves) -> np.ndarray:
        long_along = _gaussian(waves.along(line_azimuth), CORRUGATION_ALONG * line_spacing)
        across = np.abs(waves.along(line_azimuth + 90)) * CORRUGATION_ACROSS * line_spacing / (2 * np.pi)
        return 1 - long_along * (1 - 1 / (1 + np.minimum(across, 1e3) ** 6))

    return spectrum.filtered(response, spectrum.regional)


def radial_power(spectrum: Spectrum) -> tuple[np.ndarray, np.ndarray]:
    """Wavenumbers (radians a metre) up to Nyquist, and the mean power density in the ring around each."""
    sides = np.hypot(*spectrum.steps)
    width = 2 * np.pi / (sides * spectrum.shape[::-1]).min()
    radial = spectrum.waves().radial.ravel()
    rings = np.rint(radial / width).astype(int)
    counts = np.bincount(rings)
    kept = np.flatnonzero(counts[: int(np.pi / sides.max() / width) + 1])[1:]
    density = np.abs(spectrum.coefficients.ravel()).astype(float) ** 2 * sides.prod() / (~spectrum.missing).sum()
    wavenumbers, power = (np.bincount(rings, values)[kept] / counts[kept] for values in (radial, density))
    return wavenumbers, power


def _gaussian(wavenumbers: np.ndarray, wavelength: float) -> np.ndarray:
    return _decay(0.5 * (wavenumbers * (wavelength / (2 * np.pi))) ** 2)


def _decay(exponent: np.ndarray) -> np.ndarray:
    # Subnormal floats slow the transform severalfold.
    return np.exp(-np.minimum(exponent, 30))
