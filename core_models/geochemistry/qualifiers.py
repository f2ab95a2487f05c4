"""Columns that say how to read an assay beside them: its unit in each row, its signs of censoring, or its limits."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..engine import journal
from .assays import converted
from .cells import ABOVE, BELOW, BLANK, MISSING_WORDS, PLAIN, UNDETECTED, UNREADABLE, Numbers, factorised, labels
from .names import LIMIT, Heading, Kind
from .units import concentration_unit, factor, plain

if TYPE_CHECKING:
    from .columns import Column

SIGNS = (
    dict.fromkeys(("<", "<=", "≤", "lt", "l", "n", "u", "uj", "nd", "bd", "bdl", "<dl", "<lod", "<lor"), BELOW)
    | dict.fromkeys((">", ">=", "≥", "gt", "g"), ABOVE)
    | dict.fromkeys(("", "=", "-", "j", "j+", "j-", "b", "h", "e", "d", "ok"), PLAIN)
)
ANSWERS = dict.fromkeys(("y", "yes", "true", "t", "1"), True) | dict.fromkeys(("n", "no", "false", "f", "0"), False)
QUALIFIER = re.compile(r"q|qc|qual\w*|flags?|sign|prefix|op|operator|mod\w*|remark\w*|rem|code|symbol")
_NOT_DETECTED = re.compile(r"non ?det|not det|undet|cens|below|less|\b(?:nd|bdl?|lt)\b")
_ORIGINAL = re.compile(r"orig\w*|raw|source|reported")
WHOLE_PPM = 1e6


def signs_in(named: Heading, cells: np.ndarray) -> np.ndarray | None:
    """BELOW, ABOVE or PLAIN for each row, if the column holds signs of censoring or says which were detected."""
    phrase = " ".join(named.words)
    is_negation = bool(_NOT_DETECTED.search(phrase))
    is_question = is_negation or "detect" in phrase
    if cells.dtype.kind not in "OU" and not is_question:
        return None
    some = {plain(text) for text in labels(cells[:: 1 + len(cells) // 1000])} - {""}
    if is_question and some <= ANSWERS.keys() and not named.has(LIMIT):
        meanings = {text: BELOW if answer == is_negation else PLAIN for text, answer in ANSWERS.items()}
    # Beside a Y, an N means no.
    elif 2 * len(some & SIGNS.keys()) >= len(some) and not some & {"y", "yes"}:
        meanings = SIGNS
    else:
        return None
    texts, rows = factorised(labels(cells))
    signs = np.array([meanings.get(plain(text), PLAIN) for text in texts], np.int8)[rows]
    return signs if (signs != PLAIN).any() else None


def has_symbols(cells: np.ndarray) -> bool:
    return any(text[:1] in tuple("<>≤≥") for text in set(labels(cells)))


def is_named_qualifier(named: Heading) -> bool:
    return named.has(QUALIFIER) or bool(re.search(f"detect|{_NOT_DETECTED.pattern}", " ".join(named.words)))


def qualified(columns: Sequence[Column], parsed: list[Numbers | None], assays: Sequence[int]) -> list[Column]:
    """Apply the qualifiers to the numbers of the `assays`, in place.

    The columns come back with those signs cleared and those units made one, so that no later step applies them again.
    """
    columns = list(columns)
    others = [place for place in range(len(columns)) if place not in assays] if assays else []
    numbers = {place: own for place in assays if (own := parsed[place])}
    unit_columns = [place for place in others if not parsed[place] and _holds_units(columns[place].cells)]
    for place in unit_columns:
        _apply_units(columns, numbers, place, is_only=len(unit_columns) == 1)
    for place in (place for place in others if place not in unit_columns):
        if (signs := signs_in(columns[place].heading, columns[place].cells)) is not None:
            _apply_signs(columns, numbers, place, signs)
            parsed[place] = None if columns[place].cells.dtype.kind == "O" else parsed[place]
    for place in others:
        if (limits := parsed[place]) and columns[place].heading.has(LIMIT):
            _apply_limits(columns, numbers, place, limits)
    return columns


def _holds_units(cells: np.ndarray) -> bool:
    counts = Counter(labels(cells[:: 1 + len(cells) // 1000]).tolist())
    known = sum(count for text, count in counts.items() if concentration_unit(text))
    return known > (counts.total() - counts[""]) / 2


def _named_owner(columns: Sequence[Column], assays: dict[int, Numbers], place: int) -> list[int]:
    """The assay that the name mentions. Of several, the one that shares most of the name, or else the nearest."""
    named = columns[place].heading
    owners = [own for own in assays if named.mentions and columns[own].heading.analyte == named.mentions]

    def likeness(own: int) -> tuple[int, bool, int, bool]:
        theirs = columns[own].heading
        return len({*theirs.words} & {*named.words}), theirs.unit == named.unit, -abs(own - place), own < place

    return [max(owners, key=likeness)] if owners else []


def _apply_units(columns: list[Column], assays: dict[int, Numbers], place: int, is_only: bool) -> None:
    column = columns[place]
    if column.heading.has(_ORIGINAL) or column.heading.has(LIMIT):
        return
    if column.heading.mentions:
        owners = _named_owner(columns, assays, place)
    elif is_only:
        owners = [own for own in assays if not columns[own].heading.unit or len(assays) == 1]
    else:
        owners = [own for own in assays if own < place][-1:]
    texts, rows = factorised(labels(column.cells))
    units = np.array([concentration_unit(text) for text in texts])[rows]
    usual, changed = Counter(units[units != ""].tolist()).most_common(1)[0][0], []
    strange = [text for text in texts if not (concentration_unit(text) or MISSING_WORDS.fullmatch(plain(text)))]
    is_strange = np.array([text in strange for text in texts])[rows]
    for own in owners:
        numbers, unit = assays[own], columns[own].heading.unit
        if unit and (numbers.values * np.array([factor(each, "ppm") for each in units]) > WHOLE_PPM).any():
            # The numbers are already in the unit of their name.
            continue
        if (unknown := is_strange & np.isfinite(numbers.values)).any():
            numbers.values[unknown], numbers.kinds[unknown] = np.nan, BLANK
            journal.warn(f"Results are left empty where '{column.name}' has no known unit: {journal.listing(strange)}.")
        columns[own] = replace(columns[own], unit=unit or usual)
        numbers.units = np.where(numbers.units != "", numbers.units, units) if numbers.units.size else units
        if (units[units != ""] != (unit or usual)).any():
            changed.append(columns[own].name)
            columns[place] = replace(column, cells=np.full(len(units), unit or usual, object))
    if changed:
        journal.info(
            f"'{column.name}' gives each row's unit, so these are put in one unit: {journal.listing(changed)}."
        )


def _apply_signs(columns: list[Column], assays: dict[int, Numbers], place: int, signs: np.ndarray) -> None:
    column, is_marked = columns[place], signs != PLAIN
    is_named, is_symbol = is_named_qualifier(column.heading), has_symbols(column.cells)
    if column.heading.mentions and column.heading.kind != Kind.IDENTIFIER:
        owners = _named_owner(columns, assays, place)
        is_sure = is_named
    else:
        beside = [own for own in (place - 1, place + 1) if own in assays] if len(assays) > 1 else list(assays)
        owners = sorted(beside, key=lambda own: len(np.unique(assays[own].values[is_marked]))) * (is_named or is_symbol)
        is_sure = len(assays) == 1
    if not owners:
        return
    numbers = assays[owners[0]]
    # An N in every row means no, unless the results are all one limit.
    is_sure = is_sure and (not is_marked.all() or len(np.unique(numbers.values)) == 1)
    if not (is_symbol or is_sure or _are_limits(numbers.values, signs)):
        return
    rows = is_marked & (numbers.kinds == PLAIN)
    numbers.kinds[rows] = signs[rows]
    is_empty = (signs == BELOW) & ((numbers.values == 0) | np.isin(numbers.kinds, (BLANK, UNREADABLE)))
    numbers.values[is_empty], numbers.kinds[is_empty] = np.nan, UNDETECTED
    cleared = labels(column.cells)
    cleared[is_marked] = None
    columns[place] = replace(column, cells=cleared)
    journal.info(f"'{column.name}' marks the censored values of '{columns[owners[0]].name}'.")


def _are_limits(values: np.ndarray, signs: np.ndarray) -> bool:
    """Whether the marked values are few, and at the ends of the others."""
    below, above, rest = (np.abs(values[(signs == sign) & np.isfinite(values)]) for sign in (BELOW, ABOVE, PLAIN))
    if not len(rest) or len(np.unique(np.r_[below, above])) > min(4, (len(below) + len(above)) / 2):
        return False
    return bool((below <= np.median(rest)).all() and (above >= np.median(rest)).all())


def _apply_limits(columns: list[Column], assays: dict[int, Numbers], place: int, limits: Numbers) -> None:
    for own in _named_owner(columns, assays, place):
        numbers = assays[own]
        rows = (numbers.kinds == UNDETECTED) & (limits.values > 0)
        numbers.values[rows] = converted(limits.values[rows], columns[place].heading.unit, columns[own].heading.unit)
        numbers.kinds[rows] = BELOW
