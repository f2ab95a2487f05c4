"""A simulated library, field spectra and cube to try the spectral algorithms on."""

from pathlib import Path

import numpy as np

from ..geo import rasters
from ..geo.band import Band
from ..geo.grid import Grid
from .bands import Bands
from .library import Library
from .outliers import simulate_outliers
from .simulation import ABSORPTIONS, simulate_spectrum
from .spectrum_tables import save_library

SIDE, RING = 80, 9


def write_demo(folder: Path, seed: int) -> None:
    rng, minerals = np.random.default_rng(seed), list(ABSORPTIONS)
    folder.mkdir(parents=True, exist_ok=True)
    for use, step, count in (("library", 2, 6), ("field", 3, 2)):
        centres, names = np.arange(350.0, 2501, step), np.repeat(minerals, count).tolist()
        values = np.array([simulate_spectrum(name, centres, rng) for name in names])
        specimens = [f"simulated {use} {number}" for number in range(1, len(names) + 1)]
        save_library(str(folder / f"simulated_{use}.csv"), Library(Bands.at(centres), values, names, specimens))
    # Rings of minerals in scrub, with absorptions that lengthen from west to east.
    centres, rings = np.arange(400.0, 2491, 10), (np.hypot(*np.indices((SIDE, SIDE)) - SIDE / 2) // RING).astype(int)
    plant = simulate_outliers(centres, 1, rng)[0]
    pixels = [
        simulate_spectrum(minerals[ring], centres, rng, 8 * (column / SIDE - 0.5)) if ring < len(minerals) else plant
        for (_, column), ring in np.ndenumerate(rings)
    ]
    grid = Grid.covering((500_000, 4_280_000, 500_000 + 10 * SIDE, 4_280_000 + 10 * SIDE), 10, "EPSG:32647")
    rasters.save(
        folder / "simulated_cube.tif",
        grid,
        [Band(f"{centre:g} nm") for centre in centres],
        np.array(pixels).T.reshape(-1, SIDE, SIDE),
    )
