"""The radially averaged power spectrum of a grid."""

import numpy as np

from ...formats.csv_output import save_table
from ...specs.magnetics import PowerSpectrum
from ..magnetic_grid import MagneticGrid
from ..source_depths import radial_spectrum


def run(job: PowerSpectrum) -> None:
    magnetic = MagneticGrid.of(job.grid)
    table = radial_spectrum(magnetic.spectrum)
    save_table(job.output, table._fields, np.column_stack(table).tolist())
    if job.report:
        from ..report import write_spectrum_report

        write_spectrum_report(job.report, job, magnetic.raster.name, table)
