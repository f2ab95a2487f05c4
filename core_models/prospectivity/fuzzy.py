"""Knowledge-driven scores, for ground without known deposits."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ..errors import InputError
from ..evidence.band import Band
from ..journal import listing

# One unfavourable layer must not veto a cell outright, nor one favourable layer decide it.
LOWEST, HIGHEST = 0.01, 0.99
RAMP_PERCENTILES = (50, 98)
EXAMPLE = "Cu: high; faults_distance: low 200 3000; geology: basalt=0.9, granite=0.3"

Membership = Callable[[np.ndarray], np.ndarray]


def parse_memberships(text: str, bands: Sequence[Band], sample: np.ndarray) -> dict[int, Membership]:
    """A membership for each band that a rule names. Without rules, high values of every numeric band are good."""
    if not text.strip():
        rules = {index: "high" for index, band in enumerate(bands) if not band.is_category}
    else:
        names, rules = [band.name.casefold() for band in bands], {}
        for rule in filter(str.strip, re.split(r"[;\n]", text)):
            name, _, body = rule.partition(":")
            if name.strip().casefold() not in names:
                raise InputError(
                    f"The rule '{rule.strip()}' names no band. They are: {listing(b.name for b in bands)}."
                )
            rules[names.index(name.strip().casefold())] = body.strip()
    if not rules:
        raise InputError(f"Categories need rules, such as '{EXAMPLE}'.")
    memberships = {}
    for index, body in rules.items():
        try:
            memberships[index] = _classes(body, bands[index]) if "=" in body else _ramp(body, sample[index])
        except ValueError as error:
            raise InputError(f"The rule '{bands[index].name}: {body}' is not like those in '{EXAMPLE}'.") from error
    return memberships


def _ramp(body: str, sample: np.ndarray) -> Membership:
    direction, *limits = body.lower().split()
    sign = (-1, 1)[["low", "high"].index(direction)]
    ends = sign * np.array(limits, float) if limits else np.percentile(sign * sample, RAMP_PERCENTILES)
    start, end = np.sort(ends).tolist()
    if start == end:
        return lambda values: (sign * values >= end if (sign * sample < end).any() else sign * values > end) * 1.0
    return lambda values: (sign * values - start) / (end - start)


def _classes(body: str, band: Band) -> Membership:
    pairs = re.findall(r"\s*([^=]+?)\s*=\s*([^,]+),?", body)
    grades = {band.labels.index(name) + 1 if band.labels else float(name): float(grade) for name, grade in pairs}
    if not grades or not all(0 <= grade <= 1 for grade in grades.values()):
        raise ValueError(body)
    return lambda values: np.select([values == code for code in grades], list(grades.values()))


def overlay(values: np.ndarray, memberships: dict[int, Membership], operator: str, gamma: float) -> np.ndarray:
    """Combine the memberships of (band, ...) values into one score."""
    grades = np.array([membership(values[band]) for band, membership in memberships.items()], float).clip(
        LOWEST, HIGHEST
    )
    grades[np.isnan(values[list(memberships)])] = np.nan
    if operator in ("and", "or"):
        return grades.min(axis=0) if operator == "and" else grades.max(axis=0)
    gamma = {"product": 0.0, "sum": 1.0}.get(operator, gamma)
    return grades.prod(axis=0) ** (1 - gamma) * (1 - (1 - grades).prod(axis=0)) ** gamma
