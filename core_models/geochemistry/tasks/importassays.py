"""A survey's table, or a laboratory's certificates and their sites, to clean points."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...formats.headers import Table, read_certificate, read_located_table
from ...formats.long_tables import widened
from ...formats.tables import is_table
from ...geo.vectors import Features
from ...specs import defaults
from ...specs.layer import Source, as_layer
from .. import certificates, repeats
from ..cells import factorised, labels
from ..changes import report_roles, unmeasured
from ..columns import Column, Conventions, Role, read_columns
from ..importing import ImportedPoints, located_points, usual_mark
from ..names import heading


def run(
    input: str | Sequence[str],
    output: str,
    sites: Source | None = None,
    id_field: str = "",
    x_field: str = "",
    y_field: str = "",
    crs: str | None = None,
    negatives: str = defaults.IMPORT_NEGATIVES,
    unit: str = defaults.UNITS[0],
    value_field: str = "",
    merge_repeats: bool = True,
    decimal_mark: str = defaults.DECIMAL_MARKS[0],
    encoding: str = defaults.ENCODING,
    sheet: str = "",
    table: str | None = None,
) -> dict[str, int]:
    require_choice("UNIT", unit, defaults.UNITS)
    paths = [Path(input)] if isinstance(input, str | os.PathLike) else list(dict.fromkeys(map(Path, input)))

    def conventions(written: Table) -> Conventions:
        return Conventions(negatives, usual_mark(written, decimal_mark), "" if unit == defaults.UNITS[0] else unit)

    if sites is not None:
        if is_table(path := Path(as_layer(sites).path)):
            written = read_located_table(path, x_field, y_field, encoding)
            located = located_points(written, x_field, y_field, crs or as_layer(sites).crs, conventions(written))
        else:
            located = _points_of_layer(sites, crs)
        tables = [read_certificate(path, encoding, sheet) for path in paths]
        results = [(widened(written, value_field) or written, conventions(written)) for written in tables]
        points = certificates.joined(located, results, id_field)
    elif len(paths) > 1:
        raise InputError("Several files are read as a laboratory's certificates, so give the SITES to join them to.")
    else:
        written = read_located_table(paths[0], x_field, y_field, encoding, sheet)
        wide = widened(written, value_field)
        points = located_points(wide or written, x_field, y_field, crs, conventions(written))
        repeats.settle_over_limits(points.columns)
        if wide:
            _gather_long_rows(points)
        else:
            _name_fields(points)
    journal.progress(0.6)
    points.note_values()
    points.settle_repeats(merge_repeats)
    journal.info(f"There are {len(points.places):,} samples.")
    report_roles(points.columns)
    if kept := unmeasured(points.columns):
        journal.info(f"Kept, but not taken for measurements: {kept}.")
    return points.save(output, table)


def _points_of_layer(source: Source, crs: str | None) -> ImportedPoints:
    features = Features(source)
    if features.dimension:
        raise InputError(f"SITES must be points, and '{features.name}' has lines or polygons.")
    places, rows = shapely.get_coordinates(features.shapes, return_index=True)
    columns = [Column(name, cells[rows]) for name, cells in features.columns.items() if name != "fid"]
    return ImportedPoints(places, features.crs or crs, read_columns(columns, Conventions(), places), np.empty(0))


def _gather_long_rows(points: ImportedPoints) -> None:
    points.columns = certificates.named_by_unit(repeats.one_field_each(points.columns))
    numbers = [labels(column.cells) for column in points.columns if column.role == Role.IDENTIFIER]
    samples = factorised(zip(*points.places.T.tolist(), *numbers, strict=True))[1]
    points.keep(repeats.fold_rows(samples, points.columns) == np.arange(len(samples)))


def _name_fields(points: ImportedPoints) -> None:
    """Fields keep their names. One that only its row of units shows to be an assay gets that unit, for later steps."""
    for column, named in zip(points.columns, certificates.named_by_unit(points.columns), strict=True):
        if column.heading.kind != heading(column.name).kind:
            column.name = named.name
