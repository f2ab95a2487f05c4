"""Each column's one role, from its name, its unit and its values. Importing, kriging and PCA all go by it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from ..engine.errors import InputError, require_choice
from ..specs import defaults
from . import assays
from .axes import OTHER, axis_of, could_be_places, named_pairs
from .cells import ABOVE, AMBIGUOUS, BELOW, BLANK, PLAIN, UNDETECTED, UNREADABLE, Numbers, labels, read_numbers
from .doubtful_assays import holds_assays
from .names import PH, Heading, Kind, heading
from .qualifiers import qualified
from .units import concentration_unit, factor

# The field in which imported samples name their censored values, as in '<Au_ppb; >Cu_ppm'.
CENSORED = "censored"


class Role(StrEnum):
    COORDINATE = "coordinate"
    IDENTIFIER = "identifier"
    CONCENTRATION = "concentration"
    MEASUREMENT = "other measurement"
    CATEGORY = "category"
    BOOKKEEPING = "bookkeeping"


@dataclass
class Column:
    """As written, with what the table's header says of it. Once it is read, `cells` holds numbers if it can.

    `kinds` then says what each cell was, and is empty for a column of text.
    """

    name: str
    cells: np.ndarray
    unit: str = ""
    method: str = ""
    limit: float = math.nan
    role: Role = Role.BOOKKEEPING
    kinds: np.ndarray = field(default_factory=lambda: np.array([], np.int8))
    unreadable: str = ""  # an example

    @property
    def heading(self) -> Heading:
        """A unit of concentration in the header counts as part of the name."""
        unit = concentration_unit(self.unit)
        return heading(f"{self.name} {unit}" if unit and not heading(self.name).unit else self.name)

    @property
    def stated_limit(self) -> float:
        return self.limit if self.limit > 0 else self.heading.limit

    @property
    def is_measured(self) -> bool:
        return self.role in (Role.CONCENTRATION, Role.MEASUREMENT)

    def take(self, rows: np.ndarray) -> Column:
        return replace(self, cells=self.cells[rows], kinds=self.kinds[rows] if self.kinds.size else self.kinds)


@dataclass(frozen=True)
class Conventions:
    """How the table writes its numbers: NEGATIVES, its decimal mark, and the UNIT of numbers that state none."""

    negatives: str = defaults.NEGATIVES[0]
    decimal: str = ""
    unit: str = ""
    takes_unexplained: bool = False  # an instrument's channels are measurements, whatever they are called


def role_by_name(name: str) -> Role | None:
    """For a band, whose cells are no longer as they were written. None if the name says nothing."""
    known = {Kind.ANALYTE: Role.CONCENTRATION, Kind.MEASUREMENT: Role.MEASUREMENT, Kind.UNKNOWN: None}
    return known.get(heading(name).kind, Role.BOOKKEEPING)


def read_columns(
    columns: Sequence[Column], conventions: Conventions, places: np.ndarray | None = None, axes: Sequence[int] = ()
) -> list[Column]:
    """The columns with their roles and their numbers. `axes` are the columns that gave the rows' `places`.

    Numbers that nothing explains are bookkeeping, unless the table has no measurement but them.
    """
    require_choice("NEGATIVES", conventions.negatives, defaults.NEGATIVES)
    parsed = [_numbers(column, conventions) for column in columns]
    coordinates, censored = {*axes, *_coordinates(columns, parsed, places)}, _censored_names(columns)
    assayed = [(own.heading, numbers) for own, numbers in zip(columns, parsed, strict=True) if numbers]
    assayed = [(named, numbers) for named, numbers in assayed if named.analyte]
    roles = [
        Role.COORDINATE if place in coordinates else _role(column, numbers, column.name in censored, assayed)
        for place, (column, numbers) in enumerate(zip(columns, parsed, strict=True))
    ]
    results = [place for place, role in enumerate(roles) if _holds_results(columns[place].heading, role)]
    columns = qualified(columns, parsed, results)
    has_measurements = bool({Role.CONCENTRATION, Role.MEASUREMENT} & set(roles))
    unexplained = Role.BOOKKEEPING if has_measurements and not conventions.takes_unexplained else Role.MEASUREMENT
    return [
        _read(column, numbers, role or unexplained, conventions)
        for column, numbers, role in zip(columns, parsed, roles, strict=True)
    ]


def read_measurement(column: Column, conventions: Conventions) -> Column:
    """A column that the user chose, which is a measurement whatever its name."""
    numbers = _parsed(column, column.cells, conventions)
    role = _role(column, numbers, False) if numbers.is_numeric else None
    read = _read(column, numbers, role if role == Role.CONCENTRATION else Role.MEASUREMENT, conventions)
    if read.unreadable and not numbers.is_numeric:
        raise InputError(f"The field '{column.name}' holds text such as '{read.unreadable}', not numbers.")
    return read


def _holds_results(named: Heading, role: Role | None) -> bool:
    is_result = role == Role.MEASUREMENT and bool({"value", "result", "grade", "assay"} & {*named.words})
    return role == Role.CONCENTRATION or is_result


def _parsed(column: Column, cells: np.ndarray, conventions: Conventions) -> Numbers:
    named = column.heading
    is_assay = named.kind == Kind.ANALYTE and bool(named.unit or (named.is_surely_analyte and not axis_of(column.name)))
    # A column of bare letters, such as N and L, qualifies an assay or answers a question.
    is_assay = is_assay and any(re.search(r"\d", str(cell)) for cell in filter(None, column.cells))
    return read_numbers(cells, conventions.decimal, is_assay, column.stated_limit > 0)


def _numbers(column: Column, conventions: Conventions) -> Numbers | None:
    """None for a column of text or of dates."""
    if column.cells.dtype.kind in "Mmb":
        return None
    named = column.heading
    is_plain_assay = named.kind == Kind.ANALYTE and not (named.mentions and named.other_words)
    # A sample spares a long column of names from being parsed whole.
    some = _parsed(column, column.cells[:: 1 + len(column.cells) // 1000], conventions)
    if not is_plain_assay and (some.kinds == UNREADABLE).sum() > max(20, 0.8 * len(some.kinds)):
        return None
    numbers = some if len(some.kinds) == len(column.cells) else _parsed(column, column.cells, conventions)
    has_values = np.isfinite(numbers.values).any()
    if is_plain_assay and (UNREADABLE not in numbers.kinds or (has_values and not axis_of(column.name))):
        return numbers
    return numbers if numbers.is_numeric and (has_values or UNDETECTED not in numbers.kinds) else None


def _coordinates(columns: Sequence[Column], parsed: Sequence[Numbers | None], places: np.ndarray | None) -> set[int]:
    values = {place: numbers.values for place, numbers in enumerate(parsed) if numbers}
    found: set[int] = set()
    for pair in named_pairs([column.name for column in columns]):
        is_new = not {pair.east, pair.north} & found and pair.rank <= OTHER and {pair.east, pair.north} <= values.keys()
        if is_new and could_be_places(values[pair.east], values[pair.north]):
            found |= {pair.east, pair.north}
    for place, own in values.items():
        named, has_axis = columns[place].heading, bool(axis_of(columns[place].name))
        if has_axis and named.kind == Kind.UNKNOWN:
            found.add(place)
        elif places is None:
            continue
        elif has_axis and (len(named.words) == 1 or place not in found):
            found = found | {place} if _is_northing(own, places, place in found) else found - {place}
        elif named.kind == Kind.UNKNOWN and np.isclose(own[:, None], places, rtol=1e-7, atol=0).all(axis=0).any():
            found.add(place)
    return found


def _is_northing(values: np.ndarray, places: np.ndarray, has_easting: bool) -> bool:
    """Y is a northing rather than yttrium when it follows the samples' position, in any CRS.

    An element can have a strong trend too, so small values with no easting beside them must follow it exactly.
    """
    explained = _explained(values, places)
    is_large = np.isfinite(values).any() and np.nanmedian(values) > 50_000
    return bool(explained > (0.96 if has_easting or is_large else 0.999) or (has_easting and is_large))


def _explained(values: np.ndarray, places: np.ndarray) -> float:
    """The share of the values' variance that a plane over the places explains."""
    known = np.flatnonzero(np.isfinite(values))[:: 1 + len(values) // 5000]
    if len(known) < 5 or not np.ptp(values[known]):
        return 0.0
    across, own = places[known] - places[known].mean(axis=0), values[known] - values[known].mean()
    return float(np.var(across @ np.linalg.lstsq(across, own)[0]) / own.var())


def _censored_names(columns: Sequence[Column]) -> set[str]:
    notes = {note for column in columns if column.name == CENSORED for note in labels(column.cells)}
    return {entry[1:] for note in notes for entry in note.split("; ")}


def _role(
    column: Column, numbers: Numbers | None, was_censored: bool, assayed: Sequence[tuple[Heading, Numbers]] = ()
) -> Role | None:
    """None for numbers that neither the name nor the values explain. `assayed` are the table's likely assays."""
    named = column.heading
    if named.kind == Kind.IDENTIFIER:
        return Role.IDENTIFIER
    if named.kind in (Kind.BATCH, Kind.BOOKKEEPING) or column.name == CENSORED or column.cells.dtype.kind in "Mm":
        return Role.BOOKKEEPING
    if numbers is None:
        some = column.cells[:2000].tolist()
        return Role.IDENTIFIER if len(set(some)) > max(2, 0.9 * len(some)) else Role.CATEGORY
    if named.kind == Kind.MEASUREMENT:
        return Role.MEASUREMENT
    if named.analyte and assayed and not was_censored and not holds_assays(named, numbers, assayed):
        return Role.IDENTIFIER if _is_serial(numbers.values) else None
    if named.kind == Kind.ANALYTE:
        # With no unit and many negatives, an element's column holds logarithms or scores.
        is_signed = not named.unit and not assays.negatives_are_limits(numbers.values)
        return Role.MEASUREMENT if is_signed else Role.CONCENTRATION
    # Recoveries and slopes are in percent too.
    has_unit = not np.isin(numbers.units, ("", "%")).all()
    if was_censored or has_unit or np.isin(numbers.kinds, (BELOW, ABOVE, UNDETECTED)).any():
        return Role.CONCENTRATION
    return Role.IDENTIFIER if _is_serial(numbers.values) else None


def _is_serial(values: np.ndarray) -> bool:
    return len(values) > 5 and bool((np.diff(np.sort(values)) == 1).all())


def _read(column: Column, numbers: Numbers | None, role: Role, conventions: Conventions) -> Column:
    is_measured = role in (Role.CONCENTRATION, Role.MEASUREMENT)
    # Degrees and minutes stay text.
    if numbers is None or not (is_measured or (role == Role.COORDINATE and UNREADABLE not in numbers.kinds)):
        return replace(column, cells=_kept_as_written(column, numbers, role, conventions.decimal), role=role)
    if (doubtful := np.flatnonzero(numbers.kinds == AMBIGUOUS)).size:
        raise InputError(
            f"'{column.name}' holds '{column.cells[doubtful[0]]}', where the comma could be a decimal mark or mark "
            "thousands. Import the table with DECIMAL_MARK set to 'comma' or 'point'."
        )
    named, stated = column.heading, concentration_unit(column.unit)
    if stated and named.unit and factor(stated, named.unit) != 1:
        raise InputError(f"'{column.name}' is in {stated} by its row of units. Correct the name or the unit.")
    unit = named.unit or (conventions.unit if role == Role.CONCENTRATION else "")
    unit = assays.to_one_unit(column.name, numbers, unit)
    assays.drop_fills(numbers)
    if named.has(PH) and named.kind == Kind.MEASUREMENT:
        assays.drop_impossible_ph(numbers)
    has_limits = _has_negative_limits(named, role, numbers.values, conventions.negatives)
    if has_limits:
        assays.drop_limit_codes(numbers)
    assays.halve_limits(numbers, has_limits, column.stated_limit)
    example = next((str(cell) for cell in column.cells[numbers.kinds == UNREADABLE]), "")
    return replace(column, cells=numbers.values, unit=unit, role=role, kinds=numbers.kinds, unreadable=example)


def _has_negative_limits(named: Heading, role: Role, values: np.ndarray, negatives: str) -> bool:
    if negatives == "values" or not (values < 0).any():
        return False
    if named.analyte == "LOI":
        return assays.is_one_small_limit(values)
    if role == Role.CONCENTRATION:
        return negatives == "detection_limit" or assays.negatives_are_limits(values)
    could_be_assay = role == Role.MEASUREMENT and (named.kind == Kind.UNKNOWN or {"grade", "assay"} & {*named.words})
    return bool(negatives == "detection_limit" and could_be_assay and assays.negatives_are_limits(values))


def as_written(column: Column) -> np.ndarray:
    """The cells of a column that is no measurement, in a form that a layer can hold."""
    return _kept_as_written(column, _numbers(column, Conventions()), column.role, "")


def _kept_as_written(column: Column, numbers: Numbers | None, role: Role, decimal: str) -> np.ndarray:
    """Numbers where that loses nothing, such as the zeros of an identifier; else text."""
    if column.cells.dtype.kind not in "OU":
        return column.cells
    if numbers and _loses_nothing_as_numbers(column, numbers, role, decimal):
        if role != Role.IDENTIFIER:
            assays.drop_fills(numbers)
        is_integer = np.isfinite(numbers.values).all() and _is_whole(numbers.values)
        return numbers.values.astype(np.int64) if is_integer else numbers.values
    texts = labels(column.cells)
    texts[texts == ""] = None
    return texts


def _loses_nothing_as_numbers(column: Column, numbers: Numbers, role: Role, decimal: str) -> bool:
    if numbers.units.size or not np.isin(numbers.kinds, (PLAIN, BLANK)).all():
        return False
    if role != Role.IDENTIFIER and not _is_whole(numbers.values):
        return True
    texts = set(labels(column.cells)) - {""}
    if any(re.fullmatch(r"0\d+|\d{16,}", text) for text in texts):
        return False
    # Samples 12.1 and 12.10 must stay apart, and sample 12E3 is not 12,000.
    written = re.compile(rf"-?\d+({re.escape(decimal or '.')}\d+|\.\d+)?")
    distinct = np.unique(numbers.values[np.isfinite(numbers.values)])
    return role != Role.IDENTIFIER or (all(map(written.fullmatch, texts)) and len(distinct) == len(texts))


def _is_whole(values: np.ndarray) -> bool:
    known = values[np.isfinite(values)]
    return bool(((known == np.round(known)) & (np.abs(known) < 1e18)).all())
