"""Any number of filters of one magnetic grid, from one transform."""

from ...engine.quantities import parse_numbers
from ...specs import defaults
from ...specs.magnetics import MagneticFilters
from ..magnetic_grid import MagneticGrid


def run(job: MagneticFilters) -> None:
    heights = parse_numbers("HEIGHTS", job.heights) if job.heights else []
    azimuths = parse_numbers("AZIMUTHS", job.azimuths) if job.azimuths else []
    names = job.filters or (() if heights or azimuths else defaults.DEFAULT_FILTERS)
    magnetic = MagneticGrid.of(job.grid)
    magnetic.reduce_to_pole(job.reduction)
    bands = magnetic.named_filters(names, job.scales) | magnetic.continuations(heights) | magnetic.derivatives(azimuths)
    magnetic.write(job.output, bands)
