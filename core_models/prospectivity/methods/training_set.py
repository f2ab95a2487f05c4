"""What the parts of a committee learn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .features import CENTRE


@dataclass
class TrainingSet:
    """The deposits come first, then the negatives: barren sites and unlabelled ground."""

    windows: np.ndarray  # (site, tap, feature), standardised
    weights: np.ndarray  # (member, deposit); each row sums to 1, and is 0 where the deposit is hidden
    chances: np.ndarray  # of drawing each negative
    usable: np.ndarray  # (member, feature)
    is_indicator: np.ndarray  # for each feature, whether it is of a map unit

    @property
    def deposit_count(self) -> int:
        return int(self.weights.shape[1])

    @cached_property
    def table(self) -> np.ndarray:
        """(site, feature) at the sites themselves."""
        return np.ascontiguousarray(self.windows[:, CENTRE])

    @property
    def negatives(self) -> np.ndarray:
        return self.table[self.deposit_count :]

    @property
    def effective_deposits(self) -> np.ndarray:
        """For each member, how many deposits of equal weight would tell as much as its own."""
        return 1 / (self.weights**2).sum(axis=1)

    @property
    def features_per_deposit(self) -> np.ndarray:
        """For each member. The higher it is, the more a fit must be restrained."""
        return self.usable.sum(axis=1) / self.effective_deposits
