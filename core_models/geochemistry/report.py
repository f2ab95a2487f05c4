"""The kriging report: each field's variogram, histogram and cross-validation."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from ..kriging.fitting import Fit
from ..kriging.survey import Field, SurveyKriging
from ..reporting.page import ACCENT, MUTED, Page
from ..reporting.writing import writing
from ..specs.geochemistry import Krige
from .sample_gridding import KrigedSamples


def write_kriging_report(path: str, job: Krige, kriged: KrigedSamples) -> None:
    with writing(path, "Kriging report", job, cell_size=f"{kriged.grid.cell_size:g}") as page:
        page.paragraph(
            "Kriging interpolates by straight-line distance. It ignores catchments: a stream sediment reflects the "
            "ground upstream of it, so the source of an anomaly may lie upstream of its peak on the map."
        )
        _add_cross_validation(page, kriged.kriging)
        if kriged.offsets:
            _add_levelling(page, kriged.offsets)
        page.heading("Fields")
        for field in kriged.kriging.fields:
            fit = kriged.kriging.fits[field.name]
            page.figure(_field_figure(field, fit), f"{field.name}: {fit.variogram}")


def _add_cross_validation(page: Page, kriging: SurveyKriging) -> None:
    page.heading("Cross-validation")
    page.paragraph(
        "Each sample is estimated from its neighbours. Errors are on the scale kriged. A field with little variance "
        "explained is mostly noise at this spacing. About 95% of errors should be within two standard deviations."
    )
    fits = [(field, kriging.fits[field.name]) for field in kriging.fields]
    page.table(
        ["Field", "Samples", "Scale", "Variogram", "RMSE", "Variance explained", "Within 2 SD"],
        [
            (
                field.name,
                np.isfinite(field.values).sum(),
                "log10" if field.is_log else "as given",
                fit.variogram,
                fit.rmse,
                f"{fit.explained:.0%}",
                f"{fit.within_two_deviations:.0%}",
            )
            for field, fit in fits
        ],
    )


def _add_levelling(page: Page, offsets: Mapping[str, Mapping[str, float]]) -> None:
    page.heading("Levelling")
    page.paragraph("Subtracted from each group, on the scale kriged, so that the groups agree where they meet.")
    groups = list(next(iter(offsets.values())))
    page.table(["Group", *offsets], [(group, *(row[group] for row in offsets.values())) for group in groups])


def _field_figure(field: Field, fit: Fit) -> Figure:
    figure = Figure((9.5, 2.5))
    margins = {"left": 0.08, "right": 0.99, "bottom": 0.19, "top": 0.95, "wspace": 0.3}
    variogram, histogram, check = figure.subplots(1, 3, gridspec_kw=margins)
    label = f"log10 {field.name}" if field.is_log else field.name

    lags = np.linspace(1e-3, 1, 100) * fit.lags[-1]
    variogram.plot(fit.lags, fit.semivariances, "o", color=MUTED, markersize=3)
    variogram.plot(lags, fit.variogram.semivariance(lags), color=ACCENT)
    if fit.variogram.ratio < 1:
        variogram.plot(lags, fit.variogram.semivariance(lags / fit.variogram.ratio), "--", color=ACCENT)
    variogram.set(xlabel="Distance (m)", ylabel="Semivariance", ylim=0)

    histogram.stairs(*np.histogram(field.values[np.isfinite(field.values)], 30), fill=True, color=MUTED)
    histogram.set(xlabel=label, ylabel="Samples")

    check.plot(fit.observed, fit.predicted, ".", color=MUTED, markersize=2, alpha=0.5, rasterized=True)
    ends = [fit.observed.min(), fit.observed.max()]
    check.plot(ends, ends, color=ACCENT)
    check.set(xlabel=f"Measured {label}", ylabel="Estimated from neighbours")
    for axes in figure.axes:
        axes.locator_params(nbins=4)
    return figure
