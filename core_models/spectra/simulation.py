"""Made-up reflectance spectra, with each mineral's main absorptions at about the right wavelengths."""

import numpy as np

# (centre, sigma, depth) in nanometres and log reflectance.
ABSORPTIONS = {
    "calcite": ((1875, 14, 0.05), (1995, 18, 0.08), (2158, 14, 0.04), (2300, 22, 0.14), (2340, 16, 0.3)),
    "dolomite": ((1860, 14, 0.04), (1978, 18, 0.06), (2138, 14, 0.03), (2275, 22, 0.12), (2318, 16, 0.28)),
    "hematite": ((450, 75, 1.7), (660, 45, 0.25), (865, 85, 0.45)),
    "kaolinite": ((1397, 7, 0.25), (1414, 6, 0.35), (2165, 16, 0.3), (2207, 10, 0.45), (2382, 10, 0.08)),
    "muscovite": ((1411, 9, 0.4), (2203, 18, 0.45), (2347, 20, 0.2), (2440, 20, 0.16)),
}


def simulate_spectrum(mineral: str, centres: np.ndarray, rng: np.random.Generator, shift: float = 0) -> np.ndarray:
    """One specimen, with its own grain size, brightness and slope."""
    places, sigmas, depths = np.array(ABSORPTIONS[mineral]).T
    dips = np.exp(-(((centres[:, None] - places - shift) / sigmas) ** 2) / 2) @ (
        depths * rng.lognormal(0, 0.1, len(depths))
    )
    continuum = (
        np.log(rng.uniform(0.45, 0.75))
        + rng.normal(0, 0.08) * (centres - 1400) / 1000
        - rng.uniform(0.1, 0.5) * np.exp((350 - centres) / 150)
    )
    return np.exp(continuum - rng.lognormal(0, 0.25) * dips) + rng.normal(0, 0.001, len(centres))
