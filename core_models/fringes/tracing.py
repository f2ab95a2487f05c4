"""From a map of ridges to one smooth line for each."""

from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from skimage.morphology import skeletonize

from .lines import Line, runs

# In pixels.
SPUR, HEADING_OVER, SMOOTHING, MOST_OFFSET = 3, 6, 1.6, 4
MOST_TURN, SHARPEST_BEND, KINK_OVER = np.radians(45), np.radians(55), 4

End = tuple[int, int]  # a branch, and 0 or -1 for which end


def trace(ridges: np.ndarray, mask: np.ndarray) -> list[Line]:
    """The mask's skeleton, carried straight through its forks and moved onto the crests of `ridges`."""
    return _on_crests([part for line in centre_lines(mask) for part in _split_at_hairpins(smoothed(line))], ridges)


def _split_at_hairpins(line: Line) -> list[Line]:
    """A sheet cannot turn a hairpin; such a line is two fringes that touch."""
    if len(line) <= 2 * KINK_OVER:
        return [line]
    chords = line[KINK_OVER:] - line[:-KINK_OVER]
    chords /= np.hypot(*chords.T).clip(1e-9)[:, None]
    is_smooth = np.ones(len(line), bool)
    is_smooth[KINK_OVER:-KINK_OVER] = (chords[KINK_OVER:] * chords[:-KINK_OVER]).sum(axis=1) > np.cos(SHARPEST_BEND)
    return [line[run] for run in runs(is_smooth) if run.stop - run.start > 2]


def centre_lines(mask: np.ndarray) -> list[Line]:
    cells, neighbours = _graph(skeletonize(mask))
    branches, forks = _branches(neighbours)
    partners = {}
    for ends in forks:
        tips = [(cells[branches[branch][side]], _heading(cells[branches[branch]], side)) for branch, side in ends]
        costs = sorted(
            (_joining_cost(*tips[a], *tips[b]), ends[a], ends[b]) for a, b in combinations(range(len(ends)), 2)
        )
        for cost, first, second in costs:
            if cost < 1 and first not in partners and second not in partners:
                partners[first], partners[second] = second, first
    lines, used = [], set()
    starts = [(branch, side) for branch in range(len(branches)) for side in (0, -1)]
    for start in sorted(starts, key=partners.__contains__):
        path: list[int] = []
        end: End | None = start
        while end and end[0] not in used:
            used.add(end[0])
            path += branches[end[0]][:: -1 if end[1] else 1]
            end = partners.get((end[0], -1 - end[1]))
        if len(path) > 2:
            lines.append(cells[path].astype(float))
    return lines


def _joining_cost(first: np.ndarray, heading: np.ndarray, second: np.ndarray, other_heading: np.ndarray) -> float:
    """Below 1 if two branches run on from each other, with little turn and little sideways offset."""
    (down, across), jump = (heading - other_heading) / 2, second - first
    turn = np.arccos(np.clip(-heading @ other_heading, -1, 1))
    return float(np.hypot(turn / MOST_TURN, (down * jump[1] - across * jump[0]) / MOST_OFFSET))


def _graph(skeleton: np.ndarray) -> tuple[np.ndarray, list[list[int]]]:
    """Pixels, and each one's neighbours. A diagonal counts only where no corner pixel makes the same step."""
    cells, numbers = np.argwhere(skeleton), np.full(np.add(skeleton.shape, 2), -1, np.int32)
    rows, columns = cells.T + 1
    numbers[rows, columns] = np.arange(len(cells))
    found = []
    for down, across in ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)):
        cornered = (numbers[rows + down, columns] >= 0) | (numbers[rows, columns + across] >= 0)
        found.append(np.where(cornered & bool(down and across), -1, numbers[rows + down, columns + across]))
    table = np.sort(np.column_stack(found), axis=1)[:, :3:-1]
    return cells, [row[:count] for row, count in zip(table.tolist(), (table >= 0).sum(axis=1).tolist(), strict=True)]


def _branches(neighbours: list[list[int]]) -> tuple[list[list[int]], list[list[End]]]:
    """The runs of pixels between forks, without spurs, and the ends that meet at each fork."""
    is_fork = [len(around) > 2 for around in neighbours]
    plain = [[other for other in around if not is_fork[other]] for around in neighbours]
    seen, crossings = is_fork.copy(), DisjointSet(pixel for pixel, forks in enumerate(is_fork) if forks)
    for pixel in crossings:
        for other in filter(is_fork.__getitem__, neighbours[pixel]):
            crossings.merge(pixel, other)
    branches: list[list[int]] = []
    ends: list[tuple[int, End]] = []
    # Ends first; what is left after them is rings.
    for start in sorted(range(len(plain)), key=lambda pixel: len(plain[pixel]) > 1):
        path, ahead = [], [start]
        while ahead := [pixel for pixel in ahead if not seen[pixel]]:
            path.append(ahead[0])
            seen[ahead[0]], ahead = True, plain[ahead[0]]
        if not path:
            continue
        touching = [(side, other) for side in (0, -1) for other in neighbours[path[side]] if is_fork[other]]
        if touching and len(path) <= SPUR:
            # A crossing thins to two forks with a short bar between them.
            crossings.merge(touching[0][1], touching[-1][1])
        else:
            ends += [(fork, (len(branches), side)) for side, fork in touching]
            branches.append(path)
    meeting: dict[int, list[End]] = {}
    for fork, end in ends:
        meeting.setdefault(crossings[fork], []).append(end)
    return branches, list(meeting.values())


def _heading(branch: np.ndarray, side: int) -> np.ndarray:
    outwards = branch[::-1] if side else branch
    step = outwards[min(HEADING_OVER, len(branch) - 1)] - outwards[0]
    return step / max(np.hypot(*step), 1)


def smoothed(line: Line, scale: int = 1) -> Line:
    """Mirrored through its ends, so that smoothing does not shorten it."""
    rim = min(int(3 * SMOOTHING * scale), len(line) - 1)
    wide = np.vstack([2 * line[0] - line[rim:0:-1], line, 2 * line[-1] - line[-2 : -rim - 2 : -1]])
    return ndimage.gaussian_filter1d(wide, SMOOTHING * scale, axis=0, mode="nearest")[rim:-rim]


def _on_crests(lines: list[Line], ridges: np.ndarray) -> list[Line]:
    if not lines:
        return []
    places, tangents = np.vstack(lines), np.vstack([np.gradient(line, axis=0) for line in lines])
    normals = tangents[:, ::-1] * (1, -1) / np.hypot(*tangents.T).clip(1e-9)[:, None]
    before, here, after = (
        ndimage.map_coordinates(ridges, (places + side * normals).T, order=1, mode="nearest") for side in (-1, 0, 1)
    )
    shifts = ((after - before) / (2 * (2 * here - before - after).clip(1e-6))).clip(-1, 1)
    return [
        smoothed(line)
        for line in np.split(places + shifts[:, None] * normals, np.cumsum([len(line) for line in lines])[:-1])
    ]
