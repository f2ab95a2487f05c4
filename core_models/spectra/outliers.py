"""Made-up spectra of what a library lacks: plants, plastics, dyes, timber, and minerals that do not exist.

Absorptions are Gaussians of (centre, sigma, strength) at the textbook overtones of each bond.
"""

from collections.abc import Sequence

import numpy as np

WATER = (
    (975, 28, 0.015),
    (1195, 45, 0.04),
    (1445, 42, 0.7),
    (1530, 70, 0.25),
    (1790, 110, 0.2),
    (1930, 42, 2.2),
    (2020, 75, 0.8),
    (2560, 190, 2.2),
)
CELLULOSE = (
    (1205, 30, 0.06),
    (1480, 45, 0.3),
    (1580, 60, 0.22),
    (1730, 25, 0.1),
    (1790, 45, 0.15),
    (1935, 40, 0.4),
    (2100, 62, 0.65),
    (2275, 28, 0.35),
    (2340, 30, 0.35),
    (2520, 110, 0.95),
)
CHLOROPHYLL = ((430, 45, 3.0), (485, 22, 1.2), (590, 45, 0.9), (640, 28, 1.0), (678, 19, 2.0))
ALIPHATIC = (
    (930, 14, 0.04),
    (1208, 20, 0.3),
    (1405, 25, 0.25),
    (1540, 12, 0.06),
    (1728, 16, 0.9),
    (1762, 14, 0.5),
    (1820, 50, 0.35),
    (2308, 22, 1.3),
    (2350, 16, 0.7),
    (2440, 70, 1.3),
)
AROMATIC = (
    (1135, 13, 0.2),
    (1190, 20, 0.08),
    (1412, 22, 0.15),
    (1668, 16, 0.8),
    (1715, 25, 0.35),
    (1905, 14, 0.25),
    (2145, 22, 0.7),
    (2255, 22, 0.9),
    (2330, 35, 0.9),
    (2450, 45, 1.1),
)
AMIDE = (
    (1195, 22, 0.2),
    (1395, 20, 0.15),
    (1520, 45, 0.4),
    (1715, 20, 0.6),
    (1760, 25, 0.4),
    (1945, 35, 0.5),
    (2050, 25, 0.8),
    (2175, 35, 0.7),
    (2295, 28, 1.0),
    (2420, 90, 1.2),
)


def simulate_outliers(centres: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, band) reflectance."""

    def log_uniform(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    def absorbing(table: Sequence[tuple[float, float, float]]) -> np.ndarray:
        places, sigmas, strengths = np.array(table, float).T
        places, sigmas = places + rng.normal(0, 4, len(places)), sigmas * rng.lognormal(0, 0.15, len(places))
        gaussians = np.exp(-(((centres[:, None] - places) / sigmas) ** 2) / 2)
        return gaussians @ (strengths * rng.lognormal(0, 0.25, len(places)))

    def edge(low: float, high: float, softest: float) -> np.ndarray:
        return 1 - np.tanh((centres - rng.uniform(low, high)) / log_uniform(15, softest))

    def browning() -> np.ndarray:
        return log_uniform(0.5, 4) * np.exp((400 - centres) / log_uniform(100, 400))

    def dye() -> np.ndarray:
        bands = [(rng.uniform(400, 720), log_uniform(20, 70), log_uniform(0.3, 4)) for _ in range(rng.integers(1, 4))]
        return absorbing(bands) + rng.integers(2) * log_uniform(0.3, 3) * edge(390, 720, 40)

    def plant() -> np.ndarray:
        return (
            log_uniform(0.1, 3) * absorbing(CHLOROPHYLL)
            + log_uniform(0.2, 2.5) * absorbing(WATER)
            + log_uniform(0.1, 1) * absorbing(CELLULOSE)
            + log_uniform(0.05, 1) * browning()
            + (rng.random() < 0.15) * dye()
        )

    def timber() -> np.ndarray:
        return (
            log_uniform(0.3, 2) * absorbing(CELLULOSE)
            + log_uniform(0.02, 0.4) * absorbing(WATER)
            + log_uniform(0.05, 1.5) * browning()
            + (rng.random() < 0.3) * dye()
        )

    def polymer() -> np.ndarray:
        bonds = sum(
            share * absorbing(table)
            for share, table in zip(rng.dirichlet([0.4] * 3), (ALIPHATIC, AROMATIC, AMIDE), strict=True)
        )
        return log_uniform(0.04, 4) * bonds + (rng.random() < 0.6) * log_uniform(0.1, 1) * dye()

    def paint() -> np.ndarray:
        return dye() + log_uniform(0.01, 0.3) * absorbing(ALIPHATIC)

    def made_up_mineral() -> np.ndarray:
        sharp = [
            (rng.uniform(900, 2480), log_uniform(6, 50), log_uniform(0.05, 0.7)) for _ in range(rng.integers(2, 8))
        ]
        broad = [
            (rng.uniform(400, 2500), log_uniform(40, 300), log_uniform(0.05, 1)) for _ in range(rng.integers(1, 4))
        ]
        return log_uniform(0.2, 1) * absorbing(sharp + broad) + rng.random() * log_uniform(0.05, 1) * browning()

    def featureless() -> np.ndarray:
        return (
            log_uniform(0.01, 0.8) * np.exp((400 - centres) / log_uniform(200, 3000))
            + rng.normal(0, 0.1) * centres / 2000
        )

    kinds = (plant, plant, timber, polymer, polymer, paint, made_up_mineral, made_up_mineral, featureless)
    absorptions = np.array([kinds[number % len(kinds)]() for number in range(count)])
    albedos = np.exp(rng.uniform(np.log(0.06), np.log(1.6), (count, 1))).clip(max=rng.uniform(0.5, 0.9, (count, 1)))
    return (albedos * np.exp(-absorptions) + rng.uniform(0.01, 0.05, (count, 1))).astype(np.float32)
