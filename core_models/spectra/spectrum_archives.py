"""Spectra as the USGS, ECOSTRESS and RELAB libraries and ENVI's plots write them."""

import re
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import numpy as np

from ..engine.errors import InputError
from .bands import Bands
from .library import Library
from .spectrum_titles import titled

NUMBERS = re.compile(r"\s*\d*\.?\d+(?:\s+[-+]?[\d.]+(?:[eE][-+]?\d+)?){1,2}\s*")
# A suffix after this marks a size fraction or another preparation of the same sample.
RELAB_SAMPLE = re.compile(r"\s*([A-Z\d]{2}-[A-Z\d]{2,3}-\d{3,})\S*\s*")


def read_archive(path: Path) -> Library | None:
    """None if the file is of none of these kinds."""
    lines = path.read_text(encoding="latin-1").splitlines() or [""]
    fields = {key.strip().lower(): value.strip() for key, _, value in (line.partition(":") for line in lines[:30])}
    try:
        if lines[0].startswith("USGS Digital Spectral Library"):
            table = np.genfromtxt([line.replace("*" * 14, " nan ") for line in lines[16:]], usecols=(0, 1), ndmin=2)
            table = table[table[:, 0] > 0]
            return titled(Bands.at(table[:, 0]), table[None, :, 1], [lines[14]], 1)
        if record := re.match(r"\s*\w+ Record=\d+:(.*)", lines[0]):
            readings = np.array(" ".join(lines[1:]).split(), float)
            return titled(_usgs_bands(path, len(readings)), readings[None], [record[1]], 1)
        if lines[0].startswith("ENVI ASCII Plot File"):
            return _envi_plot(lines)
        if {"name", "x units", "y units"} <= fields.keys():
            return _ecostress(path, lines, fields)
        return _relab(path, [line for line in lines if line.strip()])
    except InputError:
        raise
    except (ValueError, IndexError) as error:
        raise InputError(f"'{path.name}' is cut short or damaged.") from error


def _envi_plot(lines: list[str]) -> Library:
    """After a title come the line's colour and style, such as ~~2."""
    titles = [found[1] for line in lines if (found := re.match(r"Column \d+:(.*?)(?:~~.*|##.*)?$", line))]
    table = np.loadtxt(lines[1 + len(titles) :], usecols=range(len(titles)), ndmin=2)
    return titled(Bands.at(table[:, 0]), table[:, 1:].T, titles[1:])


def _ecostress(path: Path, lines: list[str], fields: dict[str, str]) -> Library:
    if "reflect" not in fields["y units"].lower() or "number" in fields["x units"].lower():
        raise InputError(
            f"'{path.name}' holds {fields['y units']} by {fields['x units']}, not reflectance by wavelength."
        )
    table = np.array([line.split() for line in lines if re.fullmatch(r"\s*[\d.]+\s+[-+\d.eE]+\s*", line)], float)
    title = f"{fields['name'].split()[0]} {fields.get('sample no.', path.stem)}"
    scale = 100 if "percent" in fields["y units"].lower() else None
    return titled(Bands.at(table[:, 0]), table[None, :, 1], [title], scale)


def _relab(path: Path, lines: list[str]) -> Library | None:
    """A count, that many lines of wavelength, reflectance and perhaps its error, and then remarks."""
    if len(lines) < 2 or not (lines[0].strip().isdecimal() and NUMBERS.fullmatch(lines[1])):
        return None
    count, rows = int(lines[0]), list(takewhile(NUMBERS.fullmatch, lines[1:]))
    if len(rows) != count:
        if path.suffix.lower() == ".txt":
            return None
        raise InputError(
            f"'{path.name}' announces {count} wavelengths and has {len(rows)}. It is cut short or damaged."
        )
    table, remarks = np.loadtxt(rows, usecols=(0, 1), ndmin=2), lines[1 + count :]
    specimen, attributes = path.stem, {}
    for line, following in zip(remarks, [*remarks[1:], ""], strict=False):
        if sample := RELAB_SAMPLE.fullmatch(line):
            specimen, attributes = sample[1], {"sample": [line.strip()], "description": [following.strip()]}
            break
    return Library.of(Bands.at(table[:, 0]), table[None, :, 1], [""], [specimen], None, attributes)


@lru_cache(8)
def _listed_bands(content: bytes) -> Bands:
    return Bands.at(np.array(b" ".join(content.splitlines()[1:]).split(), float))


def _usgs_bands(path: Path, count: int) -> Bands:
    """Version 7 keeps each spectrometer's wavelengths in a file of their own, above the chapters."""
    for listed in (
        file for folder in path.resolve().parents[:2] for file in sorted(folder.glob("*[Ww]avelengths*.txt"))
    ):
        if len(bands := _listed_bands(listed.read_bytes())) == count:
            return bands
    raise InputError(
        f"'{path.name}' needs the library's Wavelengths file of {count} channels, in its folder or the one above."
    )
