"""A score for every cell of a stack."""

import numpy as np

from .. import defaults, journal
from ..evidence.band import Band
from ..evidence.census import Gaps
from ..files import rasters
from ..files.layer import Source
from ..files.model_input import ModelInput
from ..files.models import load_model
from ..prospectivity.model import INCOMPLETE, UNFAMILIAR, Model
from ..prospectivity.scorer import Channels
from ..tiling import tiles


def run(
    input: Source,
    model: str | Model,
    output: str,
    device: str = defaults.DEVICES[0],
    score_gaps: bool = False,
    uncertainty: str | None = None,
    flags: str | None = None,
    tile_size: int | None = None,
) -> None:
    trained = model if isinstance(model, Model) else load_model(model, Model, device)
    evidence = ModelInput(rasters.Raster(input), trained)
    grid, gaps, counts = evidence.grid, Gaps(trained.encoder.bands), np.zeros(3, np.int64)
    with (
        rasters.create(output, grid, [Band("score")]) as write_score,
        rasters.create(uncertainty, grid, [Band("uncertainty")]) as write_spread,
        rasters.create(flags, grid, [Band("flag", "category", defaults.FLAG_LABELS)]) as write_flags,
    ):
        for tile in journal.counted(tiles(grid.shape, tile_size or Channels(evidence, trained.encoder).tile_size)):
            outer = tile.grown(trained.scorer.halo)
            values = evidence.read(outer)
            gaps.add(values[:, *tile.within(outer).slices])
            result = trained.predict(values, uncertainty is not None, score_gaps)
            for write, band in zip((write_score, write_spread, write_flags), result, strict=True):
                write(tile, band[None])
            counts += [np.count_nonzero(result[2] == flag) for flag in range(3)]
    gaps.report()
    if counts[UNFAMILIAR]:
        journal.warn(
            f"{counts[UNFAMILIAR]:,} cells ({counts[UNFAMILIAR] / counts.sum():.2%}) are unlike any training ground, "
            "so their scores are guesses. FLAGS shows where they are."
        )
    if counts[INCOMPLETE]:
        journal.warn(f"{counts[INCOMPLETE]:,} cells were scored with typical values in place of a missing layer.")
