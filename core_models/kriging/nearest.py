"""The nearest points to each of many targets.

Each search starts from the last one's answer. Little of that changes from one cell of a grid to the next, so this is
several times faster than searching afresh.
"""

import numpy as np

from ..engine.compiling import compiled, inlined

LEAF = 24
# Distances this close are equal, and the earlier point wins. On a sampling grid, rounding would otherwise decide.
TIE = 1e-9
NOWHERE = 1e100


class Nearest:
    """A k-d tree whose node n has the children 2n and 2n + 1. A point's penalty multiplies the distances to it."""

    def __init__(self, points: np.ndarray, penalties: np.ndarray | None = None) -> None:
        self.points, leaves = np.ascontiguousarray(points, float), 1 << (len(points) // LEAF).bit_length()
        places = np.full((2, leaves * -(-len(points) // leaves)), np.nan)
        places[:, : len(points)] = points.T
        self.owners, boxes = np.arange(places.shape[1]), [np.zeros((4, 1))]
        for nodes in 1 << np.arange(leaves.bit_length()):
            parts = places.reshape(2, nodes, -1)
            low, high = np.fmin.reduce(parts, axis=2), np.fmax.reduce(parts, axis=2)
            boxes.append(np.vstack([low, high]))
            if nodes < leaves:
                longest, size = parts[np.argmax(high - low, axis=0), np.arange(nodes)], parts.shape[2]
                order = (np.argpartition(longest, size // 2) + size * np.arange(nodes)[:, None]).ravel()
                places, self.owners = places.take(order, axis=1), self.owners[order]
        factors = np.ones(len(self.owners))
        factors[: len(points)] = 1 if penalties is None else penalties**2
        self.places = np.vstack([np.nan_to_num(places, nan=NOWHERE), factors[self.owners]])
        self.boxes = np.nan_to_num(np.hstack(boxes).T.copy(), nan=NOWHERE)

    def __call__(self, targets: np.ndarray, count: int | np.ndarray) -> np.ndarray:
        """(target, count) indices, nearest first. There must be that many points, and no penalty below 1.

        With a count for each target, the rest of its row is undefined.
        """
        return self._search(targets, count, NOWHERE / 10)[0]

    def distances(self, targets: np.ndarray, limit: float) -> np.ndarray:
        """To the nearest point, or infinity beyond the limit."""
        found, squares = self._search(targets, 1, limit * (1 + TIE))
        return np.where(found[:, 0] < 0, np.inf, np.sqrt(squares))

    def _search(self, targets: np.ndarray, count: int | np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
        counts = np.full(len(targets), count, np.int64)
        found, squares = np.empty((len(targets), np.max(count)), np.int64), np.empty(len(targets))
        targets = np.ascontiguousarray(targets, float)
        _search(self.places, self.owners, self.boxes, targets, counts, float(limit) ** 2, found, squares)
        return found, squares


@inlined
def _square(places: np.ndarray, slot: int, x: float, y: float) -> float:
    return ((places[0, slot] - x) ** 2 + (places[1, slot] - y) ** 2) * places[2, slot]


@inlined
def _gap(boxes: np.ndarray, node: int, x: float, y: float) -> float:
    east, north = max(boxes[node, 0] - x, x - boxes[node, 2], 0.0), max(boxes[node, 1] - y, y - boxes[node, 3], 0.0)
    return east * east + north * north


@inlined
def _insert(squares: np.ndarray, slots: np.ndarray, owners: np.ndarray, end: int, square: float, slot: int) -> None:
    """Into the first `end` entries, which are in order."""
    while end and squares[end - 1] > square * (1 - TIE):
        if squares[end - 1] <= square * (1 + TIE) and slots[end - 1] >= 0 and owners[slots[end - 1]] < owners[slot]:
            break
        squares[end], slots[end] = squares[end - 1], slots[end - 1]
        end -= 1
    squares[end], slots[end] = square, slot


@compiled
def _search(
    places: np.ndarray,
    owners: np.ndarray,
    boxes: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    limit: float,
    found: np.ndarray,
    nearest: np.ndarray,
) -> None:
    most, leaves = found.shape[1], len(boxes) // 2
    count = 0
    size = len(owners) // leaves
    # One spare entry takes the point that drops out.
    squares, slots = np.empty(most + 1), np.full(most + 1, -1)
    held, waiting, gaps = np.zeros(len(owners), np.bool_), np.empty(64, np.int64), np.empty(64)
    for target in range(len(targets)):
        x, y, kept = targets[target, 0], targets[target, 1], 0
        for entry in range(count):
            slot = slots[entry]
            if slot >= 0:
                square = _square(places, slot, x, y)
                held[slot] = square < limit
                if square < limit:
                    _insert(squares, slots, owners, kept, square, slot)
                    kept += 1
        count = counts[target]
        for entry in range(count, kept):
            held[slots[entry]] = False
        for entry in range(kept, count):
            squares[entry], slots[entry] = limit, -1
        bound, depth = squares[count - 1] * (1 + TIE), 1
        waiting[0], gaps[0] = 1, 0.0
        while depth:
            depth -= 1
            node, gap = waiting[depth], gaps[depth]
            while gap <= bound and node < leaves:
                first, second = _gap(boxes, 2 * node, x, y), _gap(boxes, 2 * node + 1, x, y)
                node, gap = 2 * node + (second < first), min(first, second)
                waiting[depth], gaps[depth] = node ^ 1, max(first, second)
                depth += gaps[depth] <= bound
            if not gap <= bound or node < leaves:
                continue
            for slot in range((node - leaves) * size, (node - leaves + 1) * size):
                square = _square(places, slot, x, y)
                if (square <= bound) & ~held[slot]:
                    held[slot] = True
                    _insert(squares, slots, owners, count, square, slot)
                    if slots[count] >= 0:
                        held[slots[count]] = False
                    bound = squares[count - 1] * (1 + TIE)
        for entry in range(count):
            found[target, entry] = owners[slots[entry]] if slots[entry] >= 0 else -1
        nearest[target] = squares[0]
