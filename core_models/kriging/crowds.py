"""Neighbours for surveys whose samples crowd together, along lines or in detail grids.

The nearest samples to a cell beside a crowd all lie in one clump, which hides the ground in other directions. So crowds
are thinned, round after round, and a sample counts as further away the sooner it is dropped. A neighbour then stands
for the samples dropped in its favour, as their composite. A cell gets single samples close by, and ever larger
composites further out. Unlike a search by sectors, this does not depend on the bearing of the axes.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..engine.compiling import compiled
from ..specs import defaults
from .nearest import Nearest
from .variogram import Variogram

AROUND = 12
# Samples are on a line if those around them spread three times further along it than across.
ALIGNMENT = 0.8
# A crowd is this many times closer together than the sparsest part of the survey.
CROWDING = 5
# A sample dropped at a tenth of the spacing that its crowd is thinned to counts as 10 ** this times as far away.
PENALTY_POWER = 0.7
# A composite passes for a point from this many times its radius away.
CLEAR_RADII = 2


class Crowds:
    """`points` are the samples, followed by the centres of their composites."""

    def __init__(self, nearest: Nearest) -> None:
        samples = nearest.points
        everyone = np.arange(len(samples))
        self.rounds, spacings = _thinning(nearest)
        self.search, self.points = nearest, samples
        if not self.rounds:
            return
        self.keepers, self.survived = everyone.copy(), np.full(len(samples), len(self.rounds))
        stand_ins, versions, means = everyone, [everyone], [sparse.eye_array(len(samples), format="csr")]
        for number, (dropped, keepers) in enumerate(self.rounds):
            self.keepers[dropped], self.survived[dropped] = keepers, number
            stand_ins = self.keepers[stand_ins]
            members = np.flatnonzero(np.isin(stand_ins, keepers))
            grown, rows, counts = np.unique(stand_ins[members], return_inverse=True, return_counts=True)
            versions.append(versions[-1].copy())
            versions[-1][grown] = sum(part.shape[0] for part in means) + np.arange(len(grown))
            means.append(sparse.csr_array((1 / counts[rows], (rows, members)), (len(grown), len(samples))))
        self.versions, self.means = np.array(versions), sparse.vstack(means, "csr")
        self.search = Nearest(samples, np.maximum(spacings[stand_ins] / spacings, 1) ** PENALTY_POWER)
        self.points, self.counts = self.means @ samples, np.diff(self.means.indptr)
        offsets = samples[self.means.indices] - np.repeat(self.points, self.counts, axis=0)
        self.radii = np.sqrt(np.add.reduceat((offsets**2).sum(axis=1), self.means.indptr[:-1]) / self.counts)

    def __call__(self, targets: np.ndarray, count: int) -> np.ndarray:
        """(target, count) indices of `points`. No sample is in two of a target's."""
        found = self.search(targets, count)
        if self.rounds:
            targets = np.ascontiguousarray(targets, float)
            _widen(found, targets, self.points, self.radii, self.keepers, self.survived, self.versions)
        return found

    def values(self, values: np.ndarray) -> np.ndarray:
        """(field, point) from (field, sample)."""
        return np.ascontiguousarray(values @ self.means.T) if self.rounds else values

    def extra_variances(self, variograms: Sequence[Variogram]) -> np.ndarray | None:
        """(field, point): the variance of each composite less that of a sample."""
        if not self.rounds:
            return None
        extras = []
        for variogram in variograms:
            # Noise averages out, but where the field curves a mean is not quite the value at its centre.
            change = np.maximum(variogram.semivariance(self.radii / variogram.ratio) - variogram.nugget, 0)
            extras.append(3 * change**2 / variogram.sill - variogram.nugget * (1 - 1 / self.counts))
        return np.array(extras)


def surroundings(nearest: Nearest, members: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points around each member, the distances to them, and whether they lie on a line."""
    # Each search starts from the last one's answer, so they are quickest in the order of the tree.
    order = np.argsort(np.argsort(nearest.owners)[members])
    around = np.empty((len(members), AROUND), np.int64)
    around[order] = nearest(nearest.points[members[order]], AROUND + 1)[:, 1:]
    return around, *layout(nearest.points, members, around)


def layout(points: np.ndarray, members: np.ndarray, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances from each member to the points around it, and whether those lie on a line."""
    east, north = (axis[around] - axis[members, None] for axis in points.T)
    eastern, northern = east * east, north * north
    elongation = np.hypot((eastern - northern).sum(axis=1), 2 * (east * north).sum(axis=1))
    return np.sqrt(squares := eastern + northern), elongation > ALIGNMENT * squares.sum(axis=1)


def uncrowded(nearest: Nearest) -> np.ndarray:
    """Which samples are left when the crowds are thinned."""
    left = np.ones(len(nearest.points), bool)
    for dropped, _ in _thinning(nearest)[0]:
        left[dropped] = False
    return left


def _thinning(nearest: Nearest) -> tuple[list[tuple[np.ndarray, np.ndarray]], np.ndarray]:
    """Each round's dropped samples with those kept in their place, and the spacing at which each was last seen."""
    points, rounds = nearest.points, []
    left, spacings = np.arange(len(points)), np.ones(len(points))
    suspects, sparse_radius, was_on_line = left, None, np.zeros(len(points), bool)
    while len(left) > defaults.NEIGHBOURS:
        around, distances, on_line = surroundings(nearest, suspects)
        spacings[left[suspects]] = distances[:, :4].mean(axis=1)
        sparse_radius = sparse_radius or np.sort(distances[:, -1])[-AROUND]
        # Lines are thinned once more than it takes to see the next line, so that the one beyond is seen too.
        crowded = on_line | was_on_line[left[suspects]] | (distances[:, -1] < sparse_radius / CROWDING)
        was_on_line[left[suspects]] = on_line
        if crowded.sum() < 2 * AROUND:
            break
        keepers = _thin(suspects[crowded], np.ascontiguousarray(around[crowded, :2]), len(left))
        kept = keepers == np.arange(len(left))
        if kept.all():
            break
        rounds.append((left[~kept], left[keepers[~kept]]))
        suspects = (np.cumsum(kept) - 1)[suspects[crowded & kept[suspects]]]
        left = left[kept]
        nearest = Nearest(points[left])
    return rounds, spacings


@compiled
def _thin(crowded: np.ndarray, closest: np.ndarray, count: int) -> np.ndarray:
    """The point that stands in for each of `count`: itself, or a crowded one that has it among its `closest`."""
    keepers, undecided = np.arange(count), np.zeros(count, np.bool_)
    for point in crowded:
        undecided[point] = True
    for row, point in enumerate(crowded):
        if undecided[point]:
            undecided[point] = False
            for other in closest[row]:
                if undecided[other]:
                    keepers[other], undecided[other] = point, False
    return keepers


@compiled
def _widen(
    found: np.ndarray,
    targets: np.ndarray,
    points: np.ndarray,
    radii: np.ndarray,
    keepers: np.ndarray,
    survived: np.ndarray,
    versions: np.ndarray,
) -> None:
    """Replace each sample by its largest composite that holds no other of its row, and is clear of the target.

    `versions` is each sample's composite after each number of rounds.
    """
    rounds = np.zeros(len(keepers), np.int64)
    for target, row in enumerate(found):
        for sample in row:
            rounds[sample] = survived[sample]
        for sample in row:
            dropped = sample
            while keepers[dropped] != dropped:
                rounds[keepers[dropped]] = min(rounds[keepers[dropped]], survived[dropped])
                dropped = keepers[dropped]
        for entry, sample in enumerate(row):
            east, north = points[sample, 0] - targets[target, 0], points[sample, 1] - targets[target, 1]
            largest, level = np.sqrt(east * east + north * north) / CLEAR_RADII, rounds[sample]
            while radii[versions[level, sample]] > largest and level:
                level -= 1
            row[entry] = versions[level, sample]
