"""The position and depth of one absorption at every pixel."""

from ...specs.spectra import AbsorptionFeature
from ..absorption_maps import map_absorption
from ..cubes import Cube


def run(job: AbsorptionFeature) -> None:
    map_absorption(Cube(job.input, job.calibration), job.absorption, job.output, job.depth)
