"""Compiled kernels for local ordinary kriging.

Thirty-two systems are solved side by side, with the innermost loop running across them, so that
the compiler turns every step into vector instructions.
"""

import numpy as np
from numba import njit

SPHERICAL, EXPONENTIAL, GAUSSIAN, CAUCHY = range(4)
LANES = 32
# Keeps a Gaussian model without nugget from going singular, as a share of the sill.
JITTER = 1e-11
# Stretches the Cauchy model so that, like the others, it has fallen to 5% at its range.
CAUCHY_STRETCH = 0.05 ** (-2 / 3) - 1

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@compiled
def _decay(x: float) -> float:
    """exp(-x) to about 1e-13 in plain arithmetic; a call to exp would stop the loop being vectorised."""
    t = min(x, 40.0) / -256.0
    y = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720 + t / 5040))))))
    for _ in range(8):
        y *= y
    return y


@compiled
def covariances(distances: np.ndarray, structures: np.ndarray, out: np.ndarray) -> None:
    """Sum the structures, each a row (model, partial sill, practical range), at flat `distances`."""
    out[:] = 0.0
    for s in range(len(structures)):
        model, sill, scale = structures[s, 0], structures[s, 1], 1 / structures[s, 2]
        if sill == 0:
            continue
        if model == SPHERICAL:
            for i in range(len(out)):
                h = min(distances[i] * scale, 1.0)
                out[i] += sill * (1 - h * (1.5 - 0.5 * h * h))
        elif model == EXPONENTIAL:
            for i in range(len(out)):
                out[i] += sill * _decay(3 * distances[i] * scale)
        elif model == GAUSSIAN:
            for i in range(len(out)):
                out[i] += sill * _decay(3 * (distances[i] * scale) ** 2)
        else:
            for i in range(len(out)):
                q = 1 + CAUCHY_STRETCH * (distances[i] * scale) ** 2
                out[i] += sill / (q * np.sqrt(q))


@compiled
def _eliminate(factor: np.ndarray, row: np.ndarray, length: int) -> None:
    """Forward substitution of `row` through a packed lower triangle that holds reciprocal diagonals."""
    for j in range(length):
        base = j * (j + 1) // 2
        blocked = j - j % 4
        for p in range(0, blocked, 4):
            for lane in range(LANES):
                row[j, lane] -= (
                    factor[base + p, lane] * row[p, lane]
                    + factor[base + p + 1, lane] * row[p + 1, lane]
                    + factor[base + p + 2, lane] * row[p + 2, lane]
                    + factor[base + p + 3, lane] * row[p + 3, lane]
                )
        for p in range(blocked, j):
            for lane in range(LANES):
                row[j, lane] -= factor[base + p, lane] * row[p, lane]
        for lane in range(LANES):
            row[j, lane] *= factor[base + j, lane]


@compiled
def _dot(first: np.ndarray, second: np.ndarray, length: int, out: np.ndarray) -> None:
    out[:] = 0.0
    for p in range(length):
        for lane in range(LANES):
            out[lane] += first[p, lane] * second[p, lane]


@compiled
def _factorise(matrix: np.ndarray, size: int, sill: float, row: np.ndarray, total: np.ndarray) -> None:
    """Cholesky in place, with `sill` on the diagonal."""
    for i in range(size):
        base = i * (i + 1) // 2
        for j in range(i):
            for lane in range(LANES):
                row[j, lane] = matrix[base + j, lane]
        _eliminate(matrix, row, i)
        _dot(row, row, i, total)
        for j in range(i):
            for lane in range(LANES):
                matrix[base + j, lane] = row[j, lane]
        for lane in range(LANES):
            matrix[base + i, lane] = 1 / np.sqrt(max(sill * (1 + JITTER) - total[lane], sill * JITTER))


@compiled
def krige_sets(
    points: np.ndarray,
    values: np.ndarray,
    sets: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    targets: np.ndarray,
    nuggets: np.ndarray,
    structures: np.ndarray,
    stretches: np.ndarray,
) -> np.ndarray:
    """(estimate or variance, field, target). Targets that share a set of neighbours share its factorisation.

    Set s holds the indices of its points, and serves `counts[s]` targets from `starts[s]`; larger counts
    come first. `stretches[field, s]`, or `[field, 0]` for all sets, is the 2 x 2 matrix that makes
    distances isotropic.
    """
    size = sets.shape[1]
    packed = size * (size + 1) // 2
    result = np.empty((2, len(values), len(targets)))
    distances, factor = np.empty((packed, LANES)), np.empty((packed, LANES))
    x, y, reach = np.empty((size, LANES)), np.empty((size, LANES)), np.empty((size, LANES))
    ones, data, row = np.empty((size, LANES)), np.empty((size, LANES)), np.empty((size, LANES))
    precision, mean, first, second = np.empty(LANES), np.empty(LANES), np.empty(LANES), np.empty(LANES)
    explained = np.empty(LANES)
    members, target = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    stretch, held = np.empty((4, LANES)), np.empty((4, LANES))
    for batch in range(0, len(sets), LANES):
        for lane in range(LANES):
            members[lane] = min(batch + lane, len(sets) - 1)
        for field in range(len(values)):
            moved = field == 0
            for lane in range(LANES):
                for entry in range(4):
                    stretch[entry, lane] = stretches[field, min(members[lane], stretches.shape[1] - 1), entry]
                    moved |= stretch[entry, lane] != held[entry, lane]
                    held[entry, lane] = stretch[entry, lane]
            if moved:
                for lane in range(LANES):
                    for i in range(size):
                        east, north = points[sets[members[lane], i], 0], points[sets[members[lane], i], 1]
                        x[i, lane] = stretch[0, lane] * east + stretch[1, lane] * north
                        y[i, lane] = stretch[2, lane] * east + stretch[3, lane] * north
                for i in range(size):
                    base = i * (i + 1) // 2
                    for j in range(i + 1):
                        for lane in range(LANES):
                            across, along = x[i, lane] - x[j, lane], y[i, lane] - y[j, lane]
                            distances[base + j, lane] = np.sqrt(across * across + along * along)
            sill = nuggets[field] + structures[field, :, 1].sum()
            covariances(distances.reshape(-1), structures[field], factor.reshape(-1))
            _factorise(factor, size, sill, row, first)

            ones[:] = 1.0
            for lane in range(LANES):
                for i in range(size):
                    data[i, lane] = values[field, sets[members[lane], i]]
            _eliminate(factor, ones, size)
            _eliminate(factor, data, size)
            _dot(ones, ones, size, precision)
            _dot(ones, data, size, mean)
            for lane in range(LANES):
                mean[lane] /= precision[lane]

            for turn in range(counts[batch]):
                for lane in range(LANES):
                    target[lane] = starts[members[lane]] + min(turn, counts[members[lane]] - 1)
                    east, north = targets[target[lane], 0], targets[target[lane], 1]
                    first[lane] = stretch[0, lane] * east + stretch[1, lane] * north
                    second[lane] = stretch[2, lane] * east + stretch[3, lane] * north
                for i in range(size):
                    for lane in range(LANES):
                        across, along = x[i, lane] - first[lane], y[i, lane] - second[lane]
                        reach[i, lane] = np.sqrt(across * across + along * along)
                covariances(reach.reshape(-1), structures[field], row.reshape(-1))
                for i in range(size):
                    for lane in range(LANES):
                        row[i, lane] = sill if reach[i, lane] < 1e-9 else row[i, lane]
                _eliminate(factor, row, size)
                _dot(row, data, size, first)
                _dot(row, ones, size, second)
                _dot(row, row, size, explained)
                for lane in range(LANES):
                    unspent = 1 - second[lane]
                    result[0, field, target[lane]] = first[lane] + unspent * mean[lane]
                    result[1, field, target[lane]] = max(sill - explained[lane] + unspent**2 / precision[lane], 0.0)
    return result
