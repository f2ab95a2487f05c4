"""Long tables, which have a row for each sample and element, turned into a column for each element."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geochemistry.axes import axis_of
from ..geochemistry.cells import factorised, labels, read_numbers
from ..geochemistry.columns import Column
from ..geochemistry.names import Kind, heading
from ..geochemistry.units import concentration_unit, is_unit
from .headers import Table, positions_named

ELEMENT_WORDS = {"element", "elem", "analyte", "parameter", "determinand", "species", "variable", "元素"}
VALUE_WORDS = {"value", "val", "result", "assay", "grade", "conc", "concentration", "amount", "abundance", "含量"}
SIGNS = {"<": "<", ">": ">", "=": "", "≤": "<", "≥": ">", "lt": "<", "gt": ">", "u": "<", "nd": "<", "bdl": "<"}


def widened(table: Table, value_field: str) -> Table | None:
    """None if the table is not long."""
    element = _element_column(table)
    if element is None:
        if value_field:
            raise InputError(f"VALUE_FIELD is for long tables, and no column of '{table.name}' names the elements.")
        return None
    table = table.take(np.flatnonzero(labels(table.columns[element].cells) != ""))
    texts = [labels(column.cells) for column in table.columns]
    samples = _sample_numbers(table, texts, element)
    is_named = bool(ELEMENT_WORDS & set(table.columns[element].heading.words))
    # A list of deposits names a commodity too, but only once for each.
    if not (is_named or value_field) and samples.max() + 1 > 0.7 * len(samples):
        return None

    def find(holds: Callable[[str], object]) -> int | None:
        shares = ((place, _share(text, holds)) for place, text in enumerate(texts) if place != element)
        return next((place for place, share in shares if share > 0.5), None)

    def named(*words: str) -> int | None:
        return next((place for place, name in enumerate(table.names) if {*words} & {*heading(name).words}), None)

    def text_of(place: int | None) -> np.ndarray:
        return np.full(len(samples), "", object) if place is None else texts[place]

    value = _value_column(table, texts, samples, element, value_field)
    unit, sign = find(concentration_unit), find(lambda text: text.lower() in SIGNS)
    method, limit = named("method", "scheme", "technique"), named("limit", "lod", "dl", "mdl", "lor", "ldl")
    unit = named("unit", "units") if unit is None else unit
    units = text_of(unit) if unit is not None else np.full(len(samples), table.columns[value].heading.unit, object)
    cells = _cells(texts[value], text_of(sign), text_of(limit), units)

    # An element that is given again for a sample goes in a further row.
    keys, fields = factorised(zip(texts[element], text_of(method), strict=True))
    seen: Counter[tuple[int, int]] = Counter()
    repeats = []
    for pair in zip(samples.tolist(), fields.tolist(), strict=True):
        repeats.append(seen[pair])
        seen[pair] += 1
    rows = factorised(zip(samples.tolist(), repeats, strict=True))[1]
    first = np.unique(rows, return_index=True)[1]
    others = [place for place in range(len(texts)) if place not in (element, value, unit, sign, method, limit)]
    carried = [place for place in others if (texts[place] == texts[place][first][rows]).all()]
    wide = Table(table.name, [table.columns[place].take(first) for place in carried], table.lines[first], table.crs)
    for number, (name, own_method) in enumerate(keys):
        own, column = fields == number, np.full(len(first), None, object)
        column[rows[own]] = cells[own]
        usual = Counter(filter(None, map(concentration_unit, units[own]))).most_common(1)
        wide.columns.append(Column(name, column, usual[0][0] if usual else "", own_method))
    journal.info(
        f"'{table.name}' has a row for each sample and element. The values in '{table.names[value]}' become a field "
        f"for each of {journal.listing(dict.fromkeys(name for name, _ in keys), 12)}."
    )
    if dropped := [table.names[place] for place in others if place not in carried]:
        journal.info(f"These differ among a sample's rows, and are left out: {journal.listing(dropped)}.")
    return wide


def _share(texts: np.ndarray, holds: Callable[[str], object]) -> float:
    """Of the first cells that are not blank."""
    counts = Counter(texts[texts != ""][:3000].tolist())
    return sum(count for text, count in counts.items() if holds(text)) / max(counts.total(), 1)


def _element_column(table: Table) -> int | None:
    def names_a_measurement(text: str) -> bool:
        named = heading(text)
        # Sample numbers such as CU-12 and AU7 name no element.
        return named.words == ("ph",) or (bool(named.analyte) and (named.analyte == text or not text[-1].isdigit()))

    shares = []
    for column in table.columns:
        texts = labels(column.cells[:3000])
        is_named = bool(ELEMENT_WORDS & set(column.heading.words))
        is_candidate = not column.heading.analyte and (is_named or 1 < len(set(texts) - {""}) < 150)
        share = _share(texts, names_a_measurement) if is_candidate and not _share(texts, is_unit) > 0.5 else 0
        shares.append(share + 0.5 * (is_named and share > 0))
    is_wide = any(column.heading.analyte and not axis_of(column.name) for column in table.columns)
    return int(np.argmax(shares)) if max(shares, default=0) > 0.7 and not is_wide else None


def _sample_numbers(table: Table, texts: list[np.ndarray], element: int) -> np.ndarray:
    """Rows are of one sample when they share its number, place and batch. A key that counts the rows is no number."""
    keys = []
    for place, (column, text) in enumerate(zip(table.columns, texts, strict=True)):
        is_key = column.heading.kind in (Kind.IDENTIFIER, Kind.BATCH) or axis_of(column.name)
        if is_key and place != element and len(set(text)) < len(text):
            keys.append(text)
    return factorised(zip(*keys, strict=True))[1] if keys else np.arange(len(texts[0]))


def _value_column(table: Table, texts: list[np.ndarray], samples: np.ndarray, element: int, wanted: str) -> int:
    if wanted:
        if not (found := positions_named(table.names, wanted)):
            raise InputError(f"'{table.name}' has no column '{wanted}'. It has: {journal.listing(table.names, 30)}.")
        return found[0]
    numeric = [
        place
        for place, column in enumerate(table.columns)
        if column.heading.kind in (Kind.UNKNOWN, Kind.MEASUREMENT, Kind.ANALYTE)
        and place != element
        and not axis_of(column.name)
        and read_numbers(column.cells[:3000]).is_numeric
    ]
    first = np.unique(samples, return_index=True)[1][samples]
    found = [place for place in numeric if VALUE_WORDS & set(table.columns[place].heading.words)] or [
        place for place in numeric if len(numeric) == 1 or (texts[place] != texts[place][first]).any()
    ]
    if len(found) != 1:
        raise InputError(
            f"'{table.name}' has a row for each sample and element. Set VALUE_FIELD to the column of results, which "
            f"could be {journal.listing(table.names[place] for place in found or range(len(texts)))}."
        )
    return found[0]


def _cells(values: np.ndarray, signs: np.ndarray, limits: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each result as a laboratory would write it in one cell, such as '<0.5 ppb'."""
    cells = []
    for value, sign, limit, unit in zip(values, signs, limits, units, strict=True):
        sign = SIGNS.get(sign.lower(), "")
        if limit and (re.fullmatch(r"b\.?d\.?l?\.?|n\.?d\.?|<\s*[a-z]*", value.lower()) or (sign == "<" and not value)):
            sign, value = "<", limit
        has_number = value[-1:].isdigit()
        cells.append(f"{sign * (has_number and value[0] not in '<>')}{value} {concentration_unit(unit) * has_number}")
    return np.array(cells, object)
