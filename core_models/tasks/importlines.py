"""Flight-line readings to points."""

from pathlib import Path

from .. import defaults, journal
from ..errors import InputError
from ..files.importing import import_points
from ..files.line_formats import companion, read_gdf2, read_xyz
from ..files.tables import read_table


def run(
    input: str,
    output: str,
    x_field: str = "",
    y_field: str = "",
    crs: str | None = None,
    decimal_mark: str = defaults.DECIMAL_MARKS[0],
    encoding: str = defaults.ENCODING,
    table: str | None = None,
) -> dict[str, int]:
    path = Path(input)
    if not path.is_file():
        raise InputError(f"There is no file at {path}.")
    if path.suffix.lower() == ".xyz":
        written = read_xyz(path, x_field, y_field, encoding)
    elif path.suffix.lower() in (".dfn", ".dat") and companion(path, ".dfn"):
        written = read_gdf2(path, x_field, y_field, encoding)
    else:
        written = read_table(path, x_field, y_field, encoding)
    journal.progress(0.4)
    points, _ = import_points(written, crs, "values", decimal_mark)
    journal.progress(0.7)
    journal.info(f"{len(points.places):,} readings at '{written.x}' and '{written.y}'.")
    return points.save(output, table)
