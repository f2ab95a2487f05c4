"""Core scans and other datasets of The Spectral Geologist: a .tsg description beside a .bip of numbers."""

import re
from pathlib import Path

import numpy as np

from ..engine.errors import InputError

# What a HyLogger writes after each sample's name.
FIELDS = {"H": "hole", "D": "depth", "T": "tray"}


def read_tsg(path: Path) -> tuple[np.ndarray, np.ndarray, list[str], dict[str, list[str]]]:
    """From either file: wavelengths, (sample, band) readings, the samples' names, and their holes, depths and trays.

    The .bip holds all the spectra, and then as many values again for TSG's own scalars.
    """
    text = path.with_suffix(".tsg").read_text(encoding="latin-1") + "\n"
    sections = dict(re.findall(r"^\[(.+)\]\n((?:(?!\[).*\n)*)", text, re.MULTILINE))
    try:
        first, last, unit = sections["wavelength specs"].split()[:3]
        sizes = dict(re.findall(r"(\w+) = (\d+)", sections["coordinates"]))
        shape = int(sizes["lastsample"]), int(sizes["lastband"])
        readings = np.fromfile(path.with_suffix(".bip"), "<f4").reshape(2, *shape)[0]
        wavelengths = np.linspace(float(first), float(last), shape[1])
        titles = dict(re.findall(r"^(\d+):(.*)", sections["sample headers"], re.MULTILINE))
        samples = [titles[str(row)] for row in range(shape[0])]
    except (KeyError, ValueError, OSError) as error:
        raise InputError(f"'{path.stem}.bip' is missing, cut short or unlike what its .tsg describes.") from error
    if unit.lower() not in ("nm", "um"):
        raise InputError(f"'{path.name}' gives its bands in {unit}. Export it from TSG in nanometres.")
    fields = [dict(re.findall(r"\s([A-Z])=(.*?)(?=\s+[A-Z]=|\s*$)", sample)) for sample in samples]
    attributes = {
        name: column for key, name in FIELDS.items() if any(column := [found.get(key, "") for found in fields])
    }
    names = [re.split(r"\s+[A-Z]=", sample)[0].strip() for sample in samples]
    return wavelengths, readings, names, attributes
