"""The mineral at every pixel of a cube."""

import numpy as np

from ..engine import journal
from ..geo import class_rasters, rasters
from ..geo.band import Band
from .bands import resample
from .cubes import Cube
from .model import Identifier

NO_VALUE = -1


def map_minerals(
    cube: Cube, model: Identifier, min_likeness: float | None, output: rasters.Target, confidence: rasters.Target | None
) -> list[tuple[int, str, int, float]]:
    """Write the maps, and give each class's code, name, pixels and percentage, the commonest first."""
    weights, counts = cube.bands.weights_onto(model.bands), np.zeros(len(model.legend), np.int64)
    model.require_coverage(cube.name, cube.bands, weights.sum(axis=0) > 0)
    with (
        class_rasters.create(output, cube.grid, model.legend) as write_classes,
        rasters.create(confidence, cube.grid, [Band("confidence")]) as write_confidence,
    ):
        for tile in journal.counted(cube.blocks()):
            pixels = cube.pixels(tile)
            # Half of the frame around a slanting satellite scene is empty.
            filled = (pixels > 0).any(axis=1)
            classes, confidences = np.full(len(pixels), NO_VALUE), np.full(len(pixels), np.nan)
            if filled.any():
                answers = model.identify(resample(pixels if filled.all() else pixels[filled], weights), min_likeness)
                classes[filled] = np.where(answers.is_blank, NO_VALUE, answers.classes)
                confidences[filled] = np.where(answers.is_blank, np.nan, answers.confidence)
            write_classes(tile, classes.reshape(tile.shape))
            write_confidence(tile, confidences.reshape(1, *tile.shape))
            counts += np.bincount(classes[classes != NO_VALUE], minlength=len(counts))
    percents = 100 * counts / (counts.sum() or 1)
    rows = zip(model.legend.codes, model.legend.names, counts.tolist(), percents.tolist(), strict=True)
    shares = sorted(rows, key=lambda row: -row[2])
    found = journal.listing(f"{percent:.1f}% {name}" for _, name, count, percent in shares if count)
    journal.info(f"The map is {found or 'blank'}.")
    return shares
