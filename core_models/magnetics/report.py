"""The power spectrum report."""

from ..reporting.page import ACCENT, new_figure
from ..reporting.writing import writing
from ..specs.magnetics import PowerSpectrum
from .source_depths import RadialSpectrum


def write_spectrum_report(path: str, job: PowerSpectrum, name: str, table: RadialSpectrum) -> None:
    with writing(path, f"Radial power spectrum of {name}", job) as page:
        figure = new_figure(height=5.5)
        power, depth = figure.subplots(2, sharex=True)
        power.plot(table.cycles_per_km, table.ln_power, color=ACCENT)
        power.set_ylabel("ln(power)")
        depth.plot(table.cycles_per_km, table.depth_m, color=ACCENT)
        depth.set(xlabel="Wavenumber (cycles per km)", ylabel="Depth from the slope (m)", ylim=0)
        depth.invert_yaxis()
        page.figure(
            figure,
            "A straight stretch of the spectrum comes from sources at one depth below the sensor. "
            "Where it goes flat, the grid holds only noise.",
        )
