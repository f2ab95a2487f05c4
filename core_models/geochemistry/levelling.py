"""Removing the steps between batches, surveys or rock types."""

import numpy as np
from scipy.spatial import KDTree

MIN_GROUP = 5
MIN_CONTACT_PAIRS = 20
NEIGHBOURS = 8


class Leveller:
    """Finds an offset for each group, so that groups agree where they meet.

    Matching medians instead would erase real differences between districts, and open a step at their
    boundary. It is used only for groups that meet nowhere.
    """

    def __init__(self, points: np.ndarray, labels: np.ndarray) -> None:
        self.names, self.groups = np.unique(labels, return_inverse=True)
        distances, near = KDTree(points).query(points, min(NEIGHBOURS + 1, len(points)))
        pairs = np.array([np.repeat(np.arange(len(points)), near.shape[1]), near.ravel()])
        close = distances.ravel() <= 2 * np.median(distances[:, -1])
        pairs = pairs[:, close & (self.groups[pairs[0]] != self.groups[pairs[1]])]
        pairs = np.where(self.groups[pairs[0]] < self.groups[pairs[1]], pairs, pairs[::-1])
        self.pairs = np.unique(pairs, axis=1)

    def offsets(self, values: np.ndarray) -> np.ndarray:
        """What to subtract from each group. The largest group, and any that is very small, stay as they are."""
        known = np.isfinite(values)
        sizes = np.bincount(self.groups[known], minlength=len(self.names))
        reference = int(sizes.argmax())
        free = np.flatnonzero((sizes >= MIN_GROUP) & (np.arange(len(sizes)) != reference))
        # Normal equations for the offsets: a weak pull to equal medians, and a strong one at each contact.
        matrix, goal = np.eye(len(sizes)) * 1e-3, np.zeros(len(sizes))
        base = np.median(values[known & (self.groups == reference)])
        goal[free] = [1e-3 * (np.median(values[known & (self.groups == group)]) - base) for group in free]
        pairs = self.pairs[:, known[self.pairs].all(axis=0)]
        contacts = self.groups[pairs[0]] * len(sizes) + self.groups[pairs[1]]
        for contact, count in zip(*np.unique(contacts, return_counts=True), strict=True):
            ends = list(divmod(contact, len(sizes)))
            if count >= min(MIN_CONTACT_PAIRS, sizes[ends].min()) and sizes[ends].min() >= MIN_GROUP:
                first, second = values[pairs[:, contacts == contact]]
                matrix[np.ix_(ends, ends)] += count * np.array([[1, -1], [-1, 1]])
                goal[ends] += count * _trimmed_mean(first - second) * np.array([1, -1])
        offsets = np.zeros(len(sizes))
        offsets[free] = np.linalg.solve(matrix[np.ix_(free, free)], goal[free])
        return offsets


def _trimmed_mean(values: np.ndarray) -> float:
    cut = len(values) // 10
    return float(np.sort(values)[cut : len(values) - cut].mean())
