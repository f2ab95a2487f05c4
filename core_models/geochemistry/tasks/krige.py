"""Samples to a grid, a band a field."""

from ...engine import journal
from ...geo.points import Points
from ...specs.geochemistry import Krige
from ..sample_gridding import krige_samples


def run(job: Krige) -> None:
    with journal.stage(0, 0.8 if job.report else 1):
        kriged = krige_samples(
            Points(job.input),
            job.output,
            job.fields,
            job.kriging,
            cell_size=job.cell_size,
            extent=job.extent,
            template=job.template,
            uncertainty=job.uncertainty,
        )
    if job.report:
        from ..report import write_kriging_report

        write_kriging_report(job.report, job, kriged)
