"""Growing targets from peaks, through the best neighbouring cells."""

import heapq

import numpy as np

from ...engine.compiling import compiled


@compiled
def _is_peak(scores: np.ndarray, owners: np.ndarray, cell: int, width: int) -> bool:
    """Whether no free neighbour is higher. Of equal cells, the first counts as higher."""
    for other in (cell - width, cell - 1, cell + 1, cell + width):
        if not owners[other] and (scores[other] > scores[cell] or (scores[other] == scores[cell] and other < cell)):
            return False
    return not owners[cell]


@compiled
def _grown(
    scores: np.ndarray, areas: np.ndarray, owners: np.ndarray, peak: int, width: int, most: float, stiffness: float
) -> tuple[list[int], float]:
    """The cells that a target at this peak would take, and the sum of their scores times their areas."""
    frontier, met, cells, area, total = [(-scores[peak], peak)], {peak}, [peak][:0], 0.0, 0.0
    while frontier and (area + areas[frontier[0][1]] <= most or not cells):
        cell = heapq.heappop(frontier)[1]
        cells.append(cell)
        area, total = area + areas[cell], total + areas[cell] * scores[cell]
        for other in (cell - width, cell - 1, cell + 1, cell + width):
            if not owners[other] and other not in met:
                met.add(other)
                away = (other // width - peak // width) ** 2 + (other % width - peak % width) ** 2
                heapq.heappush(frontier, (stiffness * away - scores[other], other))
    return cells, total


@compiled
def grow_targets(
    scores: np.ndarray,
    areas: np.ndarray,
    shares: np.ndarray,
    owners: np.ndarray,
    width: int,
    most: float,
    stiffness: float,
) -> np.ndarray:
    """Divide the free cells among targets of at most this area, and give each target's worth.

    That is its total score, times the entry of `shares` at its peak.

    The grids are flat. Scores count from the lowest that a target may have. `owners` is 0 on free cells and -1 on all
    others, including the whole edge, and gets the targets' numbers from 1. The peak that would make the best target
    goes first, and what is left beside it may then be a peak in its turn.
    """
    waiting = [(-np.inf, cell) for cell in np.flatnonzero(owners == 0) if _is_peak(scores, owners, cell, width)]
    totals = [0.0][:0]
    while waiting:
        peak = heapq.heappop(waiting)[1]
        if owners[peak]:
            continue
        cells, total = _grown(scores, areas, owners, peak, width, most, stiffness)
        total *= shares[peak]
        # A peak's worth is worked out again only when it might be the best, since it falls as others take ground.
        if waiting and -total > waiting[0][0]:
            heapq.heappush(waiting, (-total, peak))
            continue
        totals.append(total)
        for cell in cells:
            owners[cell] = len(totals)
        for cell in cells:
            for other in (cell - width, cell - 1, cell + 1, cell + width):
                if not owners[other] and _is_peak(scores, owners, other, width):
                    heapq.heappush(waiting, (-np.inf, other))
    return np.array(totals)
