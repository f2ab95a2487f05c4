"""More than one result for a sample: ore-grade methods, results in several reports, and repeats at one place."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from .assays import converted
from .cells import ABOVE, BELOW, BLANK, ORE_GRADE, PLAIN
from .columns import Column, Role

# Repeats disagree when one is this many times the other, and above the field's median.
DISAGREEING_RATIO = 5


def _count(column: Column) -> int:
    return int(np.isfinite(column.cells).sum())


def by_analyte(columns: Sequence[Column]) -> list[list[Column]]:
    """The concentrations of each element or oxide, the fullest first."""
    groups = defaultdict(list)
    for column in columns:
        if column.role == Role.CONCENTRATION and column.heading.analyte:
            groups[column.heading.analyte].append(column)
    return [sorted(group, key=_count, reverse=True) for group in groups.values()]


def follow_ups(columns: Sequence[Column]) -> list[Column]:
    """Ore-grade and check assays, which few samples have beside their routine one."""
    return [
        other
        for routine, *others in by_analyte(columns)
        for other in others
        if _count(other) < _count(routine) / 2 and np.isfinite(routine.cells[np.isfinite(other.cells)]).all()
    ]


def settle_over_limits(columns: Sequence[Column]) -> None:
    """In place, an over-limit value gives way to the same sample's by a method that reaches higher."""
    for group in by_analyte(columns):
        for column in group:
            # A laboratory that writes no > leaves several samples on the limit itself.
            highest = column.cells == np.nanmax(column.cells, initial=-np.inf)
            at_limit = highest & (highest.sum() > 1 and any(other is not column for other in follow_ups(group)))
            for other in (other for other in group if other is not column and bool(other.unit) == bool(column.unit)):
                values = converted(other.cells, other.unit, column.unit)
                is_capped = (column.kinds == ABOVE) | (at_limit & (column.kinds == PLAIN) & (values > column.cells))
                # Near the limit, two methods may fall on either side of it.
                is_better = np.where(other.kinds == ABOVE, values > column.cells, values > column.cells / 2)
                rows = is_capped & is_better & (other.kinds != BELOW)
                column.cells[rows] = values[rows]
                column.kinds[rows] = np.where(other.kinds[rows] == ABOVE, ABOVE, ORE_GRADE)


def one_field_each(columns: Sequence[Column]) -> list[Column]:
    """Methods that share out an element's samples become one field. A second method for the same samples stays."""
    absorbed = set()
    for routine, *others in by_analyte(columns):
        for other in others:
            filled = np.isfinite(other.cells)
            is_second = (filled & np.isfinite(routine.cells) & (routine.kinds != ORE_GRADE)).sum() > _count(routine) / 2
            if not is_second and bool(other.unit) == bool(routine.unit):
                gaps = filled & np.isnan(routine.cells)
                routine.cells[gaps] = converted(other.cells[gaps], other.unit, routine.unit)
                routine.kinds[gaps] = other.kinds[gaps]
                absorbed.add(id(other))
    return [column for column in columns if id(column) not in absorbed]


def fold_rows(samples: np.ndarray, columns: Sequence[Column]) -> np.ndarray:
    """Move a sample's later rows into its first, in place, and give the row that each went to.

    A row that gives another result for the same field is a repeat, and stays a row of its own.
    """
    targets, first = np.arange(len(samples)), dict[object, int]()
    measured = [column for column in columns if column.is_measured]
    if not measured:
        return targets
    values, kinds = np.array([own.cells for own in measured]).T, np.array([own.kinds for own in measured]).T
    for row, sample in enumerate(samples.tolist()):
        if (into := first.setdefault(sample, row)) == row:
            continue
        old, new = values[into], values[row]
        settles = (kinds[into] == ABOVE) & (new > old / 2) & (kinds[row] != ABOVE)
        was_settled = (kinds[row] == ABOVE) & (old > new / 2)
        if not (np.isnan(old + new) | (old == new) | settles | was_settled).all():
            continue
        taken = settles | (np.isnan(old) & (kinds[row] != BLANK))
        old[taken], kinds[into, taken] = new[taken], kinds[row, taken]
        kinds[into, (settles | was_settled) & (kinds[into] == PLAIN)] = ORE_GRADE
        targets[row] = into
    for column, own_values, own_kinds in zip(measured, values.T, kinds.T, strict=True):
        column.cells, column.kinds = own_values, own_kinds
    return targets


def intervals(sites: np.ndarray, columns: Sequence[Column]) -> list[Column]:
    """Under any names, two columns are the top and base of intervals when a site's next row starts where one ends."""
    follows = np.flatnonzero(sites[1:] == sites[:-1])
    numeric = [own for own in columns if own.role == Role.BOOKKEEPING and own.cells.dtype.kind in "if"]
    for top, base in pairwise(numeric if len(follows) else ()):
        if ((top.cells[follows + 1] == base.cells[follows]) & (base.cells > top.cells)[follows]).mean() > 0.5:
            return [top, base]
    return []


def disagreements(groups: np.ndarray, columns: dict[str, np.ndarray]) -> dict[int, str]:
    """For each group of rows whose concentrations disagree, the field that differs most."""
    repeated = np.flatnonzero(np.bincount(groups)[groups] > 1)
    numbers, own = np.unique(groups[repeated], return_inverse=True)
    worst, found = np.full(len(numbers), float(DISAGREEING_RATIO)), dict[int, str]()
    for name, values in columns.items():
        if not (len(repeated) and np.isfinite(values).any()):
            continue
        low, high = np.full(len(numbers), np.inf), np.full(len(numbers), -np.inf)
        np.fmin.at(low, own, values[repeated])
        np.fmax.at(high, own, values[repeated])
        with np.errstate(divide="ignore", invalid="ignore"):
            is_worse = (high / low > worst) & (high > np.nanmedian(values))
            worst[is_worse] = (high / low)[is_worse]
        found |= {int(numbers[at]): f"{name} {low[at]:g} and {high[at]:g}" for at in np.flatnonzero(is_worse)}
    return found


def averaged(column: Column, groups: np.ndarray) -> Column:
    """Each row with the mean of its group. That is censored only if all the group's values were."""
    known = np.isfinite(column.cells)
    counts = np.bincount(groups, known)
    with np.errstate(invalid="ignore"):
        means = (np.bincount(groups, np.where(known, column.cells, 0)) / counts)[groups]
    kinds = np.where(np.isnan(means), column.kinds, PLAIN).astype(np.int8)
    for kind in (BELOW, ABOVE):
        kinds[((np.bincount(groups, column.kinds == kind) == counts) & (counts > 0))[groups]] = kind
    return replace(column, cells=means, kinds=kinds)
