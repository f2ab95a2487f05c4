"""Long tables, which have a row for each sample and element, turned into a column for each element."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geochemistry.axes import axis_of
from ..geochemistry.cells import ABOVE, BELOW, MISSING_WORDS, PLAIN, factorised, labels, read_numbers, without_shorthand
from ..geochemistry.columns import Column
from ..geochemistry.names import DEPTH, LIMIT, PH, Kind, heading
from ..geochemistry.qualifiers import has_symbols, is_named_qualifier, signs_in
from ..geochemistry.units import concentration_unit, is_unit
from .headers import Table, positions_named

ELEMENT_WORDS = {"element", "elem", "analyte", "parameter", "determinand", "species", "variable", "chem", "元素"}
VALUE_WORDS = {"value", "val", "result", "assay", "grade", "conc", "concentration", "amount", "abundance", "含量"}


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

    def named(*words: str) -> int | None:
        return next((place for place, name in enumerate(table.names) if {*words} & {*heading(name).words}), None)

    def text_of(place: int | None) -> np.ndarray:
        return np.full(len(samples), "", object) if place is None else texts[place]

    value = _value_column(table, texts, samples, element, value_field)
    rest = [place for place in range(len(texts)) if place not in (element, value)]
    about_limit = [place for place in rest if _is_lower_limit(table.columns[place])]
    unit_columns = [place for place in rest if _share(texts[place], concentration_unit) > 0.5]
    unit = next((place for place in unit_columns if place not in about_limit), named("unit", "units"))
    limit = next((place for place in about_limit if read_numbers(texts[place][:3000]).is_numeric), None)
    limit_unit = next((place for place in unit_columns if place in about_limit), None)
    method, signs = named("method", "scheme", "technique"), _signs(table, rest)
    units = text_of(unit) if unit is not None else np.full(len(samples), table.columns[value].heading.unit, object)
    sign = np.max([np.full(len(samples), PLAIN), *signs.values()], axis=0)
    cells = _cells(texts[value], sign, units, text_of(limit), text_of(limit_unit))

    # An element that is given again for a sample goes in a further row.
    keys, fields = factorised(zip(texts[element], text_of(method), strict=True))
    seen: Counter[tuple[int, int]] = Counter()
    repeats = []
    for pair in zip(samples.tolist(), fields.tolist(), strict=True):
        repeats.append(seen[pair])
        seen[pair] += 1
    rows = factorised(zip(samples.tolist(), repeats, strict=True))[1]
    first = np.unique(rows, return_index=True)[1]
    others = [place for place in rest if place not in (unit, method, limit, limit_unit, *signs)]
    carried = [place for place in others if (texts[place] == texts[place][first][rows]).all()]
    wide = Table(table.name, [table.columns[place].take(first) for place in carried], table.lines[first], table.crs)
    for number, (name, own_method) in enumerate(keys):
        own, column = fields == number, np.full(len(first), None, object)
        column[rows[own]] = cells[own]
        usual = Counter(filter(None, map(concentration_unit, units[own]))).most_common(1)
        # A result in a unit that is not known cannot join the others. As text, it is counted and left empty.
        for text in set(units[own]) if usual else ():
            if not (concentration_unit(text) or MISSING_WORDS.fullmatch(text.lower())):
                strange = own & (units == text) & (cells != "")
                column[rows[strange]] = texts[value][strange] + f" in {text}"
        wide.columns.append(Column(name, column, usual[0][0] if usual else "", own_method))
    journal.info(
        f"'{table.name}' has a row for each sample and element. The values in '{table.names[value]}' become a field "
        f"for each of {journal.listing(dict.fromkeys(name for name, _ in keys), 12)}."
    )
    if dropped := [table.names[place] for place in others if place not in carried]:
        journal.info(f"These differ among a sample's rows, and are left out: {journal.listing(dropped)}.")
    return wide


def _is_lower_limit(column: Column) -> bool:
    return column.heading.has(LIMIT) and not {"upper", "max"} & {*column.heading.words}


def _signs(table: Table, places: list[int]) -> dict[int, np.ndarray]:
    """Letters count only under a qualifier's name, since N may as well be a type of sample or a hemisphere."""
    return {
        place: signs
        for place in places
        if (signs := signs_in((column := table.columns[place]).heading, column.cells)) is not None
        and (_qualifies_results(column, signs) or has_symbols(column.cells))
    }


def _qualifies_results(column: Column, signs: np.ndarray) -> bool:
    return is_named_qualifier(column.heading) and ((signs == PLAIN).any() or "detect" in column.name.lower())


def _share(texts: np.ndarray, holds: Callable[[str], object]) -> float:
    """Of the first cells that are not blank."""
    counts = Counter(texts[texts != ""][:3000].tolist())
    return sum(count for text, count in counts.items() if holds(text)) / max(counts.total(), 1)


def _element_column(table: Table) -> int | None:
    def names_a_measurement(text: str) -> bool:
        named = heading(text)
        # Sample numbers such as CU-12 and AU7 name no element.
        return named.has(PH) or bool(named.analyte and (named.analyte == text or named.unit or not text[-1].isdigit()))

    shares = []
    for column in table.columns:
        texts = labels(column.cells[:3000])
        is_named = bool(ELEMENT_WORDS & set(column.heading.words))
        is_candidate = not column.heading.analyte and (is_named or 1 < len(set(texts) - {""}) < 150)
        share = _share(texts, names_a_measurement) if is_candidate and not _share(texts, is_unit) > 0.5 else 0
        shares.append(share + 0.5 * (is_named and share > 0))
    is_wide = any(
        column.heading.is_surely_analyte and not axis_of(column.name) and read_numbers(column.cells[:3000]).is_numeric
        for column in table.columns
    )
    return int(np.argmax(shares)) if max(shares, default=0) > 0.7 and not is_wide else None


def _sample_numbers(table: Table, texts: list[np.ndarray], element: int) -> np.ndarray:
    """A sample's rows share its number, place, depth and batch. A key that counts the rows is no number."""
    keys = []
    for place, (column, text) in enumerate(zip(table.columns, texts, strict=True)):
        is_key = (
            column.heading.kind in (Kind.IDENTIFIER, Kind.BATCH) or axis_of(column.name) or column.heading.has(DEPTH)
        )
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
        and read_numbers(column.cells[:3000], is_assay=bool(VALUE_WORDS & {*column.heading.words})).is_numeric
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


def _cells(
    values: np.ndarray, signs: np.ndarray, units: np.ndarray, limits: np.ndarray, limit_units: np.ndarray
) -> np.ndarray:
    """Each result as a laboratory would write it in one cell, such as '<0.5 ppb'."""

    def cell(value: str, sign: int, unit: str, limit: str, limit_unit: str) -> str:
        value = without_shorthand(value, has_limit=bool(limit))
        if value == "<" or (sign == BELOW and not value.strip("0.,-")):
            if not limit:
                return "<"
            sign, value, unit = BELOW, limit, limit_unit or unit
        if not value[-1:].isdigit():
            return value
        symbol = "" if value[0] in "<>≤≥" else {BELOW: "<", ABOVE: ">"}.get(sign, "")
        return f"{symbol}{value} {concentration_unit(unit)}"

    distinct, rows = factorised(zip(values, signs.tolist(), units, limits, limit_units, strict=True))
    return np.array([cell(*parts) for parts in distinct], object)[rows]
