"""How well a spectral model does, and each spectrum beside its best reference."""

from collections import Counter
from pathlib import Path

import numpy as np

from ..learning.holdout import Verdict
from ..learning.training import Curve
from ..reporting.classification import add_confusion
from ..reporting.page import ACCENT, MUTED, Page, new_figure
from ..reporting.writing import training_report, writing
from ..specs.spectra import IdentifySpectra, TrainSpectra
from .learning import HeldOut
from .library import Library
from .model import Answers, Identifier

MOST_PLOTTED, ACROSS = 60, 3
MOST_LISTED, MOST_ATTRIBUTES = 200, 8


def write_training_report(
    path: str, job: TrainSpectra, model: Identifier, held_out: HeldOut | None, verdict: Verdict, curve: Curve
) -> None:
    with training_report(path, "Spectral model", job, verdict, [curve]) as page:
        page.paragraph(f"It knows {len(model.legend) - 1} minerals, in {len(model.bands)} bands from {model.bands}.")
        if held_out:
            page.heading("Beside other methods")
            _add_methods(page, held_out)
            page.heading("Each mineral")
            add_confusion(page, held_out.confusion(), model.legend.names, "Spectra")
        page.heading("The wavelengths that decide")
        _add_importance(page, model)


def write_answers_report(
    path: str, job: IdentifySpectra, model: Identifier, library: Library, answers: Answers
) -> None:
    with writing(path, f"Minerals of {Path(job.input).name}", job) as page:
        page.table(["Answer", "Spectra"], Counter(model.legend.names[place] for place in answers.classes).most_common())
        page.heading("Each spectrum")
        _add_answers(page, model, library, answers)
        page.heading("Each spectrum and its best reference")
        _add_matches(page, model, library, answers)


def _add_methods(page: Page, held_out: HeldOut) -> None:
    page.paragraph(
        "All were tested on the same held-out specimens. Only the networks can answer 'unknown', which counts as wrong."
    )
    confusions = {name: held_out.confusion(name) for name in held_out.answers}
    rows = [(name, 100 * found.accuracy, 100 * np.nanmean(found.recall)) for name, found in confusions.items()]
    page.table(["Method", "Spectra right (%)", "Mean over minerals (%)"], rows)


def _add_importance(page: Page, model: Identifier) -> None:
    names, centres, importance = model.legend.names[1:], model.bands.centres, model.occlusion_importance()
    shares = importance.clip(0) / importance.max(axis=1, keepdims=True).clip(1e-9)
    figure = new_figure(9.5, 1 + 0.2 * len(names))
    axes = figure.subplots()
    axes.pcolormesh(centres, np.arange(len(names)), shares, cmap="Oranges", shading="nearest", rasterized=True)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Wavelength (nm)", ylim=(len(names) - 0.5, -0.5))
    page.figure(figure, "Dark where flattening that part of a mineral's references most weakens the network's answer.")


def _add_answers(page: Page, model: Identifier, library: Library, answers: Answers) -> None:
    columns = dict(list(library.attributes.items())[:MOST_ATTRIBUTES])
    if not columns or (any(library.specimens) and library.specimens not in columns.values()):
        columns = {"Specimen": [library.label(row) for row in range(len(library))]} | columns
    names = [model.legend.names[place] for place in answers.classes[:MOST_LISTED]]
    page.table([*columns, "Answer", "Confidence"], zip(*columns.values(), names, answers.confidence, strict=False))
    if len(library) > MOST_LISTED or len(library.attributes) > MOST_ATTRIBUTES:
        page.paragraph("These are the first rows and columns. The table of answers has them all.")


def _add_matches(page: Page, model: Identifier, library: Library, answers: Answers) -> None:
    shown = min(len(library), MOST_PLOTTED)
    values = library[np.arange(shown)].on(model.bands)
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
    rest = f" These are the first {shown} of {len(library):,}." * (shown < len(library))
    page.figure(
        figure, f"Reflectance by wavelength in nm, with the best reference scaled to the same brightness.{rest}"
    )
