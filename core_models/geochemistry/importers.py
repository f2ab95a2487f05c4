"""The steps from a user's files to points, which the tasks and the library share."""

from pathlib import Path

import numpy as np
import shapely

from ..engine import journal
from ..engine.errors import InputError
from ..formats.gdf2 import companion, read_gdf2
from ..formats.headers import Table, read_certificate, read_located_table
from ..formats.long_tables import widened
from ..formats.tables import ending, is_table
from ..formats.xyz import read_xyz, with_line_headings
from ..geo.vectors import Features
from ..specs import defaults
from ..specs.geochemistry import AssayTables
from ..specs.layer import Source, as_layer
from ..specs.magnetics import LineFile
from . import certificates, repeats
from .cells import factorised, labels
from .changes import report_changes, report_roles, unmeasured
from .columns import Column, Conventions, Role, read_columns
from .importing import ImportedPoints, is_depth, located_points, usual_mark
from .names import heading


def import_assays(given: AssayTables) -> ImportedPoints:
    paths = list(dict.fromkeys(map(Path, given.input)))
    if given.sites is not None:
        sites = _sites(given.sites, given)
        tables = [read_certificate(path, given.encoding, given.sheet) for path in paths]
        results = [(widened(table, given.value_field) or table, _conventions(table, given)) for table in tables]
        points = certificates.joined(sites, results, given.id_field)
    elif len(paths) == 1:
        points = _survey(paths[0], given)
    else:
        raise InputError("Several files are read as a laboratory's certificates, so give the SITES to join them to.")
    journal.progress(0.6)
    points.note_values()
    points.settle_repeats(given.merge_repeats)
    journal.info(f"There are {len(points.places):,} samples.")
    report_roles(points.columns)
    if kept := unmeasured(points.columns):
        journal.info(f"Kept, but not taken for measurements: {kept}.")
    report_changes(points.changes)
    return points


def import_lines(given: LineFile) -> ImportedPoints:
    path = Path(given.input)
    if not path.is_file():
        raise InputError(f"There is no file at {path}.")
    if ending(path) == ".xyz":
        written = read_xyz(path, given.x_field, given.y_field, given.encoding)
    elif path.suffix.lower() in (".dfn", ".dat") and companion(path, ".dfn"):
        written = read_gdf2(path, given.encoding)
    else:
        written = with_line_headings(read_located_table(path, given.x_field, given.y_field, given.encoding))
    journal.progress(0.4)
    conventions = Conventions("values", usual_mark(written, given.decimal_mark), takes_unexplained=True)
    points = located_points(written, given.x_field, given.y_field, given.crs, conventions)
    points.note_values()
    journal.progress(0.7)
    channels = journal.listing((column.name for column in points.columns if column.is_measured), 30)
    journal.info(f"There are {len(points.places):,} readings{' of ' * bool(channels)}{channels}.")
    report_changes(points.changes)
    return points


def _conventions(table: Table, given: AssayTables) -> Conventions:
    unit = "" if given.unit == defaults.UNITS[0] else given.unit
    return Conventions(given.negatives, usual_mark(table, given.decimal_mark), unit)


def _survey(path: Path, given: AssayTables) -> ImportedPoints:
    """A table that has its own coordinates."""
    written = read_located_table(path, given.x_field, given.y_field, given.encoding, given.sheet)
    wide = widened(written, given.value_field)
    points = located_points(wide or written, given.x_field, given.y_field, given.crs, _conventions(written, given))
    repeats.settle_over_limits(points.columns)
    if wide:
        _gather_long_rows(points)
    else:
        _name_fields(points)
    return points


def _sites(source: Source, given: AssayTables) -> ImportedPoints:
    layer = as_layer(source)
    if is_table(path := Path(layer.path)):
        written = read_located_table(path, given.x_field, given.y_field, given.encoding)
        crs = given.crs or layer.crs
        return located_points(written, given.x_field, given.y_field, crs, _conventions(written, given))
    features = Features(layer)
    if features.dimension:
        raise InputError(f"SITES must be points, and '{features.name}' has lines or polygons.")
    places, rows = shapely.get_coordinates(features.shapes, return_index=True)
    written_columns = [Column(name, cells[rows]) for name, cells in features.columns.items() if name != "fid"]
    columns = read_columns(written_columns, Conventions(), places)
    return ImportedPoints(places, features.crs or given.crs, columns, np.empty(0))


def _gather_long_rows(points: ImportedPoints) -> None:
    points.columns = certificates.named_by_unit(repeats.one_field_each(points.columns))
    numbers = [labels(column.cells) for column in points.columns if column.role == Role.IDENTIFIER or is_depth(column)]
    samples = factorised(zip(*points.places.T.tolist(), *numbers, strict=True))[1]
    points.keep(repeats.fold_rows(samples, points.columns) == np.arange(len(samples)))


def _name_fields(points: ImportedPoints) -> None:
    """Fields keep their names. One that only its row of units shows to be an assay gets that unit, for later steps."""
    for column, named in zip(points.columns, certificates.named_by_unit(points.columns), strict=True):
        if column.heading.kind != heading(column.name).kind:
            column.name = named.name
