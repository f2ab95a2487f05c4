"""The radially averaged power spectrum, and the depth of sources that its slope implies."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .filters import radial_power
from .spectrum import Spectrum

SLOPE_RINGS = 5


class RadialSpectrum(NamedTuple):
    """The columns of a table that has a row for each ring of wavenumbers."""

    cycles_per_km: np.ndarray
    wavelength_m: np.ndarray
    ln_power: np.ndarray
    depth_m: np.ndarray


def radial_spectrum(spectrum: Spectrum) -> RadialSpectrum:
    wavenumbers, power = radial_power(spectrum)
    log_power = np.log(np.maximum(power, 1e-300))
    # Power from sources at depth z is proportional to exp(-2 k z).
    depths = ndimage.uniform_filter1d(-np.gradient(log_power, wavenumbers) / 2, SLOPE_RINGS)
    cycles_per_km = 1000 * wavenumbers / (2 * np.pi)
    return RadialSpectrum(cycles_per_km, 1000 / cycles_per_km, log_power, depths)
