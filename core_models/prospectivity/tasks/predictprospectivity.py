"""A score for every cell of a stack."""

import numpy as np

from ...engine import journal
from ...evidence.gaps import Gaps
from ...geo import rasters
from ...geo.band import Band
from ...geo.tiling import tiles
from ...learning.model_file import load_model
from ...specs import defaults
from ...specs.layer import Source
from ..model import INCOMPLETE, UNFAMILIAR, Model
from ..model_input import ModelInput
from ..scorer import Channels
from ..training_sites import training_tags


def run(
    input: Source,
    model: str | Model,
    output: str,
    device: str = defaults.DEVICES[0],
    score_gaps: bool = False,
    uncertainty: str | None = None,
    flags: str | None = None,
    check_values: bool = True,
    tile_size: int | None = None,
) -> None:
    trained = model if isinstance(model, Model) else load_model(model, Model, device)
    evidence = ModelInput(rasters.Raster(input), trained, check_values)
    if remark := predict(evidence, trained, output, score_gaps, uncertainty, flags, tile_size):
        journal.info(remark)


def predict(
    evidence: ModelInput,
    trained: Model,
    output: str,
    score_gaps: bool,
    uncertainty: str | None,
    flags: str | None,
    tile_size: int | None = None,
) -> str:
    """Writes the maps, and gives a remark on the ground that they cover."""
    grid, gaps, counts = evidence.grid, Gaps(trained.encoder.bands), np.zeros(3, np.int64)
    with (
        rasters.new_geotiff(output, grid, [Band("score")]) as scores,
        rasters.create(uncertainty, grid, [Band("uncertainty")]) as write_spread,
        rasters.create(flags, grid, [Band("flag", "category", defaults.FLAG_LABELS)]) as write_flags,
    ):
        scores.update_tags(**training_tags(trained, grid))
        for tile in journal.counted(tiles(grid.shape, tile_size or Channels(evidence, trained.encoder).tile_size)):
            outer = tile.grown(trained.scorer.halo)
            values = evidence.read(outer)
            gaps.add(values[:, *tile.within(outer).slices])
            result = trained.predict(values, uncertainty is not None, score_gaps)
            scores.write(result[0], 1, window=rasters.window_of(tile))
            write_spread(tile, result[1:2])
            write_flags(tile, result[2:])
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
