"""A magnetic grid as it would be at greater heights."""

from ...engine.quantities import parse_numbers
from ...specs.magnetics import UpwardContinuation
from ..magnetic_grid import MagneticGrid


def run(job: UpwardContinuation) -> None:
    heights = parse_numbers("HEIGHTS", job.heights)
    magnetic = MagneticGrid.of(job.grid)
    magnetic.write(job.output, magnetic.continuations(heights))
