"""Columns whose names make them a pair of coordinates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from .analytes import analyte_of, is_unmistakable
from .names import heading, words_of

# Each row spells the two axes in one way. A pair belongs together when it keeps to one row.
SPELLINGS = {
    "degrees": ("longitud[eo]?|long|lon|lng|долгота|经度", "latitud[eo]?|lat|широта|纬度"),
    "compass": (
        "eastings?|east|l?este|estn?|ost(?:lig|wert)?|rechtswert|ita|ew|e|восток|东坐标|横坐标",
        "northings?|north|norte|nord(?:lig|wert)?|norr|hochwert|pohjoinen|ns|n|север|北坐标|纵坐标",
    ),
    "letters": ("x", "y"),
}
# Words that say what kind of coordinate it is, and not that it is something else, as Compass and Velocity do.
_GEODETIC = re.compile(
    r"(?:utm|mga|amg|gda|agd|wgs|nad|etrs|sirgas|nztm|itm|bng|os|gk|gps|geo|map|proj|coord(?:inate)?s?|point|pos|loc|"
    r"dec(?:imal)?|zone|z|坐标|\d+)*"
)
_UNITS = re.compile(r"m|metres?|meters?|ft|feet|dd?|deg(?:rees)?")
_SIDES = {
    False: {"e": 1, "east": 1, "w": -1, "west": -1, "oeste": -1, "ouest": -1},
    True: {"n": 1, "north": 1, "s": -1, "south": -1, "sur": -1, "sud": -1, "sul": -1},
}
_ACTUAL = re.compile(r"actual|act(?![a-z])|final|surveyed|measured|collected|real|asbuilt")
_PLANNED = re.compile(r"plan(?!e)|prop|design|target|nominal|intended|theor")
EXACT, GEODETIC, OTHER, MIXED = range(4)
ACTUAL, UNSTATED, PLANNED = range(3)


@dataclass(frozen=True)
class Axis:
    is_north: bool
    spelling: str
    rest: str  # the name without its axis, its unit and its hemisphere
    sign: int = 1  # -1 if the name says south or west


@dataclass(frozen=True)
class Pair:
    """The positions of two columns. A lower `rank` is a plainer name, and a lower `standing` a truer place."""

    east: int
    north: int
    rank: int
    names_degrees: bool = False
    standing: int = UNSTATED


@lru_cache(4096)
def axis_of(name: str) -> Axis | None:
    if heading(name).unit or len(name) > 40:
        return None
    # LATN, LONGW and LATDEG run the hemisphere or the unit into the name.
    name = re.sub(r"(?i)\b(lat(?=(?:[nsd]|deg)\b)|long?(?=(?:[ewd]|deg)\b))", r"\1 ", name)
    words = [word for word in words_of(name) if not _UNITS.fullmatch(word)]
    # Zn is no northing in zone Z. Only N and Y are both an element and an axis, and their values decide.
    assays = [word for word in words if analyte_of(word) not in ("", "N", "Y")]
    # A join of two tables leaves Cu_x and Cu_y. But Pt_X and OS_X are places.
    if any(map(is_unmistakable, assays)):
        return None
    for (spelling, axes), is_north in product(SPELLINGS.items(), (False, True)):
        for place, word in enumerate(words):
            if word in assays:
                continue
            # Shapefiles and fixed-width files run words together: LONGDD, EASTMGA56, UTM13N.
            if found := re.fullmatch(rf"({_GEODETIC.pattern})(?:{axes[is_north]})({_GEODETIC.pattern})(?:dd)?", word):
                rest = [*words[:place], found[1], found[2], *words[place + 1 :]]
                sides = _SIDES[is_north] if spelling == "degrees" else {}
                sign = min((sides.get(other, 1) for other in rest), default=1)
                return Axis(is_north, spelling, "".join(other for other in rest if other not in sides), sign)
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
            standing = PLANNED if _PLANNED.search(up.rest) else ACTUAL if _ACTUAL.search(up.rest) else UNSTATED
            pairs.append(Pair(east, north, rank, across.spelling == "degrees", standing))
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
