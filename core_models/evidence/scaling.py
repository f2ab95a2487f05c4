"""Putting bands of different units on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geo.tiling import threaded
from ..geochemistry.columns import Role, role_by_name

RANK_KNOTS = 512
# Half rank, which no outlier disturbs, and half standard score, which keeps a strong anomaly above a weak one.
RANK_AND_SIZE = "rank and size"
MAX_DEVIATIONS = 8


@dataclass
class Scaler:
    """Each band becomes `(value - centre) / spread`, after ranks or log-ratios where those were fitted."""

    centre: np.ndarray
    spread: np.ndarray
    knots: np.ndarray  # (value or rank, band, knot); no knots unless ranked
    floors: np.ndarray  # what stands for zero in the bands of the composition, and 0 in the others

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Scale (band, ...) values."""
        scaled = values.astype(np.float32)
        if self.knots.size:
            for band, ranks in enumerate(
                threaded(lambda n: np.interp(scaled[n], *self.knots[:, n]), range(len(scaled)))
            ):
                scaled[band] = ranks
        if (parts := self.floors > 0).any():
            logs = np.log(np.maximum(scaled[parts].T, self.floors[parts]).T)
            scaled[parts] = logs - logs.mean(axis=0)
        each_band = (-1,) + (1,) * (values.ndim - 1)
        scaled -= self.centre.reshape(each_band)
        scaled /= self.spread.reshape(each_band)
        return scaled


def fit_scaler(method: str, sample: np.ndarray, extremes: np.ndarray, names: Sequence[str]) -> Scaler:
    """`standard` gives mean 0 and deviation 1; `minmax` and `rank` give 0 to 1; `clr` gives centred log-ratios.

    Under `clr` the bands outside the composition are standardised.
    """
    count = len(sample)
    scaler = Scaler(np.zeros(count), np.ones(count), np.empty((2, count, 0)), np.zeros(count))
    if method in ("rank", RANK_AND_SIZE) and count:
        scaler.knots = np.stack([_rank_knots(np.sort(row)) for row in sample], axis=1)
        if method == RANK_AND_SIZE:
            marks, ranks = scaler.knots
            sizes = (marks.T - sample.mean(1, float)) / np.maximum(sample.std(1, float), 1e-300)
            scaler.knots[1] = (ranks + sizes.T.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS) / 12**0.5) / 2
    elif method == "minmax":
        scaler.centre, scaler.spread = extremes[:, 0], np.ptp(extremes, axis=1)
    elif count:
        if method == "clr":
            scaler.floors = _composition_floors(sample, extremes, names)
        plain = scaler.floors == 0
        scaler.centre[plain], scaler.spread[plain] = sample[plain].mean(1, float), sample[plain].std(1, float)
    scaler.spread = np.where(scaler.spread > 0, scaler.spread, 1)
    return scaler


def _rank_knots(ordered: np.ndarray) -> np.ndarray:
    # Knots crowd towards both ends, where the anomalies are.
    shares = np.sin(np.linspace(0, np.pi / 2, RANK_KNOTS)) ** 2
    marks = ordered[np.rint(shares * (len(ordered) - 1)).astype(int)]
    middle = (np.searchsorted(ordered, marks, "left") + np.searchsorted(ordered, marks, "right") - 1) / 2
    return np.array([marks, middle / max(len(ordered) - 1, 1)])


def _composition_floors(sample: np.ndarray, extremes: np.ndarray, names: Sequence[str]) -> np.ndarray:
    positive = (extremes[:, 0] >= 0) & (extremes[:, 1] > 0)
    roles = [role_by_name(name) for name in names]
    named = np.array([role == Role.CONCENTRATION for role in roles])
    # Where no name says anything, the user's choice of log-ratios says what the bands are.
    parts = named if any(roles) else positive
    if (parts & ~positive).any():
        negative = journal.listing(np.array(names)[parts & ~positive])
        raise InputError(f"Log-ratios need concentrations, but these bands are negative or empty: {negative}.")
    if parts.sum() < 2:
        raise InputError("Log-ratios need at least two bands of concentrations, named as elements or oxides.")
    journal.info(f"Centred log-ratios of: {journal.listing(np.array(names)[parts], 60)}.")
    smallest = np.where(sample > 0, sample, extremes[:, 1:]).min(axis=1)
    return np.where(parts, np.where(extremes[:, 0] > 0, extremes[:, 0], smallest / 2), 0)
