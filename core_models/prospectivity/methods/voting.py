"""Sending cells down a forest's trees, a patch at a time.

Neighbouring cells mostly take the same branches. A split that all of a patch passes one way costs one comparison, and
any other is made for the whole patch in vector instructions.
"""

import numpy as np

from ...engine.compiling import compiled, inlined

PATCH = 16
CELLS = PATCH**2


@inlined
def _descend(node: int, children: np.ndarray, features: np.ndarray, cuts: np.ndarray, limits: np.ndarray) -> int:
    """To a leaf, or to the first split that may part the patch."""
    while children[node, 0]:
        is_all_above, is_any_above = limits[features[node], 0] > cuts[node], limits[features[node], 1] > cuts[node]
        if is_all_above != is_any_above:
            break
        node = children[node, np.uint8(is_all_above)]
    return node


@inlined
def _mark(node: int, children: np.ndarray, cuts: np.ndarray) -> np.float32:
    """A leaf's vote, or else a negative number that stands for the node."""
    return np.float32(-1 - np.int64(node)) if children[node, 0] else cuts[node]


@compiled
def count_votes(
    table: np.ndarray,
    cells: np.ndarray,
    roots: np.ndarray,
    children: np.ndarray,
    features: np.ndarray,
    cuts: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Put each member's summed votes at these cells."""
    patch, limits = np.empty((len(table), CELLS), np.float32), np.empty((len(table), 2), np.float32)
    marks, totals, waiting = np.empty(CELLS, np.float32), np.empty(CELLS, np.float32), np.empty(len(cuts), np.uint32)
    for start in range(0, len(cells), CELLS):
        for feature in range(len(table)):
            low, high = np.float32(np.inf), np.float32(-np.inf)
            for place in range(CELLS):
                patch[feature, place] = value = table[feature, cells[min(start + place, len(cells) - 1)]]
                # A cell without a value gets no score, so it may go either way.
                low, high = value if value < low else low, value if value > high else high
            limits[feature, 0], limits[feature, 1] = low, high
        for member in range(len(roots)):
            totals[:] = 0
            for root in roots[member]:
                waiting[0] = _descend(root, children, features, cuts, limits)
                marks[:] = _mark(waiting[0], children, cuts)
                depth = int(marks[0] < 0)
                while depth:
                    depth -= 1
                    node = waiting[depth]
                    lower = _descend(children[node, 0], children, features, cuts, limits)
                    upper = _descend(children[node, 1], children, features, cuts, limits)
                    here, feature, cut = _mark(node, children, cuts), features[node], cuts[node]
                    below, above = _mark(lower, children, cuts), _mark(upper, children, cuts)
                    went_below = went_above = False
                    for place in range(CELLS):
                        is_here, is_above = marks[place] == here, patch[feature, place] > cut
                        marks[place] = (above if is_above else below) if is_here else marks[place]
                        went_below |= is_here & ~is_above
                        went_above |= is_here & is_above
                    waiting[depth] = lower
                    depth += went_below & (below < 0)
                    waiting[depth] = upper
                    depth += went_above & (above < 0)
                for place in range(CELLS):
                    totals[place] += marks[place]
            for place in range(min(CELLS, len(cells) - start)):
                votes[member, cells[start + place]] = totals[place]
