"""The mineral of each spectrum in a library."""

from pathlib import Path

from ...learning.model_file import load_model
from ...specs.spectra import IdentifySpectra
from ..identification import answer_columns, identify_library
from ..model import Identifier
from ..reading import read_spectra
from ..spectrum_columns import save_beside


def run(job: IdentifySpectra) -> dict[str, int]:
    model, library = load_model(job.model, Identifier, job.device), read_spectra(job.input, job.encoding)
    answers = identify_library(library, Path(job.input).name, model, job.min_likeness)
    columns = answer_columns(model, answers)
    save_beside(job.output, library, list(columns), zip(*(own.tolist() for own in columns.values()), strict=True))
    if job.report:
        from ..report import write_answers_report

        write_answers_report(job.report, job, model, library, answers)
    return {"unknown_count": int((answers.classes == 0).sum())}
