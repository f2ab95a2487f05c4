"""Recognising a band that has the name that a model knows, but no longer means the same.

Where the new stack covers the training ground, the two are compared place by place. Elsewhere only a gross
difference shows, since districts do differ.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ..engine import journal
from ..geo.band import Band
from .model import Model
from .validation.skill import percentiles

LEAST_PROBES = 20
ALIKE, SAME = 0.8, 0.98  # rank correlations
# The mean change of percentile when a band is doubled about its middle.
RANK_SHIFT = 0.1
MAGNITUDE_RATIO = 8


def mismatches(
    model: Model, bands: Sequence[Band], probed: np.ndarray | None, sample: Callable[[], np.ndarray]
) -> dict[str, str]:
    """What is wrong with each of the given `bands` that the model cannot use.

    `probed` is their (band, probe) values at the model's probes. `sample` gives (band, n) values from all over them.
    """
    faults, unsettled = {}, []
    for index in model.encoder.numeric:
        fault, confirmed = "", False
        if model.ground and probed is not None:
            fault, confirmed = _on_the_same_ground(
                model.ground.values[index], probed[index], probed[model.encoder.numeric]
            )
        if not (fault or confirmed):
            fault = _refitted(model.encoder.bands[index], bands[index])
        if fault:
            faults[bands[index].name] = fault
        elif not confirmed:
            unsettled.append(index)
    if unsettled:
        values = sample()
        for index in unsettled:
            if fault := _on_other_ground(*_trained_range(model, index), values[index]):
                faults[bands[index].name] = fault
        pairs = [(model.encoder.bands[index], bands[index]) for index in unsettled]
        unknown = [new.name for old, new in pairs if re.search(r"PC\d+$", new.name) and not (old.fit and new.fit)]
        if unknown and not faults:
            journal.warn(
                f"Nothing shows whether {journal.listing(unknown)} come from the same fit of principal components as "
                "in training. If they were fitted again, this map is wrong."
            )
    return faults


def _refitted(trained: Band, given: Band) -> str:
    differs = trained.fit and given.fit and trained.fit != given.fit
    return "comes from another fit of principal components" if differs else ""


def _on_the_same_ground(old: np.ndarray, new: np.ndarray, all_new: np.ndarray) -> tuple[str, bool]:
    """The fault if there is one, and whether the band is surely the one of training."""
    # The zeros of a sparse band agree in any unit.
    telling = ~np.isnan(new) & ~((old == new) & (old == np.median(old)))
    old, new, all_new = old[telling].astype(float), new[telling].astype(float), all_new[:, telling]
    if len(old) and np.isclose(new, old, 1e-4, 0).mean() > 0.9:
        return "", True
    if len(old) < LEAST_PROBES or not (np.ptp(old) and np.ptp(new)):
        return "", False
    ranks = percentiles(old, old)
    likeness = np.corrcoef(ranks, percentiles(new, new))[0, 1]
    if likeness < -ALIKE:
        return "is high where it was low in training", False
    if likeness > ALIKE:
        if np.abs(np.sort(percentiles(new, old)) - np.sort(ranks)).mean() > RANK_SHIFT:
            return f"is {_span(new)} on ground where it was {_span(old)} in training", False
        return "", bool(likeness > SAME)
    others = all_new[~np.isnan(all_new).any(axis=1)].astype(float)
    if len(old) > 4 * len(others):
        others = (others.T - others.mean(axis=1)) / np.maximum(others.std(axis=1), 1e-300)
        centred = old - old.mean()
        unexplained = (centred - others @ np.linalg.lstsq(others, centred)[0]).var() / old.var()
        if unexplained < 0.05 and np.corrcoef(old, new)[0, 1] < ALIKE:
            return "holds something else than in training, as when bands are swapped or components fitted again", False
    return "", False


def _trained_range(model: Model, index: int) -> tuple[float, float, float]:
    """The band's low and high values in training, and its usual distance from zero."""
    scaler, position = model.encoder.scaler, model.encoder.numeric.index(index)
    if scaler.knots.size:
        marks = scaler.knots[0, position]
        values = np.interp(np.linspace(0.01, 0.99, 99), np.sin(np.linspace(0, np.pi / 2, len(marks))) ** 2, marks)
        return values[0], values[-1], _magnitude(values)
    low, novelty = scaler.centre[position], model.novelty
    return low, low + scaler.spread[position], abs(novelty.centre[position]) or novelty.spread[position]


def _magnitude(values: np.ndarray) -> float:
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 0.0


def _on_other_ground(low: float, high: float, magnitude: float, new: np.ndarray) -> str:
    if len(new) < LEAST_PROBES or not np.ptp(new) or low == high:
        return ""
    least, lower, upper, most = np.quantile(new, [0.01, 0.1, 0.9, 0.99])
    was = f"where training had {low:.3g} to {high:.3g}"
    within_unit = low >= 0 and high <= 1
    is_ranked = np.abs(np.quantile(new, deciles := np.linspace(0.1, 0.9, 9)) - deciles).max() < 0.05
    if not within_unit and new.min() >= 0 and new.max() <= 1 and (is_ranked or np.ptp(new) == 1):
        return f"has been ranked or scaled from 0 to 1, {was}"
    apart = lower > 2 * high - low or upper < 2 * low - high or (low > 0 and upper < low / 2)
    larger = _magnitude(new) > MAGNITUDE_RATIO * max(abs(low), abs(high))
    smaller = MAGNITUDE_RATIO * np.quantile(np.abs(new[new != 0]), 0.99) < magnitude
    unscaled = within_unit and low < 0.02 and high > 0.98 and (lower < -0.1 or upper > 1.5)
    return f"is {least:.3g} to {most:.3g}, {was}" if apart or larger or smaller or unscaled else ""


def _span(values: np.ndarray) -> str:
    return "{:.3g} to {:.3g}".format(*np.quantile(values, [0.01, 0.99]))
