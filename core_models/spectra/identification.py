"""The mineral of each spectrum in a library, and the table of those answers."""

import numpy as np

from ..engine import journal
from .library import Library
from .model import LEAST_COVERAGE, Answers, Identifier

RUNNERS_UP = ("second", "third")


def identify_library(library: Library, name: str, model: Identifier, min_likeness: float | None) -> Answers:
    values = library.on(model.bands)
    model.require_coverage(name, library.bands, np.isfinite(values).any(axis=0))
    answers = model.identify(values, min_likeness)
    if blank := np.count_nonzero(answers.is_blank):
        journal.warn(f"{blank} spectra have values in too few of the model's bands, and are unknown.")
    if short := np.count_nonzero((np.isfinite(values).mean(axis=1) < LEAST_COVERAGE) & ~answers.is_blank):
        journal.warn(
            f"{short} spectra lack much of the model's {model.bands}. A model trained with RANGE would do better."
        )
    return answers


def answer_columns(model: Identifier, answers: Answers) -> dict[str, np.ndarray]:
    """A name is blank, and a number NaN, where there is none to give."""
    names, rows = np.array(model.legend.names), np.arange(len(answers.classes))
    columns = {"predicted": names[answers.classes], "confidence": answers.confidence.astype(float).round(4)}
    # Neither 'unknown' nor the answer itself is a runner-up.
    remaining = answers.probabilities.astype(float)
    remaining[:, 0] = remaining[rows, answers.classes] = remaining[answers.is_blank] = -np.inf
    for rank in RUNNERS_UP:
        best, probability = remaining.argmax(axis=1), remaining.max(axis=1)
        columns[rank] = np.where(probability >= 0, names[best], "")
        columns[f"{rank}_confidence"] = np.where(probability >= 0, probability, np.nan).round(4)
        remaining[rows, best] = -np.inf
    columns["best_reference"] = np.where(answers.is_blank, "", np.array(model.specimens)[answers.references])
    columns["likeness"] = np.where(answers.is_blank, np.nan, answers.likeness.astype(float).round(3))
    return columns
