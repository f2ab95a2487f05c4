"""Compiled kernels for local ordinary kriging. Eight systems are solved side by side, one in each lane of a vector."""

from typing import Any

import numpy as np

from ..engine.compiling import compiled, inlined
from .lanes import LANES, if_below, load, root, store

# Any other model is the Cauchy.
SPHERICAL, EXPONENTIAL, GAUSSIAN = range(3)
# Rows are eliminated this many at a time, so that they share each load from memory.
BLOCK = 4
# Keeps a Gaussian model without nugget from going singular, as a share of the sill.
JITTER = 1e-11
# Closer than this, in metres, a target is on a sample and the nugget counts.
COINCIDENT = 1e-9
# Stretches the Cauchy model so that, like the others, it has fallen to 5% at its range.
CAUCHY_STRETCH = 0.05 ** (-2 / 3) - 1


@inlined
def _decay(x: Any) -> Any:
    """exp(-x) to about 1e-13, in plain arithmetic that works on lanes."""
    t = if_below(x, 40, x, 40) * (-1 / 64)
    y = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720 + t * (1 / 5040)))))))
    for _ in range(6):
        y = y * y
    return y


@inlined
def _covariances(distances: np.ndarray, structures: np.ndarray, out: np.ndarray, first: int, count: int) -> None:
    """Sum the structures, each a row (model, partial sill, practical range), at `count` rows of lanes from `first`."""
    for s in range(len(structures)):
        model, sill, scale = structures[s, 0], structures[s, 1], 1 / structures[s, 2]
        if s and sill == 0:
            continue
        for row in range(first, first + count):
            h = load(distances, row) * scale
            if model == SPHERICAL:
                h = if_below(h, 1, h, 1)
                share = 1 - h * (1.5 - 0.5 * h * h)
            elif model == EXPONENTIAL:
                share = _decay(3 * h)
            elif model == GAUSSIAN:
                share = _decay(3 * h * h)
            else:
                q = 1 + CAUCHY_STRETCH * h * h
                share = 1 / (q * root(q))
            store(out, row, load(out, row) + sill * share if s else sill * share)


@compiled
def covariances(distances: np.ndarray, structures: np.ndarray) -> np.ndarray:
    """At (n, LANES) distances."""
    out = np.empty_like(distances)
    _covariances(distances, structures, out, 0, len(out))
    return out


@inlined
def _eliminate(matrix: np.ndarray, row: int, pitch: int, column: int) -> None:
    """One column of forward substitution, for the `BLOCK` rows from `row`. The diagonal holds reciprocals."""
    known, a = column * pitch, row * pitch
    b, c, d = a + pitch, a + 2 * pitch, a + 3 * pitch
    first, second = load(matrix, a + column), load(matrix, b + column)
    third, fourth = load(matrix, c + column), load(matrix, d + column)
    for k in range(column):
        factor = load(matrix, known + k)
        first -= factor * load(matrix, a + k)
        second -= factor * load(matrix, b + k)
        third -= factor * load(matrix, c + k)
        fourth -= factor * load(matrix, d + k)
    scale = load(matrix, known + column)
    store(matrix, a + column, first * scale)
    store(matrix, b + column, second * scale)
    store(matrix, c + column, third * scale)
    store(matrix, d + column, fourth * scale)


@inlined
def _dot(matrix: np.ndarray, first: int, second: int, length: int) -> Any:
    total = load(matrix, first) * 0
    for k in range(length):
        total += load(matrix, first + k) * load(matrix, second + k)
    return total


@inlined
def _measure(places: np.ndarray, origin: int, count: int, stretch: np.ndarray, out: np.ndarray, start: int) -> None:
    """The distances from one place to the first `count`. Rows of `places` are east and north by turns."""
    x, y = load(places, 2 * origin), load(places, 2 * origin + 1)
    a, b, c, d = load(stretch, 0), load(stretch, 1), load(stretch, 2), load(stretch, 3)
    for i in range(count):
        east, north = load(places, 2 * i) - x, load(places, 2 * i + 1) - y
        along, across = a * east + b * north, c * east + d * north
        store(out, start + i, root(along * along + across * across))


@compiled
def _rows(count: int) -> np.ndarray:
    """Zeros, with each row on one cache line."""
    room = np.zeros((count + 1) * LANES)
    start = -np.int64(room.ctypes.data // 8) % LANES
    return room[start : start + count * LANES].reshape(count, LANES)


@compiled
def krige_sets(
    points: np.ndarray,
    values: np.ndarray,
    extra_variances: np.ndarray,
    sets: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    order: np.ndarray,
    targets: np.ndarray,
    sills: np.ndarray,
    structures: np.ndarray,
    stretches: np.ndarray,
    result: np.ndarray,
) -> None:
    """Fill (estimate or variance, field, target). Targets that share a set of neighbours share its factorisation.

    Set s serves the `counts[s]` targets that `order` lists from `starts[s]`; larger counts come first. `sets` has each
    target's points. `stretches[field, target]`, or `[field, 0]` for all, is the 2 x 2 matrix that makes distances
    isotropic. `extra_variances` is shaped like `values`, or empty.
    """
    size = sets.shape[1]
    # An odd pitch spreads a column over the cache. Under the covariances lie ones, the data, and the targets' rows.
    pitch, asked = size | 1, size + 1 + BLOCK
    ones, data = size * pitch, (size + 1) * pitch
    matrix, distances = _rows((asked + BLOCK) * pitch), _rows((asked + BLOCK) * pitch)
    places, stretch, answers, extras = _rows(2 * size + 2), _rows(4), _rows(2), _rows(size)
    members, served = np.empty(LANES, np.int64), np.empty((BLOCK, LANES), np.int64)
    near = np.empty((size, LANES), np.int64)
    for batch in range(0, len(starts), LANES):
        for lane in range(LANES):
            members[lane] = min(batch + lane, len(starts) - 1)
            for i in range(size):
                near[i, lane] = point = sets[order[starts[members[lane]]], i]
                places[2 * i, lane], places[2 * i + 1, lane] = points[point, 0], points[point, 1]
        for field in range(len(values)):
            moved, sill, shape = field == 0, sills[field], structures[field]
            for lane in range(LANES):
                own = min(order[starts[members[lane]]], stretches.shape[1] - 1)
                for entry in range(4):
                    moved |= stretch[entry, lane] != stretches[field, own, entry]
                    stretch[entry, lane] = stretches[field, own, entry]
            for i in range(size):
                if moved:
                    _measure(places, i, i, stretch, distances, i * pitch)
                _covariances(distances, shape, matrix, i * pitch, i)
                store(matrix, ones + i, 1)
                for lane in range(LANES):
                    matrix[data + i, lane] = values[field, near[i, lane]]
                if len(extra_variances):
                    for lane in range(LANES):
                        extras[i, lane] = extra_variances[field, near[i, lane]]
            for column in range(size):
                rest = sill * (1 + JITTER) + load(extras, column) - _dot(matrix, column * pitch, column * pitch, column)
                store(matrix, column * pitch + column, 1 / root(if_below(rest, sill * JITTER, sill * JITTER, rest)))
                for row in range(column + 1, size + 2, BLOCK):
                    _eliminate(matrix, row, pitch, column)
            precision = _dot(matrix, ones, ones, size)
            mean = _dot(matrix, ones, data, size) / precision

            for done in range(0, counts[batch], BLOCK):
                turns = min(BLOCK, counts[batch] - done)
                matrix[(asked + turns) * pitch :] = 0
                for turn in range(turns):
                    for lane in range(LANES):
                        member = members[lane]
                        served[turn, lane] = target = order[starts[member] + min(done + turn, counts[member] - 1)]
                        places[2 * size, lane], places[2 * size + 1, lane] = targets[target, 0], targets[target, 1]
                    row = (asked + turn) * pitch
                    _measure(places, size, size, stretch, distances, row)
                    _covariances(distances, shape, matrix, row, size)
                    for i in range(size):
                        own_variance, covariance = sill + load(extras, i), load(matrix, row + i)
                        store(matrix, row + i, if_below(load(distances, row + i), COINCIDENT, own_variance, covariance))
                for column in range(size):
                    _eliminate(matrix, asked, pitch, column)
                for turn in range(turns):
                    row = (asked + turn) * pitch
                    unspent = 1 - _dot(matrix, row, ones, size)
                    store(answers, 0, _dot(matrix, row, data, size) + unspent * mean)
                    store(answers, 1, sill - _dot(matrix, row, row, size) + unspent * unspent / precision)
                    for lane in range(LANES):
                        result[0, field, served[turn, lane]] = answers[0, lane]
                        result[1, field, served[turn, lane]] = max(answers[1, lane], 0.0)
