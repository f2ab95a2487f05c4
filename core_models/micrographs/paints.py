"""Labels painted in colours, on a blank sheet or over the photograph."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..learning.legend import BACKGROUND_NAMES, Entry, Legend

PUBLISHED_PAINTS = (
    (0, "other", "#000000"),
    (1, "chalcopyrite", "#00ff00"),
    (2, "pyrite", "#ff0000"),
    (3, "galena", "#0000ff"),
    (4, "sphalerite", "#ffffff"),
)
# Distances between colours, in levels of 255. Paint programs' own red and green are far from pure.
UNCHANGED, ONE_PAINT, SAME_HUE = 20, 45, 125
LEAST_FLAT_SQUARES = 12
SQUARE = 4

Paint = tuple[int, ...]


def _distances(painting: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Squared."""
    return ((painting.astype(np.int32) - colour) ** 2).sum(axis=0, dtype=np.int32)


def _gap(first: Paint, second: Paint) -> float:
    return float(np.linalg.norm(np.subtract(first, second)))


def shows_through(painting: np.ndarray, photograph: np.ndarray) -> bool:
    """Whether the unpainted parts are the photograph. Black and white can match it by chance, and so can flat paint."""
    painting, photograph = painting[:, ::2, ::2], photograph[:, ::2, ::2]
    brightness = photograph.mean(axis=0)
    matching = (
        (_distances(painting, photograph) < UNCHANGED**2) & (brightness > UNCHANGED) & (brightness < 255 - UNCHANGED)
    )
    if matching.mean() < 0.002:
        return False
    commonest = np.median(painting[:, matching], axis=1)[:, None]
    return bool(
        _distances(painting[:, matching], photograph[:, matching]).mean()
        < _distances(painting[:, matching], commonest).mean() / 2
        or not (painting != photograph).any()
    )


def paints_in(painting: np.ndarray, photograph: np.ndarray) -> Counter[Paint]:
    """How many flat squares each colour fills. Blends at edges are never flat."""
    height, width = (side // SQUARE * SQUARE for side in painting.shape[1:])
    squares = np.stack(
        [painting[:, row:height:SQUARE, column:width:SQUARE] for row, column in np.ndindex(SQUARE, SQUARE)]
    )
    flat = np.ptp(squares, axis=0).max(axis=0) <= 2
    if shows_through(painting, photograph):
        flat &= _distances(squares[0], photograph[:, :height:SQUARE, :width:SQUARE]) > UNCHANGED**2
    keys, counts = np.unique(squares[0][:, flat].T @ np.array([1 << 16, 1 << 8, 1]), return_counts=True)
    return Counter({tuple(key.to_bytes(3)): count for key, count in zip(keys.tolist(), counts.tolist(), strict=True)})


def distinct_paints(counts: Counter[Paint]) -> list[Paint]:
    """Colours that fill only a few squares are accidents, unless all the paint is as scant."""
    found: list[Paint] = []
    least = min(LEAST_FLAT_SQUARES, (counts.total() - max(counts.values(), default=0)) / 10)
    for paint, count in counts.most_common():
        if count >= least and all(_gap(paint, other) > ONE_PAINT for other in found):
            found.append(paint)
    return found


def all_in(paints: Iterable[Paint], legend: Legend, within: float = ONE_PAINT) -> bool:
    known = [entry.rgb for entry in legend.entries if entry.paint]
    return all(any(_gap(paint, colour) < within for colour in known) for paint in paints)


def complete(legend: Legend, paints: list[Paint]) -> None:
    """Give the legend the paints in use, or refuse those that it cannot explain."""
    published = Legend.unpack(PUBLISHED_PAINTS)
    if (
        not legend.entries
        and all_in(paints, published, SAME_HUE)
        and len({min(published.entries, key=lambda entry: _gap(paint, entry.rgb)).code for paint in paints})
        == len(paints)
    ):
        journal.warn(
            "With no LEGEND, red is taken as pyrite, green as chalcopyrite, blue as galena and white as sphalerite."
        )
        legend.entries = published.entries
    elif not legend.entries:
        for paint in sorted(paints):
            text = "#" + bytes(paint).hex()
            legend.place_of_name(BACKGROUND_NAMES[0] if max(paint) < UNCHANGED else text, text)
    if not any(entry.is_background or entry.code == 0 for entry in legend.entries):
        legend.entries.append(Entry(0, BACKGROUND_NAMES[0]))
    unpainted = legend.entries[_unpainted(legend)]
    if not unpainted.paint and not all_in([(0, 0, 0)], legend):
        unpainted.paint = "#000000"
    if unexplained := ["#" + bytes(paint).hex() for paint in paints if not all_in([paint], legend, SAME_HUE)]:
        raise InputError(
            f"The labels are painted with {journal.listing(unexplained)}, which no colour of the legend is near."
        )


def _unpainted(legend: Legend) -> int:
    return max(range(len(legend)), key=lambda place: (legend.entries[place].is_background, legend.codes[place] == 0))


def nearest_paint(
    painting: np.ndarray, photograph: np.ndarray, transparent: np.ndarray, legend: Legend
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place in the legend, and where the painting is transparent or shows the photograph."""
    places, least = np.zeros(painting.shape[1:], np.int16), np.full(painting.shape[1:], 1 << 30, np.int32)
    for place, entry in enumerate(legend.entries):
        if entry.paint:
            distances = _distances(painting, np.array(entry.rgb, np.int32)[:, None, None])
            places[distances < least] = place
            np.minimum(least, distances, out=least)
    bare = transparent
    if shows_through(painting, photograph):
        # White paint over a white grain stays paint, but black resin is no sign of black paint.
        distances = _distances(painting, photograph)
        bare = bare | (distances < least) | ((places == _unpainted(legend)) & (distances <= UNCHANGED**2))
    places[bare] = _unpainted(legend)
    return places, bare
