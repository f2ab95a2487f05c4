"""A magnetic grid as it would be at the pole."""

from ...specs.magnetics import ReduceToPole
from ..magnetic_grid import MagneticGrid


def run(job: ReduceToPole) -> None:
    magnetic = MagneticGrid.of(job.grid)
    magnetic.reduce_to_pole(job.reduction)
    magnetic.write(job.output, magnetic.named_filters(["reduced_to_pole"]))
