"""What each group of related layers adds to the skill on hidden deposits, and how the score responds to it."""

import re
from dataclasses import dataclass

import numpy as np

from ...engine import journal
from ...geo.band import Band
from ..methods.scorer import MEMBERS, SCORE
from .held_out import REDUNDANCY, HeldOut
from .matching import matched_percentiles, strata_of
from .skill import Z_95, percentiles, standard_error

RELATED_CORRELATION = 0.5
# Layers that were derived from one source: the chain's magnetic filters, and a structure's distance and density.
DERIVED = re.compile(r"(?<=^mag)_.*|_(distance|density)$")
GROUND_CELLS, MOST_DEPOSITS, SWAPS = 1_000, 200, 3
# A method with a wide window gets fewer cells, since each costs more.
SAMPLE_VALUES, FEWEST_SHARE = 100, 0.12
MERGED_CLASSES = 3


@dataclass
class Influence:
    """One group's part in a model. The arrays are for a sample of the ground, except `at_deposits`."""

    bands: list[Band]  # first the leader, whose values the group's effect follows most closely
    importance: float  # the held-out AUC that is lost without it
    margin: float  # half the width of its 95% interval
    values: np.ndarray  # of the leader
    effects: np.ndarray  # on the score
    at_deposits: np.ndarray  # the leader's values

    @property
    def leader(self) -> Band:
        return self.bands[0]

    @property
    def name(self) -> str:
        return journal.listing((band.name for band in self.bands), 3)


def related_groups(bands: list[Band], sample: np.ndarray) -> list[list[int]]:
    """From (band, n) values. Each alone might seem useless, because the others stand in for it."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(bands) == 1:
        return [[0]]
    ranks = np.array([percentiles(row, row) - 0.5 for row in sample])
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    ranks[[band.is_category for band in bands]] = 0
    sources = np.array([DERIVED.sub("", band.name) for band in bands])
    unlikeness = np.where(sources[:, None] == sources, 0, 1 - np.abs(ranks @ ranks.T).clip(max=1))
    tree = linkage(unlikeness[np.triu_indices(len(bands), 1)], "complete")
    numbers = fcluster(tree, 1 - RELATED_CORRELATION, "distance")
    return [np.flatnonzero(numbers == number).tolist() for number in np.unique(numbers)]


def measure_influences(held_out: HeldOut) -> list[Influence]:
    """Most important first. A group is taken away by swapping it for that of other ground, drawn at random."""
    channels, scorer, rng = held_out.channels, held_out.scorer, np.random.default_rng(0)
    share = float(np.clip(SAMPLE_VALUES / scorer.sample_size, FEWEST_SHARE, 1))
    tested = rng.permutation(np.flatnonzero(held_out.is_hidden.any(axis=0)))[: max(int(MOST_DEPOSITS * share), 1)]
    deposits = np.repeat(tested, SWAPS)
    rows = np.r_[deposits, rng.permutation(np.flatnonzero(held_out.is_ground))[: int(GROUND_CELLS * share)]]
    is_ground, hidden = held_out.is_ground[rows], held_out.is_hidden[:, deposits]
    samples, values = channels.describe(scorer, held_out.cells[rows]), channels.raw_values(held_out.cells[rows]).T
    unearned = held_out.unearned(held_out.member_scores)[:, rows]
    strata = [strata_of(*own, MERGED_CLASSES) for own in zip(held_out.distances[:, rows], unearned, strict=True)]

    def ranks_of(scores: np.ndarray) -> np.ndarray:
        """Each tested deposit's mean percentile by the members that hid it."""
        folds = zip(scores[MEMBERS] - unearned, strata, held_out.is_new[:, rows] & is_ground, strict=True)
        ranks = np.array([matched_percentiles(*fold)[~is_ground] for fold in folds])
        return ((ranks * hidden).sum(axis=0) / hidden.sum(axis=0)).reshape(-1, SWAPS).mean(axis=1)

    whole, bands = scorer.score_samples(samples), channels.encoder.bands
    donors, ranks, influences = rng.choice(np.flatnonzero(is_ground), len(rows)), ranks_of(whole), []
    for members in journal.counted(related_groups(bands, values[:, is_ground])):
        swapped = np.isin(channels.encoder.channel_bands, members)
        samples[:, swapped] = (original := samples[:, swapped])[donors]
        without = scorer.score_samples(samples)
        samples[:, swapped] = original
        losses, effects = ranks - ranks_of(without), (whole - without)[SCORE, is_ground]
        margin = Z_95 * standard_error(losses, held_out.clusters[tested]) * REDUNDANCY**0.5
        ground = values[:, is_ground]
        members.sort(key=lambda band: -abs((percentiles(ground[band], ground[band]) - 0.5) @ effects))
        leader, own = members[0], [bands[band] for band in members]
        at_deposits = values[leader, : len(deposits) : SWAPS]
        influences.append(Influence(own, float(losses.mean()), margin, ground[leader], effects, at_deposits))
    return sorted(influences, key=lambda influence: -influence.importance)
