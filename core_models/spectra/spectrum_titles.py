"""The mineral and the specimen that a spectral library's title names."""

import re

import numpy as np

from .bands import Bands
from .library import Library

# ENVI's own libraries put the name of the file, and the USGS that of the library and sensor, before the mineral.
FILE_NAME = r"\S+\.(?:spc|sli|asd|sed|sig|asc|txt|tab|csv|dat|sco|ref|\d{3})(?:\.[a-z]{3})*"
PREFIX = re.compile(rf"^(?:{FILE_NAME}(?:\s*[:;|]\s*|\s+-\s+|\s+|$)|splib\d\d[ab]?[_ ]|s0\d_?[a-z][a-z\d]*_|\d+:\s*)")
# Such as 16_03_C1, DH7, RC-012 or Sample 4.
NUMBERED = re.compile(
    r"[\W\d].*|[a-z]{1,3}[-_:]?\d[\d_.-]*[a-z]?(?:[-_].*)?|[a-z]{1,2}"
    r"|(?:sample|specimen|spec|spectrum|spectra|site|station|point|rock|core|chip|hole|scan|field|target|roi|mean"
    r"|class|endmember)(?:[\W_]*\d.*|\W.*)?"
)


def names_from(title: str) -> tuple[str, str]:
    """From a title such as 'Olivine GDS70.a Fo89'. Size fractions are one specimen.

    A title that names no mineral is the specimen's name, as it was written.
    """
    words = PREFIX.sub("", title.strip().lower()).split()
    if len(words) == 1:
        # In Desert_Varnish_GDS141_BECKa the first part with a digit is the specimen.
        parted = re.match(r"(\D+?)_([^_]*\d[^_]*)", words[0]) or re.fullmatch(r"([a-z]{3,}ite)-?(\d+)", words[0])
        words = list(parted.groups()) if parted else words
        if not parted and re.fullmatch(r"[a-z]+-?\d+", words[0]):
            words = []
    if not words or (NUMBERED.fullmatch(words[0]) and not words[0].startswith(("h2o", "co2"))):
        return "", title.strip()
    sample = re.sub(r"(?<=\d)(\.\w*|[a-z])$", "", words[1]) if len(words) > 1 else ""
    return words[0], f"{words[0]}_{sample}".rstrip("_")


def titled(bands: Bands, readings: np.ndarray, titles: list[str], scale: float | None = None) -> Library:
    minerals, specimens = map(list, zip(*map(names_from, titles), strict=True))
    return Library.of(
        bands, readings, minerals, specimens, scale, {"title": [" ".join(title.split()) for title in titles]}
    )
