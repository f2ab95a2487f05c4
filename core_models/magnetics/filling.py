"""Making a grid whole and periodic, so that its transform does not ring."""

import numpy as np
from scipy import fft, ndimage

from ..engine.runtime import THREADS

TENSION = 0.1
ITERATIONS = 40
# Further into a gap than this many cells, the next coarser grid's answer is smooth enough.
SOLVED_DEPTH = 6
SLOPE_CELLS = 3


def fill_gaps(values: np.ndarray) -> np.ndarray:
    """NaN cells replaced by a spline in tension, which meets the data in value and slope."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    if max(values.shape) <= 2:
        return np.where(missing, np.nanmean(values), values)
    padded = np.pad(values, [(0, side % 2) for side in values.shape], mode="edge")
    quarters = [padded[row::2, column::2] for row in (0, 1) for column in (0, 1)]
    with np.errstate(invalid="ignore"):
        coarse = sum(map(np.nan_to_num, quarters)) / sum((~np.isnan(part)).astype(values.dtype) for part in quarters)
    guess = _doubled(_doubled(fill_gaps(np.asarray(coarse))).T).T[: values.shape[0], : values.shape[1]]
    filled = np.where(missing, guess, values)
    _relax(filled, missing & ndimage.maximum_filter(~missing, 2 * SOLVED_DEPTH + 1))
    return filled


def _doubled(values: np.ndarray) -> np.ndarray:
    """Twice the rows, by linear interpolation."""
    edged = np.pad(values, [(1, 1), (0, 0)], mode="edge")
    halves = [0.75 * values + 0.25 * edged[:-2], 0.75 * values + 0.25 * edged[2:]]
    return np.stack(halves, axis=1).reshape(-1, values.shape[1])


def _relax(values: np.ndarray, free: np.ndarray) -> None:
    """Lower the spline's energy by conjugate gradients, moving only the free cells."""
    cells = np.flatnonzero(ndimage.maximum_filter(free, 5))
    rows, columns = np.divmod(cells, values.shape[1])
    around = []
    for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        beside = np.ravel_multi_index((rows + down, columns + right), values.shape, mode="clip")
        around.append(np.searchsorted(cells, beside).clip(max=len(cells) - 1))
    moving = free.flat[cells]

    def laplacian(field: np.ndarray) -> np.ndarray:
        return 4 * field - sum(field[side] for side in around)

    def gradient(field: np.ndarray) -> np.ndarray:
        curvature = laplacian(field)
        return moving * ((1 - TENSION) * laplacian(curvature) + TENSION * curvature)

    solution = values.flat[cells]
    direction = residual = -gradient(solution)
    for _ in range(ITERATIONS):
        response, size = gradient(direction), residual @ residual
        if not min(size, direction @ response) > 1e-30:
            break
        step = size / (direction @ response)
        solution, residual = solution + step * direction, residual - step * response
        direction = residual + (residual @ residual) / size * direction
    values.flat[cells] = solution


def extend(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The grid in the corner of a larger one, fading from each edge so that it wraps round smoothly."""
    height, width = values.shape
    extended = np.empty(shape, np.float32)
    extended[:height, :width] = values
    extended[height:, :width] = _bridge(values, shape[0] - height)
    extended[:, width:] = _bridge(extended[:, :width].T, shape[1] - width).T
    return extended


def _bridge(values: np.ndarray, length: int) -> np.ndarray:
    """Rows that carry on from the last row, pass through zero and arrive at the first."""
    distance = np.arange(1, length + 1, dtype=np.float32)[:, None]
    fade = np.cos(np.pi / 2 * np.minimum(distance / (0.5 * length + 1), 1)) ** 2
    run = SLOPE_CELLS * (1 - np.exp(-distance / SLOPE_CELLS))
    # Detail along the edge dies away over its own width, as a real field's does; else noise would become stripes.
    reach = length // 2 + 1
    widths = np.minimum(distance[:reach] * np.linspace(0, np.pi, values.shape[1], endpoint=False, dtype=np.float32), 30)
    bridge = np.zeros((length, values.shape[1]), np.float32)
    decay = fade[:reach] * np.exp(-widths)
    for rows, (edge, inner) in ((bridge, values[[-1, -2]]), (bridge[::-1], values[[0, 1]])):
        rows[:reach] += decay * ((1 + widths) * fft.dct(edge) + run[:reach] * fft.dct(edge - inner))
    return fft.idct(bridge, overwrite_x=True, workers=THREADS)
