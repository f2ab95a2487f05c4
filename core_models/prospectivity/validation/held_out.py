"""Skill at finding camps that a model was never told about."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ...engine import journal
from ...engine.runtime import THREADS
from ...specs import defaults
from ..labels import Labels
from ..lattice import Lattice
from ..methods.forest import Forest
from ..methods.scorer import MEMBERS, Channels, Scorer
from ..sampling import sampling_measures, supported_ground
from ..targets.choosing import find_targets
from .assessment import AS_NEAR, AS_NEAR_AND_SAMPLED, DISTANCE, FOREST, MODEL, Assessment
from .folds import FOLDS, Fold, block_numbers
from .matching import chance_variance, deposit_density, matched_percentiles, predictable_part, strata_of
from .skill import Skill

# A coincidence between two deposits is rewarded twice, once as each is hidden. That doubles the variance of chance.
REDUNDANCY = 2.0
SHIFTS = 400


@dataclass
class HeldOut:
    """A scorer with a member for each fold, on the deposits and then on a lattice over the ground."""

    channels: Channels
    scorer: Scorer
    labels: Labels
    folds: list[Fold]
    samples: np.ndarray | None = None

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice.over(self.labels.ground)

    @cached_property
    def cells(self) -> np.ndarray:
        return np.vstack([self.labels.deposits, self.lattice.cells])

    @cached_property
    def is_ground(self) -> np.ndarray:
        return np.arange(len(self.cells)) >= len(self.labels.deposits)

    @cached_property
    def member_scores(self) -> np.ndarray:
        return self.channels.score(self.scorer, self.cells)[MEMBERS]

    @cached_property
    def sampling(self) -> np.ndarray | None:
        return sampling_measures(self.channels, self.samples, self.cells)

    def unearned(self, scores: np.ndarray) -> np.ndarray:
        """The part of (fold, cell) scores that follows from where the samples and the known deposits are dense."""
        parts = []
        for own, fold, is_new in zip(scores, self.folds, self.is_new, strict=False):
            known = self.labels.deposits[fold.is_clear(self.labels.deposits)]
            density = deposit_density(known, self.cells, self.labels.side)[:, None]
            measures = density if self.sampling is None else np.hstack([density, self.sampling])
            parts.append(predictable_part(own, measures, is_new & self.is_ground))
        return np.array(parts)

    @cached_property
    def distances(self) -> np.ndarray:
        """(fold, cell): to the nearest deposit that the fold's member knows."""
        known = (self.labels.deposits[fold.is_clear(self.labels.deposits)] for fold in self.folds)
        return np.array([KDTree(own).query(self.cells, workers=THREADS)[0] for own in known])

    @cached_property
    def is_new(self) -> np.ndarray:
        return self.distances > self.folds[0].buffer

    @cached_property
    def is_hidden(self) -> np.ndarray:
        """(fold, deposit)."""
        return np.array([fold.holds(self.labels.deposits) for fold in self.folds])

    @cached_property
    def clusters(self) -> np.ndarray:
        return block_numbers(self.labels.deposits, self.folds[0].side)

    def _skill(self, ranks: np.ndarray) -> Skill:
        """From (fold, cell) percentiles, for the first folds or all."""
        folds, deposits = np.nonzero(self.is_hidden[: len(ranks)])
        moved = len(self.labels.deposits) + self.lattice.shifted(self.labels.deposits, SHIFTS)[:, deposits]
        variance = chance_variance(np.where(self.is_new[folds, moved], ranks[folds, moved], np.nan))
        return Skill(ranks[folds, deposits], deposits, self.clusters[deposits], REDUNDANCY, variance)

    def skill(self, scores: np.ndarray, is_matched: bool) -> Skill:
        """Of (fold, cell) scores, among each fold's new ground."""
        unearned, ranks = self.unearned(scores) if is_matched else np.zeros(scores.shape), []
        for own, part, distances, is_new in zip(scores, unearned, self.distances, self.is_new, strict=False):
            strata = strata_of(distances, part) if is_matched else np.zeros(len(own), int)
            ranks.append(matched_percentiles(own - part, strata, is_new & self.is_ground))
        return self._skill(np.array(ranks))

    def assess(self, with_baselines: bool = True) -> Assessment:
        if untested := np.count_nonzero(~self.is_hidden.any(axis=0)):
            journal.warn(f"{untested} deposit(s) could not be tested: hiding them left nothing to learn from.")
        scores = {MODEL: self.member_scores}
        journal.progress(0.6)
        scores |= {FOREST: self._forest_scores()} if with_baselines else {}
        matched = {name: self.skill(own, True) for name, own in scores.items()}
        scores |= {DISTANCE: -self.distances} if with_baselines else {}
        plain = {name: self.skill(own, False) for name, own in scores.items()}
        assessment = Assessment(plain, matched, AS_NEAR if self.sampling is None else AS_NEAR_AND_SAMPLED)
        return replace(assessment, in_targets=self._found_in_targets()) if with_baselines else assessment

    def _forest_scores(self) -> np.ndarray:
        """The usual practice: scikit-learn's defaults, with as many random negatives as deposits."""
        from sklearn.ensemble import RandomForestClassifier

        table, forests, rng = self.channels.values(self.cells), [], np.random.default_rng(0)
        for fold in self.folds[:FOLDS]:
            known = np.flatnonzero(fold.is_clear(self.labels.deposits))
            rows = np.r_[known, rng.choice(np.flatnonzero(self.is_ground), len(known))]
            trees = RandomForestClassifier(random_state=0).fit(table[rows], ~self.is_ground[rows]).estimators_
            forests.append([(tree.tree_, np.arange(table.shape[1])) for tree in trees])
        order = np.argsort(block_numbers(self.cells, 16 * self.lattice.step), kind="stable")
        return Forest.of(forests).votes(np.ascontiguousarray(table.T), order)

    def _found_in_targets(self) -> float:
        lattice, found = self.lattice, []
        supported = self.labels.ground if self.samples is None else supported_ground(self.labels.ground, self.samples)
        for scores, is_new, is_hidden in zip(self.member_scores, self.is_new, self.is_hidden, strict=True):
            surface = lattice.image(np.where(supported[*lattice.cells.T], scores[self.is_ground], np.nan))
            ranks = np.zeros(np.count_nonzero(is_hidden))
            if np.nanmax(surface) > np.nanmin(surface):
                targets = find_targets(surface, lattice.image(is_new[self.is_ground], False))
                ranks = targets.ranks[*lattice.nodes(self.labels.deposits[is_hidden]).T]
                ranks = ranks * (ranks <= min(targets.new, defaults.TESTED_TARGETS))
            found.append(ranks > 0)
        return float(np.concatenate(found).mean())
