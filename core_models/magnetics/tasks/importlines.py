"""Flight-line readings to points."""

from pathlib import Path

from ...engine import journal
from ...engine.errors import InputError
from ...formats.gdf2 import companion, read_gdf2
from ...formats.headers import read_located_table
from ...formats.tables import ending
from ...formats.xyz import read_xyz
from ...geochemistry.columns import Conventions
from ...geochemistry.importing import located_points, usual_mark
from ...specs import defaults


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
    if ending(path) == ".xyz":
        written = read_xyz(path, x_field, y_field, encoding)
    elif path.suffix.lower() in (".dfn", ".dat") and companion(path, ".dfn"):
        written = read_gdf2(path, encoding)
    else:
        written = read_located_table(path, x_field, y_field, encoding)
    journal.progress(0.4)
    conventions = Conventions("values", usual_mark(written, decimal_mark), takes_unexplained=True)
    points = located_points(written, x_field, y_field, crs, conventions)
    points.note_values()
    journal.progress(0.7)
    channels = journal.listing((column.name for column in points.columns if column.is_measured), 30)
    journal.info(f"There are {len(points.places):,} readings{' of ' * bool(channels)}{channels}.")
    return points.save(output, table)
