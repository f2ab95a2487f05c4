"""Knowledge-driven scores, for ground without known deposits."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..engine.journal import listing
from ..evidence.census import Census
from ..geo.band import Band

# One unfavourable layer must not veto a cell outright, nor one favourable layer decide it.
LOWEST, HIGHEST = 0.01, 0.99
RAMP_PERCENTILES = (50, 98)
EXAMPLE = "Cu: high; faults_distance: low 200 3000; geology: basalt=0.9, granite=0.3"
GRADE = r"\s*([^=]+?)\s*=\s*([^,=]+)(?:,|$)"
# Beyond these, float32 has too few values to keep scores in order.
SMALLEST_SCORE, LARGEST_SCORE = 1e-37, 1 - 1e-5
FEW_RULES = 3

Membership = Callable[[np.ndarray], np.ndarray]


def parse_rules(text: str, bands: Sequence[Band]) -> dict[int, str]:
    """The rule for each band that has one. Without rules, high values of every numeric band are good."""
    names, rules = [band.name.casefold() for band in bands], {}
    if not text.strip():
        rules = {index: "high" for index, band in enumerate(bands) if not band.is_category}
    for rule in filter(str.strip, re.split(r"[;\n]", text)):
        name, _, body = (part.strip() for part in rule.partition(":"))
        if name.casefold() not in names:
            raise InputError(f"The rule '{rule.strip()}' names no band. They are: {listing(b.name for b in bands)}.")
        if (index := names.index(name.casefold())) in rules:
            raise InputError(f"There are two rules for '{name}'. Give one rule a band.")
        rules[index] = body
    if not rules:
        raise InputError(f"Categories need rules, such as '{EXAMPLE}'.")
    return rules


def fit_memberships(
    rules: Sequence[str], bands: Sequence[Band], census: Census, occurs: Callable[[int, float], bool]
) -> list[Membership]:
    """One for each band. `occurs(band, code)` searches a whole band, for codes too rare to be in the census."""
    memberships, idle = [], []
    for index, (rule, band, sample) in enumerate(zip(rules, bands, census.sample, strict=True)):
        try:
            grades = _grades(rule, band) if "=" in rule else {}
            membership = _classes(grades) if grades else _ramp(rule, sample)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"The rule '{band.name}: {rule}' is not like those in '{EXAMPLE}'.") from error
        if grades:
            absent = [code for code in grades if code not in sample and not occurs(index, code)]
            _check_absent(absent, grades, band, sample)
        elif np.ptp(membership(census.extremes[index]).clip(LOWEST, HIGHEST)) == 0:
            idle.append("'{}' (from {:.4g} to {:.4g})".format(band.name, *census.extremes[index]))
        memberships.append(membership)
    if len(idle) == len(rules):
        raise InputError(f"The rules grade every cell alike. Compare their limits with the values of {listing(idle)}.")
    if idle:
        journal.warn(f"The rules grade every cell alike in {listing(idle)}.")
    return memberships


def _ramp(rule: str, sample: np.ndarray) -> Membership:
    direction, *limits = rule.lower().split()
    sign = (-1, 1)[["low", "high"].index(direction)]
    ends = sign * np.array(limits, float) if limits else np.percentile(sign * sample, RAMP_PERCENTILES)
    start, end = np.sort(ends).tolist()
    if start == end:
        reached = np.greater_equal if (sign * sample < end).any() else np.greater
        return lambda values: reached(sign * values, end) * 1.0
    return lambda values: (sign * values - start) / (end - start)


def _grades(rule: str, band: Band) -> dict[float, float]:
    grades: dict[float, float] = {}
    for name, grade in re.findall(GRADE, rule):
        grades |= dict.fromkeys(_codes_called(name, band), float(grade))
    if re.sub(GRADE, "", rule).strip() or not all(0 <= grade <= 1 for grade in grades.values()):
        raise ValueError(rule)
    return grades


def _codes_called(name: str, band: Band) -> list[float]:
    """By name, in any case; else by number."""
    exact = [code for code, label in band.legend.items() if label == name]
    if codes := exact or [code for code, label in band.legend.items() if label.casefold() == name.casefold()]:
        return codes
    # Polygons are numbered by Gossan, so a number there could only be a slip.
    if re.fullmatch(r"-?\d+\.?\d*", name) and (band.codes or not band.labels):
        return [float(name)]
    known = f"It has: {listing(dict.fromkeys(band.labels), 40)}" if band.labels else "Its codes have no names"
    raise InputError(f"'{band.name}' has no category called '{name}'. {known}.")


def _check_absent(absent: list[float], grades: dict[float, float], band: Band, sample: np.ndarray) -> None:
    """A unit of the legend may just lie off this grid. Any other absent code is a mistake."""
    if not absent:
        return
    missing = f"No cell of '{band.name}' is {listing(map(band.label, absent))}"
    if len(absent) == len(grades) or any(code not in band.legend for code in absent):
        raise InputError(
            f"{missing}, which its rule grades. It has: {listing(map(band.label, np.unique(sample)), 40)}."
        )
    journal.warn(f"{missing}, so that part of its rule does nothing.")


def _classes(grades: dict[float, float]) -> Membership:
    return lambda values: np.select([values == code for code in grades], list(grades.values()))


def overlay(
    values: np.ndarray, memberships: Sequence[Membership], operator: str, gamma: float, per_rule: bool = False
) -> np.ndarray:
    """Combine the memberships of (band, ...) values into one score.

    With `per_rule`, products become geometric means, which have the same order and stay clear of 0 and 1.
    """
    grades = np.array([membership(band) for membership, band in zip(memberships, values, strict=True)], float)
    grades.clip(LOWEST, HIGHEST, out=grades)
    grades[np.isnan(values)] = np.nan
    if operator in ("and", "or"):
        return _extreme(grades, operator)
    gamma, power = {"product": 0.0, "sum": 1.0}.get(operator, gamma), 1 / len(grades) if per_rule else 1
    if gamma == 1:
        return 1 - _product(1 - grades, power)
    return _product(grades, (1 - gamma) * power) * (1 - _product(1 - grades, 1)) ** (gamma * power)


def _product(grades: np.ndarray, power: float) -> np.ndarray:
    """The product to a power. It is taken 100 grades at a time, since more could underflow even in float64."""
    return np.prod([grades[start : start + 100].prod(axis=0) ** power for start in range(0, len(grades), 100)], axis=0)


def _extreme(grades: np.ndarray, operator: str) -> np.ndarray:
    """Among many rules one is nearly always at its limit, so the mean grade orders the cells that are held there."""
    score, limit, floor = (
        (grades.min(axis=0), LOWEST, 0) if operator == "and" else (grades.max(axis=0), HIGHEST, HIGHEST)
    )
    if len(grades) <= FEW_RULES:
        return score
    return np.where(score == limit, floor + LOWEST * grades.mean(axis=0), score)


def loses_order(scores: np.ndarray, rule_count: int) -> bool:
    return rule_count > FEW_RULES and bool(((scores < SMALLEST_SCORE) | (scores > LARGEST_SCORE)).any())
