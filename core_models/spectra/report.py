"""How well a spectral model does, and each spectrum beside its best reference."""

from collections.abc import Mapping

import numpy as np

from ..learning.metrics import Confusion
from ..reporting.page import ACCENT, MUTED, Page, new_figure
from .library import Library
from .model import Answers, Identifier

MOST_PLOTTED, ACROSS = 60, 3
MOST_LISTED, MOST_ATTRIBUTES = 200, 8


def add_rivals(page: Page, confusions: Mapping[str, Confusion]) -> None:
    rows = [(name, 100 * found.accuracy, 100 * np.nanmean(found.recall)) for name, found in confusions.items()]
    page.table(["Method", "Spectra right (%)", "Mean over minerals (%)"], rows)


def add_deciding_wavelengths(page: Page, model: Identifier, falls: np.ndarray) -> None:
    """`falls` is (mineral, band)."""
    names, centres = model.legend.names[1:], model.bands.centres
    shares = falls.clip(0) / falls.max(axis=1, keepdims=True).clip(1e-9)
    figure = new_figure(9.5, 1 + 0.2 * len(names))
    axes = figure.subplots()
    axes.pcolormesh(centres, np.arange(len(names)), shares, cmap="Oranges", shading="nearest", rasterized=True)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Wavelength (nm)", ylim=(len(names) - 0.5, -0.5))
    page.figure(figure, "Dark where flattening that part of a mineral's references most weakens the network's answer.")


def add_answers(page: Page, model: Identifier, library: Library, answers: Answers) -> None:
    columns = dict(list(library.attributes.items())[:MOST_ATTRIBUTES])
    if not columns or (any(library.specimens) and library.specimens not in columns.values()):
        columns = {"Specimen": [library.label(row) for row in range(len(library))]} | columns
    names = [model.legend.names[place] for place in answers.classes[:MOST_LISTED]]
    page.table([*columns, "Answer", "Confidence"], zip(*columns.values(), names, answers.confidence, strict=False))
    if len(library) > MOST_LISTED or len(library.attributes) > MOST_ATTRIBUTES:
        page.paragraph("These are the first rows and columns. The table of answers has them all.")


def add_matches(page: Page, model: Identifier, library: Library, values: np.ndarray, answers: Answers) -> None:
    shown = min(len(values), MOST_PLOTTED)
    rows = -(-shown // ACROSS)
    figure = new_figure(9.5, 2.3 * rows)
    figure.set_layout_engine("none")
    panels = figure.subplots(
        rows,
        ACROSS,
        squeeze=False,
        gridspec_kw={"left": 0.05, "right": 0.98, "top": 1 - 0.24 / rows, "bottom": 0.13 / rows, "hspace": 0.65},
    ).ravel()
    for row, axes in enumerate(panels[:shown]):
        reference = model.references[answers.references[row]]
        shared = np.isfinite(reference + values[row])
        scale = values[row, shared].sum() / reference[shared].sum() if shared.any() else 1
        axes.plot(model.bands.centres, reference * scale, color=MUTED, linewidth=0.8)
        axes.plot(model.bands.centres, values[row], color=ACCENT, linewidth=1)
        verdict = f"{model.legend.names[answers.classes[row]]} ({answers.confidence[row]:.2f})"
        axes.set_title(
            f"{library.label(row)[:40]}\n{verdict}\ngrey: {model.specimens[answers.references[row]][:40]}", fontsize=8
        )
    for axes in panels[shown:]:
        axes.set_axis_off()
    rest = f" These are the first {shown} of {len(values):,}." * (shown < len(values))
    page.figure(
        figure, f"Reflectance by wavelength in nm, with the best reference scaled to the same brightness.{rest}"
    )
