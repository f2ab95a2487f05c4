"""Columns whose names make them a pair of coordinates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from .names import heading, words_of

# Each row spells the two axes in one way. A pair belongs together when it keeps to one row.
SPELLINGS = {
    "degrees": ("longitude|long|lon|lng|经度", "latitude|lat|纬度"),
    "compass": ("eastings?|east|e|东坐标|横坐标", "northings?|north|n|北坐标|纵坐标"),
    "letters": ("x", "y"),
}
# Words that say what kind of coordinate it is, and not that it is something else, as Compass and Velocity do.
_GEODETIC = re.compile(
    r"(?:utm|mga|amg|gda|agd|wgs|nad|etrs|sirgas|nztm|itm|bng|os|gk|gps|geo|map|proj|coord(?:inate)?s?|point|pos|loc|"
    r"dec(?:imal)?|zone|z|坐标|\d+)*"
)
_UNITS = re.compile(r"m|metres?|meters?|ft|feet|dd|deg(?:rees)?")
EXACT, GEODETIC, OTHER, MIXED = range(4)


@dataclass(frozen=True)
class Axis:
    is_north: bool
    spelling: str
    rest: str  # the name without its axis and its unit


@dataclass(frozen=True)
class Pair:
    """The positions of two columns. A lower `rank` is a plainer name."""

    east: int
    north: int
    rank: int
    names_degrees: bool = False


def axis_of(name: str) -> Axis | None:
    if heading(name).unit or len(name) > 40:
        return None
    words = [word for word in words_of(name) if not _UNITS.fullmatch(word)]
    for (spelling, axes), is_north in product(SPELLINGS.items(), (False, True)):
        for place, word in enumerate(words):
            # Shapefiles and fixed-width files run words together: LONGDD, EASTMGA56, UTM13N.
            if found := re.fullmatch(rf"({_GEODETIC.pattern})(?:{axes[is_north]})({_GEODETIC.pattern})(?:dd)?", word):
                return Axis(is_north, spelling, "".join([*words[:place], found[1], found[2], *words[place + 1 :]]))
    return None


def named_pairs(names: Sequence[str]) -> list[Pair]:
    """Every pair that the names allow, the plainest first."""
    axes = [(place, axis) for place, name in enumerate(names) if (axis := axis_of(name))]
    pairs = []
    for (east, across), (north, up) in product(axes, axes):
        if across.is_north or not up.is_north:
            continue
        is_geodetic = _GEODETIC.fullmatch(across.rest + up.rest)
        if (across.spelling, across.rest) == (up.spelling, up.rest):
            rank = EXACT if not across.rest else GEODETIC if is_geodetic else OTHER
            pairs.append(Pair(east, north, rank, across.spelling == "degrees"))
        elif is_geodetic and (across.spelling == "degrees") == (up.spelling == "degrees"):
            pairs.append(Pair(east, north, MIXED, across.spelling == "degrees"))
    return sorted(pairs, key=lambda pair: pair.rank)


def could_be_places(east: np.ndarray, north: np.ndarray) -> bool:
    """False where one is a grid coordinate and the other a small reading, such as yttrium or nitrogen."""
    known = np.isfinite(east) & np.isfinite(north)
    if not known.any():
        return False
    small, large = sorted(np.median(np.abs(axis[known])) for axis in (east, north))
    return not (large > 50_000 and small < 1_000)
