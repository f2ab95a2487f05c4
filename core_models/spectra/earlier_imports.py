"""Libraries that Gossan wrote in the folder of spectra that it made them from."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from ..engine import journal
from .library import Library

# A library holds six decimals. Two measurements of one specimen differ by far more.
ROUNDING = 2e-6


def without_earlier_imports(parts: Mapping[str, Library], saved: Collection[str]) -> dict[str, Library]:
    """Each file's spectra, less those that one of the `saved` libraries only repeats from another file."""
    libraries = {path: part for path, part in parts.items() if path in saved}
    kept = {path: part for path, part in parts.items() if path not in libraries}
    for path, library in sorted(libraries.items(), key=lambda item: len(item[1])):
        if (repeats := _repeats(library, list(kept.values()))).any():
            journal.warn(
                f"Left out {repeats.sum():,} spectra of '{path}', an earlier import, because other files in the "
                "folder hold them. To use that library's mineral names, give the file itself."
            )
        if not repeats.all():
            kept[path] = library[np.flatnonzero(~repeats)]
    return {path: kept[path] for path in parts if path in kept}


def _repeats(library: Library, others: list[Library]) -> np.ndarray:
    rows, repeats = defaultdict(list), np.zeros(len(library), bool)
    for row, specimen in enumerate(library.specimens):
        rows[specimen].append(row)
    for other in (other for other in others if not rows.keys().isdisjoint(other.specimens)):
        # The import kept a file's own bands, less any empty ones, or else resampled it.
        shared = np.isin(other.bands.centres.round(4), library.bands.centres.round(4))
        versions = [other.on(library.bands)]
        versions += [other.values[:, shared]] if shared.sum() == library.values.shape[1] else []
        for values in versions:
            for specimen, spectrum in zip(other.specimens, values, strict=True):
                gaps = np.abs(library.values[rows[specimen]] - spectrum)
                repeats[rows[specimen]] |= np.isfinite(gaps).any(axis=1) & ~(gaps > ROUNDING).any(axis=1)
    return repeats
