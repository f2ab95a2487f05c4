"""A laboratory or survey table to clean points."""

from pathlib import Path

from .. import defaults, journal
from ..files.importing import import_points
from ..files.tables import read_table


def run(
    input: str,
    output: str,
    x_field: str = "",
    y_field: str = "",
    crs: str | None = None,
    negatives: str = defaults.IMPORT_NEGATIVES,
    merge_repeats: bool = True,
    decimal_mark: str = defaults.DECIMAL_MARKS[0],
    encoding: str = defaults.ENCODING,
    sheet: str = "",
    table: str | None = None,
) -> dict[str, int]:
    written = read_table(Path(input), x_field, y_field, encoding, sheet)
    journal.progress(0.4)
    points, measured = import_points(written, crs, negatives, decimal_mark)
    if merge_repeats:
        points.merge_repeats(measured)
    journal.progress(0.7)
    journal.info(
        f"{len(points.places):,} samples at '{written.x}' and '{written.y}', with {journal.listing(measured)}."
    )
    return points.save(output, table)
