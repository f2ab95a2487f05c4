"""A simulated specimen as a placed image. It is apart from the simulator, which must run without GIS libraries."""

import numpy as np

from ..engine.errors import InputError
from ..formats.pictures import UNPLACED
from ..geo.grid import Grid
from ..specs.fringes import Imaging, Scene
from .field import COARSEST_PIXEL
from .hrtem import Micrograph
from .lines import Line, clipped, long_enough
from .simulation import Carbon, grow_specimen, photograph

FINEST_PIXEL, WIDEST_FIELD = 0.01, 250  # nm


def simulate_image(scene: Scene, imaging: Imaging, seed: int) -> tuple[Micrograph, list[Line]]:
    pixel = scene.pixel_size
    if not FINEST_PIXEL <= pixel <= COARSEST_PIXEL or scene.size * pixel > WIDEST_FIELD:
        raise InputError(
            f"PIXEL_SIZE must be from {FINEST_PIXEL} to {COARSEST_PIXEL} nm, and the image at most {WIDEST_FIELD} nm "
            "wide."
        )
    rng, grid = np.random.default_rng(seed), Grid(UNPLACED, (scene.size, scene.size), None)
    specimen = grow_specimen(grid.shape, pixel, Carbon.of_order(scene.order, scene.cover / 100), rng)
    lines = long_enough(clipped(specimen.lines, np.ones(grid.shape, bool)), pixel)
    return Micrograph("simulated", photograph(specimen, imaging, rng), grid, pixel), lines
