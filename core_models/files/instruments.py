"""Spectrometers' own files, as wavelengths and reflectance."""

import re
import struct
from pathlib import Path

import numpy as np

from ..errors import InputError

Reading = tuple[np.ndarray, np.ndarray]

ASD_HEADER = 484
ASD_TYPES = ("<f4", "<i4", "<f8")
ASD_REFLECTANCE = 1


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
    return first + step * np.arange(count), target if white is None else target / np.where(white > 0, white, np.nan)


def _columns(path: Path, marker: str, headed: bool) -> tuple[list[str], np.ndarray]:
    """The column names and the numbers after the line that starts the data."""
    parts = re.split(marker, path.read_text(encoding="latin-1"), maxsplit=1, flags=re.MULTILINE | re.IGNORECASE)
    lines = parts[-1].strip().replace(",", ".").splitlines()
    if len(parts) < 2 or len(lines) < 3:
        raise InputError(f"'{path.name}' has no data section.")
    try:
        return lines[0].split("\t") if headed else [], np.loadtxt(lines[headed:])
    except ValueError as error:
        raise InputError(f"'{path.name}' is cut short or damaged: {error}") from error


def read_sed(path: Path) -> Reading:
    """Spectral Evolution."""
    names, numbers = _columns(path, r"^Data:", True)
    found = [place for place, name in enumerate(names) if name.strip().lower().startswith("reflect")]
    if not found:
        raise InputError(
            f"'{path.name}' has no reflectance column, only {', '.join(names[1:])}. Save it as reflectance."
        )
    wavelengths = numbers[:, [name.strip() for name in names].index("Wvl") if "Wvl" in names else 0]
    return _without_overlaps(wavelengths, numbers[:, found[0]] / (100 if "%" in names[found[0]] else 1))


def read_sig(path: Path) -> Reading:
    """Spectra Vista."""
    _, numbers = _columns(path, r"^data\s*=", False)
    if numbers.shape[1:] != (4,):
        raise InputError(f"'{path.name}' lacks the four columns: wavelength, reference, target and reflectance.")
    return _without_overlaps(numbers[:, 0], numbers[:, 3] / 100)


def _without_overlaps(wavelengths: np.ndarray, values: np.ndarray) -> Reading:
    """Where two detectors overlap, each keeps its own half. Interleaving them would make a saw."""
    kept, order = np.ones(len(wavelengths), bool), np.arange(len(wavelengths))
    for last in np.flatnonzero(np.diff(wavelengths) <= 0):
        middle = wavelengths[last : last + 2].mean()
        kept &= np.where(order <= last, wavelengths <= middle, wavelengths > middle)
    return wavelengths[kept], values[kept]


READERS = {".asd": read_asd, ".sed": read_sed, ".sig": read_sig}
