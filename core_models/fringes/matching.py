"""One set of fringes against another, pixel by pixel and fringe by fringe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from ..learning.metrics import Confusion
from .lines import Line, Points, distance_map, tree_of

# In pixels.
HALF_WIDTH, TOLERANCE = 1.5, 2.0
MATCHED_SHARE = 0.8


@dataclass
class Agreement:
    """`tallies` has a row each for the found and the reference: fringes, matched fringes, length and length matched."""

    pixels: Confusion
    tallies: np.ndarray

    def __add__(self, other: Agreement) -> Agreement:
        return Agreement(self.pixels + other.pixels, self.tallies + other.tallies)

    def figures(self) -> dict[str, float]:
        (fringes, lengths), pixels = (self.tallies[:, 1::2] / self.tallies[:, ::2].clip(1e-9)).T, self.pixels
        values = [pixels.accuracy, pixels.precision[1], pixels.recall[1], pixels.iou[1], *fringes, *lengths]
        names = [
            "accuracy",
            "precision",
            "recall",
            "iou",
            "fringe_precision",
            "fringe_recall",
            "length_precision",
            "length_recall",
        ]
        return dict(zip(names, np.nan_to_num(values).tolist(), strict=True))


def compare(found: Sequence[Line], reference: Sequence[Line], inside: np.ndarray) -> tuple[Agreement, np.ndarray]:
    """Also the matched pairs: two fringes of which most of each lies near the other. Both sets must lie `inside`."""
    drawn = [
        (distance_map(lines, inside.shape, HALF_WIDTH) <= HALF_WIDTH)[inside].astype(np.int8)
        for lines in (reference, found)
    ]
    sets, counts = [Points.along(lines, 0.5) for lines in (found, reference)], (len(found), len(reference))
    close = tree_of(sets[0].places).sparse_distance_matrix(tree_of(sets[1].places), TOLERANCE, output_type="ndarray")
    shares, lengths = [], []
    for own, other, points, others, shape in (
        (sets[0], sets[1], close["i"], close["j"], counts),
        (sets[1], sets[0], close["j"], close["i"], counts[::-1]),
    ):
        near = coo_array((np.ones(len(points), bool), (points, other.owners[others])), (len(own.owners), shape[1]))
        point, line = near.tocsr().nonzero()
        whole = np.bincount(own.owners, own.lengths).clip(1e-9)
        shares.append(
            coo_array((own.lengths[point] / whole[own.owners[point]], (own.owners[point], line)), shape).tocsr()
        )
        lengths.append((own.lengths.sum(), own.lengths[np.flatnonzero(np.bincount(point))].sum()))
    mutual = shares[0].minimum(shares[1].T).tocoo()
    pairs: dict[int, int] = {}
    taken = set()
    for entry in np.argsort(-mutual.data)[: np.count_nonzero(mutual.data >= MATCHED_SHARE)]:
        if mutual.row[entry] not in pairs and mutual.col[entry] not in taken:
            pairs[mutual.row[entry]] = mutual.col[entry]
            taken.add(mutual.col[entry])
    tallies = np.array([[count, len(pairs), *spans] for count, spans in zip(counts, lengths, strict=True)])
    return Agreement(Confusion.of(drawn[0], drawn[1], 2), tallies), np.array(list(pairs.items()), int).reshape(-1, 2)
