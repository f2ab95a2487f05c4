"""The mineral at every pixel of a hyperspectral raster."""

import numpy as np

from ...engine import journal
from ...formats.csv_output import save_table
from ...geo import class_rasters, rasters
from ...geo.band import Band
from ...learning.model_file import load_model
from ...specs import defaults
from ...specs.layer import Source
from ..bands import resample
from ..cubes import Cube
from ..model import Identifier


def run(
    input: Source,
    model: str,
    output: str,
    min_likeness: float = -1,
    wavelengths: str | None = None,
    scale: float | None = None,
    device: str = defaults.DEVICES[0],
    confidence: str | None = None,
    table: str | None = None,
) -> dict[str, float]:
    cube = Cube(input, wavelengths, scale)
    trained = load_model(model, Identifier, device)
    weights, counts = cube.bands.weights_onto(trained.bands), np.zeros(len(trained.legend), np.int64)
    trained.require_coverage(cube.name, cube.bands, weights.sum(axis=0) > 0)
    with (
        class_rasters.create(output, cube.grid, trained.legend) as write_classes,
        rasters.create(confidence, cube.grid, [Band("confidence")]) as write_confidence,
    ):
        for tile in journal.counted(cube.blocks()):
            pixels = cube.pixels(tile)
            # Half of the frame around a slanting satellite scene is empty.
            filled = (pixels > 0).any(axis=1)
            classes, sureness = np.full(len(pixels), -1), np.full(len(pixels), np.nan)
            if filled.any():
                answers = trained.identify(resample(pixels if filled.all() else pixels[filled], weights), min_likeness)
                classes[filled] = np.where(answers.is_blank, -1, answers.classes)
                sureness[filled] = np.where(answers.is_blank, np.nan, answers.confidence)
            write_classes(tile, classes.reshape(tile.shape))
            write_confidence(tile, sureness.reshape(1, *tile.shape))
            counts += np.bincount(classes[classes >= 0], minlength=len(counts))
    percents, order = 100 * counts / (counts.sum() or 1), np.argsort(-counts, kind="stable")
    rows = [
        (trained.legend.codes[place], trained.legend.names[place], counts[place], percents[place]) for place in order
    ]
    save_table(table, ["code", "mineral", "pixels", "percent"], rows)
    journal.info(
        f"The map is {journal.listing(f'{share:.1f}% {name}' for _, name, count, share in rows if count) or 'blank'}."
    )
    return {"unknown_percent": float(percents[0])}
