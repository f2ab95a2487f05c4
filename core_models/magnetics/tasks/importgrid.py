"""A vendor's grid to GeoTIFF."""

from ...specs.magnetics import ImportGrid
from ..vendor_grids import copy_grid


def run(job: ImportGrid) -> None:
    copy_grid(job.input, job.output, job.crs, job.zmap_extent)
