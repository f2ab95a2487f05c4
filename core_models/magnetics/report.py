"""The power spectrum report."""

import numpy as np

from ..reporting.page import ACCENT, Page, new_figure


def spectrum_page(name: str, cycles_per_km: np.ndarray, log_power: np.ndarray, depths: np.ndarray) -> Page:
    page, figure = Page(f"Radial power spectrum of {name}"), new_figure(height=5.5)
    power, depth = figure.subplots(2, sharex=True)
    power.plot(cycles_per_km, log_power, color=ACCENT)
    power.set_ylabel("ln(power)")
    depth.plot(cycles_per_km, depths, color=ACCENT)
    depth.set(xlabel="Wavenumber (cycles per km)", ylabel="Depth from the slope (m)", ylim=0)
    depth.invert_yaxis()
    page.figure(
        figure,
        "A straight stretch of the spectrum comes from sources at one depth below the sensor. "
        "Where it goes flat, the grid holds only noise.",
    )
    return page
