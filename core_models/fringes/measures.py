"""What is published about fringes: length, direction, tortuosity, spacing, stacking and sheet size."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .lines import Line, Points, length, tree_of

# Each class by its shortest fringe, in nanometres.
SHEET_CLASSES = {
    "noise": 0,
    "naphthalene": 0.30,
    "2x2": 0.55,
    "3x3": 0.75,
    "4x4": 1.15,
    "5x5": 1.45,
    "6x6": 1.75,
    "7x7": 2.05,
    "8x8": 2.45,
    "longer": 2.85,
}
# No sheets lie closer than graphite's. A gap that measures a little less counts only if a fringe has no other.
GRAPHITE, STACKED = 0.335, (0.32, 0.6)
PARALLEL = np.cos(np.radians(20))
STEP, LEAST_OVERLAP = 0.1, 0.3


def measure(lines: Sequence[Line], pixel: float, classes: Mapping[str, float] = SHEET_CLASSES) -> dict[str, np.ndarray]:
    scaled = [line * pixel for line in lines]
    points, count = Points.along(scaled, STEP), len(lines)
    lengths = np.array([length(line) for line in scaled])
    chords = np.array([np.hypot(*(line[-1] - line[0])) for line in scaled])
    # Doubled angles average without regard to which way a line was drawn. Rows run down, so their sign changes.
    doubled = (points.tangents[:, 1] - 1j * points.tangents[:, 0]) ** 2 * points.lengths
    mean = np.bincount(points.owners, doubled.real, count) + 1j * np.bincount(points.owners, doubled.imag, count)
    first, second, gaps, overlaps, sides = _neighbours(points, count)
    spacing, widest = np.full((2, count), np.nan)
    for own in (first, second):
        np.fmin.at(spacing, own, np.where(gaps >= GRAPHITE, gaps, np.nan))
        np.fmax.at(widest, own, gaps)
    stacks = _stacks(first, second, overlaps, sides, count)
    return {
        "length_nm": lengths,
        "orientation": (np.degrees(np.angle(mean)) / 2).round(6) % 180,
        "tortuosity": lengths / np.where(chords > 0, chords, np.nan),
        "spacing_nm": np.where(np.isnan(spacing), widest, spacing),
        "stack": stacks + 1,
        "stack_layers": np.bincount(stacks)[stacks],
        "sheet_class": np.array(["noise", *classes], object)[np.searchsorted(list(classes.values()), lengths, "right")],
    }


def _neighbours(points: Points, count: int) -> tuple[np.ndarray, ...]:
    """Stacked pairs of lines, their mean gap, their overlap, and on which side of each the other lies."""
    near, far = tree_of(points.places).query_pairs(STACKED[1] + STEP, output_type="ndarray").T
    apart = points.owners[near] != points.owners[far]
    near, far = near[apart], far[apart]
    offsets, own, other = points.places[far] - points.places[near], points.tangents[near], points.tangents[far]
    facing = (np.abs((offsets * own).sum(axis=1)) <= STEP / 2) & (np.abs((own * other).sum(axis=1)) > PARALLEL)
    near, far, offsets = near[facing], far[facing], offsets[facing]
    across = [tangents[facing, 0] * offsets[:, 1] - tangents[facing, 1] * offsets[:, 0] for tangents in (own, -other)]
    keys, pairs, counts = np.unique(
        points.owners[near] * count + points.owners[far], return_inverse=True, return_counts=True
    )
    gaps = np.bincount(pairs, np.abs(across[0])) / counts
    sides = np.column_stack([np.bincount(pairs, values) > 0 for values in across])
    stacked = (counts * STEP >= LEAST_OVERLAP) & (gaps >= STACKED[0]) & (gaps <= STACKED[1])
    return tuple(values[stacked] for values in (keys // max(count, 1), keys % max(count, 1), gaps, counts, sides))


def _stacks(first: np.ndarray, second: np.ndarray, overlaps: np.ndarray, sides: np.ndarray, count: int) -> np.ndarray:
    """A fringe stacks with one neighbour on each side, the longest overlap first, so a stack is one pile of layers."""
    taken: set[tuple[int, bool]] = set()
    kept = []
    for pair in np.argsort(-overlaps, kind="stable").tolist():
        faces = {(first[pair], sides[pair, 0]), (second[pair], sides[pair, 1])}
        if not faces & taken:
            taken |= faces
            kept.append(pair)
    return connected_components(coo_array((np.ones(len(kept)), (first[kept], second[kept])), (count, count)), False)[1]
