"""The position and depth of one absorption at every pixel."""

import numpy as np

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...engine.quantities import parse_range
from ...geo import rasters
from ...geo.band import Band
from ...specs import defaults
from ...specs.layer import Source
from ..absorption import position_and_depth
from ..bands import LEAST_BANDS
from ..cubes import Cube

# The bands may fall short of the window by this share of it at either end.
SHORTFALL = 0.2


def run(
    input: Source,
    output: str,
    feature: str = next(iter(defaults.ABSORPTIONS)),
    range: str = "",
    min_depth: float = defaults.MIN_DEPTH,
    wavelengths: str | None = None,
    scale: float | None = None,
    depth: str | None = None,
) -> None:
    require_choice("FEATURE", feature, defaults.ABSORPTIONS)
    low, high = parse_range("RANGE", range or feature, defaults.ABSORPTIONS)
    cube = Cube(input, wavelengths, scale)
    centres, order = np.unique(cube.bands.centres, return_index=True)
    inside = (centres >= low) & (centres <= high)
    if inside.sum() < LEAST_BANDS or max(centres[inside][0] - low, high - centres[inside][-1]) > SHORTFALL * (
        high - low
    ):
        raise InputError(
            f"The absorption needs at least {LEAST_BANDS} bands across {low:g} to {high:g} nm. '{cube.name}' covers "
            f"{cube.bands}, with {inside.sum()} there. Choose another FEATURE or RANGE."
        )
    cube.keep(order[inside])
    with (
        rasters.create(output, cube.grid, [Band("position_nm")]) as write_position,
        rasters.create(depth, cube.grid, [Band("depth")]) as write_depth,
    ):
        for tile in journal.counted(cube.blocks()):
            positions, depths = position_and_depth(cube.bands.centres, cube.pixels(tile))
            write_position(tile, np.where(depths >= min_depth, positions, np.nan).reshape(1, *tile.shape))
            write_depth(tile, depths.reshape(1, *tile.shape))
