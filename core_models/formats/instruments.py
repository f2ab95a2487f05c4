"""Spectrometers' own files, as wavelengths, reflectance and what the instrument noted."""

import re
import struct
from pathlib import Path

import numpy as np

from ..engine.errors import InputError

Reading = tuple[np.ndarray, np.ndarray, dict[str, str]]

ASD_HEADER = 484
ASD_TYPES = ("<f4", "<i4", "<f8")
ASD_REFLECTANCE = 1
ASD_COMMENT = slice(3, 160)
# The second is the same ratio without the correction for the white panel.
SED_REFLECTANCE = ("reflect", "tgt./ref")


def read_asd(path: Path) -> Reading:
    """From version 2 on, the file holds the target's counts and then the white reference's."""
    content = path.read_bytes()
    if not re.match(rb"ASD|asd|as\d", content):
        raise InputError(f"'{path.name}' is not an ASD file.")
    try:
        kind, (first, step, storage), (count,) = (
            content[186],
            struct.unpack_from("<ffB", content, 191),
            struct.unpack_from("<H", content, 204),
        )
        target, white = np.frombuffer(content, ASD_TYPES[storage], count, ASD_HEADER), None
        if content[2:3].isdigit():
            start = ASD_HEADER + target.nbytes
            referenced, _, _, remark = struct.unpack_from("<hddH", content, start)
            white = np.frombuffer(content, target.dtype, count, start + 20 + remark) if referenced else None
    except (struct.error, ValueError, IndexError) as error:
        raise InputError(f"'{path.name}' is cut short or damaged.") from error
    if white is None and (kind != ASD_REFLECTANCE or content[2:3].isdigit()):
        raise InputError(f"'{path.name}' has no white reference, so it holds counts or radiance and no reflectance.")
    values = target if white is None else target / np.where(white > 0, white, np.nan)
    comment = content[ASD_COMMENT].split(b"\0")[0].decode("latin-1").strip()
    return first + step * np.arange(count), values, {"comment": comment}


def _columns(path: Path, marker: str, headed: bool) -> tuple[dict[str, str], list[str], np.ndarray]:
    """The header's fields, and the column names and the numbers after the line that starts the data."""
    parts = re.split(marker, path.read_text(encoding="latin-1"), maxsplit=1, flags=re.MULTILINE | re.IGNORECASE)
    lines = parts[-1].strip().replace(",", ".").splitlines()
    if len(parts) < 2 or len(lines) < 3:
        raise InputError(f"'{path.name}' has no data section.")
    fields = {key.lower(): text.strip() for key, text in re.findall(r"(\w[\w ]*)[:=](.*)", parts[0])}
    names = [name.strip() for name in lines[0].split("\t")] if headed else []
    try:
        return fields, names, np.loadtxt(lines[headed:], ndmin=2)
    except ValueError as error:
        raise InputError(f"'{path.name}' is cut short or damaged: {error}") from error


def read_sed(path: Path) -> Reading:
    """Spectral Evolution."""
    fields, names, numbers = _columns(path, r"^Data:", True)
    found = [place for start in SED_REFLECTANCE for place, name in enumerate(names) if name.lower().startswith(start)]
    if not found:
        raise InputError(
            f"'{path.name}' has no reflectance column, only {', '.join(names[1:])}. Save it as reflectance."
        )
    if numbers.shape[1] != len(names):
        raise InputError(f"'{path.name}' has {numbers.shape[1]} columns of numbers under {len(names)} names.")
    wavelengths = numbers[:, names.index("Wvl") if "Wvl" in names else 0]
    place = {key: fields.get(key, "").replace(",", ".") for key in ("latitude", "longitude", "altitude")}
    noted = {key: text for key, text in place.items() if re.search(r"\d", text)}
    values = numbers[:, found[0]] / (100 if "%" in names[found[0]] else 1)
    return *_without_overlaps(wavelengths, values), noted | {"comment": fields.get("comment", "")}


def read_sig(path: Path) -> Reading:
    """Spectra Vista."""
    fields, _, numbers = _columns(path, r"^data\s*=", False)
    if numbers.shape[1:] != (4,):
        raise InputError(f"'{path.name}' lacks the four columns: wavelength, reference, target and reflectance.")
    noted = {key: _degrees(fields.get(key, "")) for key in ("latitude", "longitude")}
    return *_without_overlaps(numbers[:, 0], numbers[:, 3] / 100), noted | {"comment": fields.get("comm", "")}


def _degrees(text: str) -> str:
    """From the white panel's place and then the target's, each in degrees and minutes such as 09311.2804W."""
    if not (found := re.search(r"(\d+)(\d\d\.\d+)([NSEW])$", text)):
        return ""
    return f"{(int(found[1]) + float(found[2]) / 60) * (-1 if found[3] in 'SW' else 1):.6f}"


def _without_overlaps(wavelengths: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where two detectors overlap, each keeps its own half. Interleaving them would make a saw."""
    kept, order = np.ones(len(wavelengths), bool), np.arange(len(wavelengths))
    for last in np.flatnonzero(np.diff(wavelengths) <= 0):
        middle = wavelengths[last : last + 2].mean()
        kept &= np.where(order <= last, wavelengths <= middle, wavelengths > middle)
    return wavelengths[kept], values[kept]


READERS = {".asd": read_asd, ".sed": read_sed, ".sig": read_sig}
