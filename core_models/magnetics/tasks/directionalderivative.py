"""The slope of a magnetic grid in chosen directions."""

from ...engine.quantities import parse_numbers
from ...specs.magnetics import DirectionalDerivative
from ..magnetic_grid import MagneticGrid


def run(job: DirectionalDerivative) -> None:
    azimuths = parse_numbers("AZIMUTHS", job.azimuths)
    magnetic = MagneticGrid.of(job.grid)
    magnetic.write(job.output, magnetic.derivatives(azimuths))
