"""A score raster from the user's own rules."""

from ..engine import journal
from ..evidence.census import take_census
from ..geo import rasters
from ..geo.band import Band
from ..geo.tiling import tiles
from ..specs.layer import Source
from .fuzzy import fit_memberships, loses_order, overlay, parse_rules


def map_rules(stack: Source, output: rasters.Target, rules: str, operator: str, gamma: float) -> None:
    raster = rasters.Raster(stack).classify(detect=not rules.strip())
    chosen, parts = parse_rules(rules, raster.bands), tiles(raster.shape)
    raster.keep(list(chosen))
    if not rules.strip():
        journal.warn("No rules were given, so high values of every numeric band count as favourable.")

    def occurs(band: int, code: float) -> bool:
        return any(code in raster.read(tile)[band] for tile in parts)

    with journal.stage(0, 0.4):
        memberships = fit_memberships(list(chosen.values()), raster.bands, take_census(raster, raster.bands), occurs)
    with rasters.create(output, raster.grid, [Band("score")]) as write, journal.stage(0.4, 1):

        def write_scores(per_rule: bool) -> bool:
            """Gives up at the first tile whose scores could not be stored in order."""
            for tile in journal.counted(parts):
                scores = overlay(raster.read(tile), memberships, operator, gamma, per_rule)
                if not per_rule and loses_order(scores, len(chosen)):
                    return False
                write(tile, scores[None])
            return True

        if not write_scores(per_rule=False):
            journal.warn(
                f"With {len(chosen)} rules, the scores come too near 0 or 1 to be told apart. They are rescaled by a "
                "geometric mean, which keeps their order."
            )
            write_scores(per_rule=True)
