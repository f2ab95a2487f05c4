"""The position and depth of one absorption at every pixel of a cube."""

from ..engine import journal
from ..geo import rasters
from ..geo.band import Band
from ..specs.spectra import Absorption
from .absorption import bands_in_window, position_and_depth
from .cubes import Cube


def map_absorption(cube: Cube, absorption: Absorption, position: rasters.Target, depth: rasters.Target | None) -> None:
    cube.keep(bands_in_window(cube.bands, absorption, cube.name))
    with (
        rasters.create(position, cube.grid, [Band("position_nm")]) as write_position,
        rasters.create(depth, cube.grid, [Band("depth")]) as write_depth,
    ):
        for tile in journal.counted(cube.blocks()):
            positions, depths = position_and_depth(cube.bands.centres, cube.pixels(tile), absorption.min_depth)
            write_position(tile, positions.reshape(1, *tile.shape))
            write_depth(tile, depths.reshape(1, *tile.shape))
