"""What a raster band holds."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

MAX_CATEGORIES = 1000
FEW_CODES, SOME_CODES = 12, 32
UNKNOWN_CODE = -1
MEASUREMENT_NAME = re.compile(
    r"dens|dist(?!r)|prox|count(?![ry])|complexity|rank|score|slope|elev|depth|thick|magnet|grav|pp[mb]"
    r"|(?<![a-z])(mag|tmi|rtp|dem|dtm)(?![a-z])",
    re.IGNORECASE,
)
CODE_NAME = re.compile(r"geol|lith|strat|formation|facies|unit|code", re.IGNORECASE)


@dataclass(frozen=True)
class Band:
    """`kind` is `number`, `category`, or blank when the file does not say.

    `labels` name the category `codes`. Without `codes`, they count from 1.
    """

    name: str
    kind: str = "number"
    labels: tuple[str, ...] = ()
    codes: tuple[int, ...] = ()
    fit: str = ""  # tells one fit of principal components from another

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @cached_property
    def legend(self) -> dict[float, str]:
        return dict(zip(self.codes or range(1, len(self.labels) + 1), self.labels, strict=True))

    def label(self, code: float) -> str:
        return self.legend.get(code, f"{code:.9g}")

    def in_codes_of(self, other: Band, values: np.ndarray) -> np.ndarray:
        """This band's values, as the codes that `other` has for the same names."""
        named = {label: code for code, label in other.legend.items()}
        found, places = np.unique(values, return_inverse=True)
        codes = [
            code if self.label(code) == other.label(code) else named.get(self.label(code), UNKNOWN_CODE)
            for code in found.tolist()
        ]
        return np.array(codes, values.dtype)[places]


def looks_categorical(values: np.ndarray, name: str = "", is_paletted: bool = False) -> bool:
    """Whether a (row, column) sample is patches of whole numbers that are not measurements.

    A rounded or classed surface also lies in patches, but nearly always steps to the next value. So do formations that
    are numbered in order, and only the band's name tells the two apart for certain.
    """
    finite = values[np.isfinite(values)]
    if (finite != np.round(finite)).any():
        return False
    codes, areas = np.unique(finite, return_counts=True)
    if not 2 <= len(codes) <= MAX_CATEGORIES:
        return is_paletted and len(codes) < 2
    steps = _steps(values, codes)
    changes = steps[steps > 0]
    if len(codes) == 2 or not changes.size:
        return True
    in_patches = changes.size < 0.5 * steps.size
    if len(codes) > SOME_CODES:
        # Smooth surfaces with many levels may skip a few at a step, and sparse counts are mostly one value.
        is_sparse = areas.max() >= 0.8 * finite.size and not is_paletted
        in_patches, jumps = in_patches and not is_sparse, np.median(changes) > len(codes) / 16
    else:
        in_patches, jumps = in_patches or is_paletted, (changes > 1).mean() > 0.15
    if not in_patches or jumps:
        return bool(in_patches)
    if MEASUREMENT_NAME.search(name):
        return False
    return (
        bool(CODE_NAME.search(name))
        or (is_paletted and len(codes) <= FEW_CODES)
        or _could_be_a_succession(codes, areas)
    )


def looks_shuffled(values: np.ndarray) -> bool:
    """Whether neighbours are no nearer in value than strangers, as in a picture reduced to a palette."""
    steps = _steps(values, codes := np.unique(values[np.isfinite(values)]))
    return bool(steps.any() and np.median(steps[steps > 0]) > len(codes) / 5)


def _steps(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """By how many of the sorted codes each cell differs from its neighbours."""
    order = np.where(np.isfinite(values), np.searchsorted(codes, values), np.nan)
    steps = np.abs(np.concatenate([np.diff(order, axis=0).ravel(), np.diff(order, axis=1).ravel()]))
    return steps[np.isfinite(steps)]


def _could_be_a_succession(codes: np.ndarray, areas: np.ndarray) -> bool:
    """Formations are few, and the last do not dwindle as the peaks of a surface do."""
    dwindles = areas[-1] < areas[-2] < areas[-3] and areas[-1] < 0.15 * areas.mean()
    if len(codes) <= FEW_CODES:
        is_count = codes[0] == 0 and dwindles
        return bool(codes[0] >= 0 and not is_count)
    return bool(codes[0] == 1 and len(codes) <= SOME_CODES and not dwindles)
