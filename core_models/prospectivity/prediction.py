"""Scoring every cell of a stack, in tiles."""

import numpy as np

from ..engine import journal
from ..evidence.gaps import Gaps
from ..geo import rasters
from ..geo.band import Band
from ..geo.grid import Grid
from ..geo.rasters import Target
from ..geo.tiling import tiles
from ..specs import defaults
from .methods.scorer import MEMBERS, score_whole, tile_size_for
from .model import INCOMPLETE, UNFAMILIAR, Model
from .model_input import ModelInput
from .training_sites import training_tags
from .validation.held_out import HeldOut


def predict(
    evidence: ModelInput,
    model: Model,
    output: Target,
    uncertainty: Target | None = None,
    flags: Target | None = None,
    score_gaps: bool = False,
) -> str:
    """Writes the maps, and gives a remark on the ground that they cover."""
    grid, gaps, counts = evidence.grid, Gaps(model.encoder.bands), np.zeros(3, np.int64)
    with (
        rasters.create(output, grid, [Band("score")], training_tags(model, grid)) as write_scores,
        rasters.create(uncertainty, grid, [Band("uncertainty")]) as write_spread,
        rasters.create(flags, grid, [Band("flag", "category", defaults.FLAG_LABELS)]) as write_flags,
    ):
        for tile in journal.counted(tiles(grid.shape, tile_size_for(len(model.encoder.channel_bands)))):
            outer = tile.grown(model.scorer.halo)
            values = evidence.read(outer)
            gaps.add(values[:, *tile.within(outer).slices])
            result = model.predict(values, uncertainty is not None, score_gaps)
            for write, band in zip((write_scores, write_spread, write_flags), result, strict=True):
                write(tile, band[None])
            counts += [np.count_nonzero(result[2] == flag) for flag in range(3)]
    remark = gaps.report()
    if counts[UNFAMILIAR]:
        journal.warn(
            f"{counts[UNFAMILIAR]:,} cells ({counts[UNFAMILIAR] / counts.sum():.2%}) are unlike any training ground, "
            "so their scores are guesses. FLAGS shows where they are."
        )
    if counts[INCOMPLETE]:
        journal.warn(f"{counts[INCOMPLETE]:,} cells were scored with typical values in place of a missing layer.")
    return remark


def write_held_out(held_out: HeldOut, grid: Grid, output: Target) -> None:
    """Each cell's mean score by the members that saw no deposit in or beside its block."""
    channels, scorer = held_out.channels, held_out.scorer
    with rasters.create(output, grid, [Band("held_out_score")]) as write:
        for tile in journal.counted(tiles(grid.shape, channels.tile_size)):
            block = channels.read(outer := tile.grown(scorer.halo))
            cells = np.indices(tile.shape).reshape(2, -1).T + tile[:2]
            hid = np.array([fold.holds(cells).reshape(tile.shape) for fold in held_out.folds])
            hid &= ~np.isnan(block[0, *tile.within(outer).slices])
            with np.errstate(invalid="ignore"):
                scores = np.sum(score_whole(scorer, block)[MEMBERS], axis=0, where=hid) / hid.sum(axis=0)
            write(tile, scores[None].astype(np.float32))
