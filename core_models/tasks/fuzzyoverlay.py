"""A score from the user's own rules."""

from .. import defaults, journal
from ..errors import require_choice
from ..evidence.band import Band
from ..evidence.census import take_census
from ..files import rasters
from ..files.layer import Source
from ..prospectivity.fuzzy import overlay, parse_memberships
from ..tiling import tiles


def run(
    input: Source,
    output: str,
    rules: str = "",
    operator: str = defaults.FUZZY_OPERATORS[0],
    gamma: float = defaults.FUZZY_GAMMA,
) -> None:
    require_choice("OPERATOR", operator, defaults.FUZZY_OPERATORS)
    raster = rasters.Raster(input).classify()
    with journal.stage(0, 0.4):
        memberships = parse_memberships(rules, raster.bands, take_census(raster, raster.bands).sample)
    if not rules.strip():
        journal.warn("No rules were given, so high values of every numeric band count as favourable.")
    with rasters.create(output, raster.grid, [Band("score")]) as write, journal.stage(0.4, 1):
        for tile in journal.counted(tiles(raster.shape)):
            write(tile, overlay(raster.read(tile), memberships, operator, gamma)[None])
