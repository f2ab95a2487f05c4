"""Whether a file was written to its end. GDAL and QGIS say nothing when the disk fills as they close one.

Standard library only.
"""

import mmap
import os
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

from .errors import InputError

LAST_WORDS = {".aux.xml": b"</PAMDataset>\n", ".qml": b"</qgis>\n", ".qgs": b"</qgis>\n"}


def require_whole(path: Path, features: int = 0, has_crs: bool = False) -> None:
    if not is_whole(path, features, has_crs):
        raise InputError(f"'{path.name}' could not be written. Is the disk full?")


def is_whole(path: Path, features: int = 0, has_crs: bool = False) -> bool:
    """A layer must hold at least so many features. Formats whose writers report a full disk are taken on trust."""
    try:
        return _reaches_its_end(path, features, has_crs)
    except (OSError, ValueError, struct.error, sqlite3.Error):
        return False


def holds_style(geopackage: Path) -> bool:
    """In the file itself. Changes that find no room there stay in its journal."""
    try:
        with closing(sqlite3.connect(geopackage)) as database:
            database.execute("PRAGMA wal_checkpoint").fetchall()
            return bool(database.execute("SELECT 1 FROM layer_styles").fetchall())
    except sqlite3.Error:
        return False


def _reaches_its_end(path: Path, features: int, has_crs: bool) -> bool:
    match path.suffix.lower():
        case ".gpkg":
            return _is_whole_geopackage(path, features)
        case ".shp":
            return _is_whole_shapefile(path, features, has_crs)
        case ".fgb":
            return _is_whole_flatgeobuf(path, features)
        case ".geojson":
            return _ends_with(path, b"\n]\n}\n")
    return all(_ends_with(path, words) for ending, words in LAST_WORDS.items() if path.name.endswith(ending))


def _ends_with(path: Path, words: bytes) -> bool:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 64, 0))
        return file.read().replace(b"\r", b"").endswith(words)


def _is_whole_geopackage(path: Path, features: int) -> bool:
    """The spatial index, the count and the triggers that keep them are written on closing."""
    with closing(sqlite3.connect(path)) as database:
        triggers = " ".join(
            name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        )
        counts = [count or 0 for (count,) in database.execute("SELECT feature_count FROM gpkg_ogr_contents")]
    return "rtree_" in triggers and "trigger_delete_feature_count_" in triggers and sum(counts) >= features


def _is_whole_shapefile(path: Path, features: int, has_crs: bool) -> bool:
    """Each part's header gives its length."""
    for part in (path.with_suffix(".shp"), path.with_suffix(".shx")):
        if 2 * _header(part, ">24xI")[0] != part.stat().st_size:
            return False
    rows, start, width = _header(table := path.with_suffix(".dbf"), "<4xIHH")
    if rows < features or table.stat().st_size != start + rows * width + 1:
        return False
    system = path.with_suffix(".prj").read_bytes() if has_crs else b"[]"
    return system.count(b"[") == system.count(b"]") > 0 and _ends_with(path.with_suffix(".cpg"), b"UTF-8")


def _header(path: Path, layout: str) -> tuple[int, ...]:
    with path.open("rb") as file:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))


def _is_whole_flatgeobuf(path: Path, features: int) -> bool:
    """Without an index it is eight bytes, a header and the features, and each of those starts with its length."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        place, found, end, length = 8, -1, len(content), struct.Struct("<I").unpack_from
        while place < end:
            place, found = place + 4 + length(content, place)[0], found + 1
    return place == end and found >= features
