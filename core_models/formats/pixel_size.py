"""The size of a picture's pixels, as its file records it."""

import re
from collections.abc import Mapping

from ..engine import journal
from ..engine.errors import InputError

# ImageJ writes its micro and angstrom signs as escapes.
UNITS = {
    1e-3: "pm",
    0.1: r"å a angstrom \u00c5",
    1: "nm",
    1e3: r"µm μm um micron microns micrometer micrometre \u00b5m \u03bcm",
    1e6: "mm",
    1e7: "cm",
    2.54e7: "inch",
    1e9: "m",
}
NANOMETRES = {name: size for size, names in UNITS.items() for name in names.split()}
PIXEL_TAG = "GOSSAN_PIXEL_NM"
# In centimetres or inches, a coarser pixel than this many nanometres is a screen's or a printer's.
COARSEST_UNPRINTED = 20_000
ALIKE = 0.02

type Sides = list[float]


def tagged_sides(tags: Mapping[str, str]) -> Sides:
    """A pixel's width and height in nanometres, from our own tag, OME's, ImageJ's or the TIFF's. Empty if none."""
    if PIXEL_TAG in tags:
        return [float(tags[PIXEL_TAG])] * 2
    description = tags.get("TIFFTAG_IMAGEDESCRIPTION", "")
    if sizes := re.findall(r'PhysicalSize[XY]="(\d*\.?\d+(?:[eE][-+]?\d+)?)"', description)[:2]:
        named = re.search(r'PhysicalSizeXUnit="(.+?)"', description)
        unit, sides = named[1] if named else "um", [float(size) for size in sizes]
    else:
        named = re.search(r"^unit=(.+)", description, re.MULTILINE)
        unit = named[1].strip() if named else "cm" if "cm" in tags.get("TIFFTAG_RESOLUTIONUNIT", "") else ""
        sides = [1 / count for axis in "XY" if (count := float(tags.get(f"TIFFTAG_{axis}RESOLUTION", 0)))]
    sides = [side * NANOMETRES.get(unit.lower(), 0) for side in sides]
    is_printed = unit in ("cm", "inch") and any(side > COARSEST_UNPRINTED for side in sides)
    return sides if all(sides) and not is_printed else []


def choose_pixel_size(name: str, given: float | None, sides: Sides, unit: str) -> float | None:
    """The size that the user gave, else the file's own, both in this unit."""
    if not sides:
        return given
    own = sides[0] / NANOMETRES[unit]
    if not given:
        if abs(sides[-1] / sides[0] - 1) > ALIKE:
            raise InputError(f"'{name}' has oblong pixels. Resample it to square ones.")
        journal.info(f"'{name}' says that its pixels are {own:.4g} {unit}.")
    elif abs(given / own - 1) > ALIKE:
        journal.warn(
            f"'{name}' says that its pixels are {own:.4g} {unit}. PIXEL_SIZE, {given:g} {unit}, is used instead."
        )
    return given or own
