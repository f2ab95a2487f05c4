"""The mineral at every pixel of a hyperspectral raster."""

from ...formats.csv_output import save_table
from ...learning.model_file import load_model
from ...specs.spectra import ClassifySpectra
from ..cubes import Cube
from ..mineral_maps import map_minerals
from ..model import Identifier


def run(job: ClassifySpectra) -> dict[str, float]:
    cube, model = Cube(job.input, job.calibration), load_model(job.model, Identifier, job.device)
    shares = map_minerals(cube, model, job.min_likeness, job.output, job.confidence)
    save_table(job.table, ["code", "mineral", "pixels", "percent"], shares)
    return {"unknown_percent": next(percent for code, _, _, percent in shares if code == 0)}
