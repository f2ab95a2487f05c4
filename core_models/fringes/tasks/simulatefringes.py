"""A simulated HRTEM image with its exact fringes."""

import numpy as np

from ...engine.errors import InputError
from ...formats.pictures import UNPLACED
from ...geo.grid import Grid
from ...specs import defaults
from ...specs.fringes import Imaging
from ..field import COARSEST_PIXEL
from ..fringe_lines import save_lines
from ..hrtem import Micrograph
from ..lines import clipped, length
from ..measures import measure
from ..simulation import Carbon, grow_specimen, photograph

FINEST_PIXEL, WIDEST_FIELD = 0.01, 250


def run(
    output: str,
    size: int = defaults.SIMULATED_SIZE,
    pixel_size: float = defaults.SIMULATED_PIXEL,
    order: float = defaults.SIMULATED_ORDER,
    cover: float = 100.0,
    seed: int = defaults.SEED,
    truth: str | None = None,
    **imaging: float,
) -> dict[str, int]:
    if not FINEST_PIXEL <= pixel_size <= COARSEST_PIXEL or size * pixel_size > WIDEST_FIELD:
        raise InputError(
            f"PIXEL_SIZE must be from {FINEST_PIXEL} to {COARSEST_PIXEL} nm, and the image at most {WIDEST_FIELD} nm "
            "wide."
        )
    rng, grid = np.random.default_rng(seed), Grid(UNPLACED, (size, size), None)
    specimen = grow_specimen(grid.shape, pixel_size, Carbon.of_order(order, cover / 100), rng)
    Micrograph("simulated", photograph(specimen, Imaging(**imaging), rng), grid, pixel_size).save(output)
    lines = [
        line
        for line in clipped(specimen.lines, np.ones(grid.shape, bool))
        if length(line) * pixel_size >= defaults.MIN_FRINGE
    ]
    if truth:
        save_lines(truth, lines, measure(lines, pixel_size), grid)
    return {"fringe_count": len(lines)}
