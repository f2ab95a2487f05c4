"""Flight-line readings to a grid."""

from ...geo.points import Points
from ...specs.magnetics import GridFlightLines
from ..line_gridding import grid_readings


def run(job: GridFlightLines) -> dict[str, float]:
    spacing = grid_readings(
        Points(job.input, job.field, job.line_field),
        job.output,
        job.field,
        job.line_field,
        cell_size=job.cell_size,
        extent=job.extent,
        template=job.template,
        max_distance=job.max_distance,
    )
    return {"line_spacing": spacing}
