"""The mineral of each spectrum in a library."""

from collections import Counter
from pathlib import Path

import numpy as np

from ...engine import journal
from ...learning.model_file import load_model
from ...specs import defaults
from ..model import LEAST_COVERAGE, Identifier
from ..reading import read_spectra
from ..spectrum_columns import save_beside

RUNNERS_UP = ("second", "third")


def run(
    input: str,
    model: str,
    output: str,
    min_likeness: float = -1,
    encoding: str = defaults.ENCODING,
    device: str = defaults.DEVICES[0],
    report: str | None = None,
) -> dict[str, int]:
    trained = load_model(model, Identifier, device)
    with journal.recorded_problems() as problems:
        library = read_spectra(input, encoding)
        values = library.on(trained.bands)
        trained.require_coverage(Path(input).name, library.bands, np.isfinite(values).any(axis=0))
        answers, names = trained.identify(values, min_likeness), trained.legend.names
        if blank := np.count_nonzero(answers.is_blank):
            journal.warn(f"{blank} spectra have values in too few of the model's bands, and are unknown.")
        if short := np.count_nonzero((np.isfinite(values).mean(axis=1) < LEAST_COVERAGE) & ~answers.is_blank):
            journal.warn(
                f"{short} spectra lack much of the model's {trained.bands}. A model trained with RANGE would do better."
            )
        rows = []
        for row, chances in enumerate(answers.chances):
            others = [
                place
                for place in np.argsort(-chances)
                if place not in (0, answers.classes[row]) and not answers.is_blank[row]
            ]
            runners = [
                cell for place in others[: len(RUNNERS_UP)] for cell in (names[place], round(float(chances[place]), 4))
            ]
            match = (
                ["", ""]
                if answers.is_blank[row]
                else [trained.specimens[answers.references[row]], round(float(answers.likeness[row]), 3)]
            )
            verdict = [names[answers.classes[row]], round(float(answers.confidence[row]), 4)]
            rows.append([*verdict, *runners, *[""] * (2 * len(RUNNERS_UP) - len(runners)), *match])
        ranks = [column for rank in RUNNERS_UP for column in (rank, f"{rank}_confidence")]
        save_beside(output, library, ["predicted", "confidence", *ranks, "best_reference", "likeness"], rows)
        if report:
            from ...reporting.page import Page
            from ...reporting.provenance import add_provenance
            from ..report import add_answers, add_matches

            page = Page(f"Minerals of {Path(input).name}")
            page.table(["Answer", "Spectra"], Counter(names[place] for place in answers.classes).most_common())
            page.heading("Each spectrum")
            add_answers(page, trained, library, answers)
            page.heading("Each spectrum and its best reference")
            add_matches(page, trained, library, values, answers)
            page.problems(problems)
            add_provenance(page, {"input": input, "model": model})
            page.save(report)
    return {"unknown_count": int(np.count_nonzero(answers.classes == 0))}
