"""The radially averaged power spectrum of a grid."""

import numpy as np
from scipy import ndimage

from ...formats.csv_output import save_table
from ...geo import crs as systems
from ...geo.rasters import Raster
from ...specs import defaults
from ...specs.layer import Source
from ..filters import radial_power
from ..magnetic_grid import open_spectrum

SLOPE_RINGS = 5


def run(
    input: Source, output: str, band: int = 1, padding: float = defaults.PADDING_PERCENT, report: str | None = None
) -> None:
    raster = Raster(input).keep_band(band)
    systems.share(raster)
    wavenumbers, power = radial_power(open_spectrum(raster, padding)[0])
    log_power = np.log(np.maximum(power, 1e-300))
    # Power from sources at depth z falls as exp(-2 k z).
    depths = ndimage.uniform_filter1d(-np.gradient(log_power, wavenumbers) / 2, SLOPE_RINGS)
    cycles_per_km = 1000 * wavenumbers / (2 * np.pi)
    rows = np.column_stack([cycles_per_km, 1000 / cycles_per_km, log_power, depths]).tolist()
    save_table(output, ["cycles_per_km", "wavelength_m", "ln_power", "depth_m"], rows)
    if report:
        from ..report import spectrum_page

        spectrum_page(raster.name, cycles_per_km, log_power, depths).save(report)
