"""Spectrometer files and published libraries as one library."""

from ...engine import journal
from ...engine.errors import InputError
from ...specs import defaults
from ..reading import read_spectra
from ..spectrum_tables import save_library


def run(
    output: str, input: str | None = None, folder: str | None = None, encoding: str = defaults.ENCODING
) -> dict[str, int]:
    if bool(input) == bool(folder):
        raise InputError("Give either INPUT or FOLDER.")
    library = read_spectra(str(input or folder), encoding)
    if nameless := library.minerals.count(""):
        journal.info(f"{nameless:,} of them name no mineral. To train on them, fill in the column 'mineral'.")
    save_library(output, library)
    return {"spectrum_count": len(library)}
