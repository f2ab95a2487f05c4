"""ENVI headers and spectral libraries."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..engine.errors import InputError

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4"}
LIBRARY_ENDINGS = (".sli", ".SLI", "", ".lib", ".slb", ".spl", ".esl", ".dat")
Header = Mapping[str, str]


class BandList(NamedTuple):
    """Centres and widths in the file's own unit, and which bands are good. Widths may be absent."""

    centres: np.ndarray
    widths: np.ndarray | None
    good: np.ndarray


def header_of(path: Path) -> Path | None:
    candidates = (path.with_name(path.name + ".hdr"), path.with_suffix(".hdr"), path.with_suffix(".HDR"))
    return next(filter(Path.is_file, candidates), None)


def read_header(path: Path) -> Header:
    """Keys as GDAL spells them, with underscores."""
    entries = re.findall(
        r"^\s*([^=;\n]+?)\s*=[ \t]*(\{[^}]*\}|.*)", path.read_text("utf-8-sig", "replace"), re.MULTILINE
    )
    return {key.lower().replace(" ", "_"): value.strip() for key, value in entries}


def items(header: Header, key: str) -> list[str]:
    text = header.get(key, "").strip("{} \n")
    return [item.strip() for item in text.rstrip(", \n").split(",")] if text else []


def numbers(header: Header, key: str) -> np.ndarray:
    try:
        return np.array(re.findall(r"[^\s,;{}\[\]()'\"]+", header.get(key, "")), float)
    except ValueError as error:
        raise InputError(f"The header's '{key.replace('_', ' ')}' is not a list of numbers.") from error


def bands_of(header: Header) -> BandList | None:
    """None if the header lists no wavelengths."""
    centres, good = numbers(header, "wavelength"), numbers(header, "bbl")
    # ENVI numbers the bands of an image that has no wavelengths.
    if not len(centres) or (centres[0] < 2 and (np.diff(centres) == 1).all()):
        return None
    if "number" in header.get("wavelength_units", "").lower():
        raise InputError("The header gives wavenumbers. Convert them to nanometres.")
    return BandList(centres, numbers(header, "fwhm"), good > 0 if len(good) == len(centres) else centres > 0)


def scale_of(header: Header) -> float | None:
    """A factor of one is often only the default, so it settles nothing."""
    return next((float(scale) for scale in numbers(header, "reflectance_scale_factor") if scale > 1), None)


def is_library(header: Header) -> bool:
    return "library" in header.get("file_type", "").lower()


def read_library(path: Path) -> tuple[BandList, np.ndarray, list[str], float | None]:
    """From the header or the data file: bands, readings, names and scale."""
    described = header_of(path)
    if path.suffix.lower() == ".hdr":
        path = next(filter(Path.is_file, map(path.with_suffix, LIBRARY_ENDINGS)), path)
    if described is None:
        raise InputError(f"'{path.name}' needs its .hdr file beside it.")
    header = read_header(described)
    if not is_library(header):
        raise InputError(f"'{path.name}' is an image, not a spectral library.")
    if (found := bands_of(header)) is None:
        raise InputError(f"'{described.name}' lists no wavelengths.")
    try:
        kind = "<>"[int(header.get("byte_order", 0))] + DATA_TYPES[int(header["data_type"])]
        stored = np.fromfile(path, kind, offset=int(header.get("header_offset", 0)))
        readings = stored.reshape(int(header["lines"]), len(found.centres)).astype(float)
    except (KeyError, ValueError) as error:
        raise InputError(f"'{path.name}' is missing, cut short or unlike what its header describes.") from error
    readings[np.isin(readings, numbers(header, "data_ignore_value")) | ~found.good] = np.nan
    names = items(header, "spectra_names") or [f"spectrum {row + 1} of {path.stem}" for row in range(len(readings))]
    if len(names) != len(readings):
        raise InputError(f"'{described.name}' has {len(names)} names for {len(readings)} spectra. Has a name a comma?")
    return found, readings, names, scale_of(header)
