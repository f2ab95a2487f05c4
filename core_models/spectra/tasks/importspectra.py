"""Spectrometer files and published libraries as one library."""

from ...engine import journal
from ...engine.errors import InputError
from ...specs.spectra import ImportSpectra
from ..reading import read_spectra
from ..spectrum_tables import save_library


def run(job: ImportSpectra) -> dict[str, int]:
    if bool(job.input) == bool(job.folder):
        raise InputError("Give either INPUT or FOLDER.")
    library = read_spectra(str(job.input or job.folder), job.encoding)
    if nameless := library.minerals.count(""):
        journal.info(f"{nameless:,} of them name no mineral. To train on them, fill in the column 'mineral'.")
    save_library(job.output, library)
    return {"spectrum_count": len(library)}
