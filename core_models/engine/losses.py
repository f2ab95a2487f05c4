"""What an output may not replace. Standard library only."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ..specs.layer import layer_name
from .errors import InputError
from .origins import PRJ_READERS, SHAPEFILE_PARTS, files_read, identity

# These describe the file that is replaced, and would misdescribe the new one.
STALE_SIDECARS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal")


def displaced_by(target: Path) -> list[Path]:
    """The files that are replaced or removed when this one is written."""
    paths = [target, *(target.with_name(target.name + ending) for ending in STALE_SIDECARS)]
    if target.suffix.lower() == ".shp":
        paths += [target.with_suffix(ending) for ending in SHAPEFILE_PARTS]
    return list(filter(os.path.isfile, dict.fromkeys(paths)))


def refuse_losses(targets: Sequence[tuple[str, Path]], inputs: Sequence[str]) -> None:
    """`targets` holds each file to be written, after the name of its output."""
    claimed: dict[Path, str] = {}
    for name, target in targets:
        if claimed.setdefault(target, name) != name:
            raise InputError(f"{claimed[target]} and {name} are both {target}. Give each its own file.")
        if target.exists() and not target.is_file():
            raise InputError(f"{name} must be a file, but {target} is not one.")
    at_risk = [(name, file) for name, target in targets for file in displaced_by(target)]
    read = files_read(inputs) if at_risk else {}
    for name, file in at_risk:
        if given := read.get(identity(file)):
            raise InputError(f"{name} would overwrite the input {file}{_remedy(file, given)}")
    for name, file in at_risk:
        if file.suffix == ".prj" and (grids := list(filter(Path.is_file, map(file.with_suffix, PRJ_READERS)))):
            raise InputError(
                f"{name} would overwrite {file}, which holds the CRS of {grids[0].name}. Choose another name."
            )
        if others := _other_contents(file):
            raise InputError(
                f"{name} would replace {file}, and its other layers ({', '.join(others)}) would be lost. "
                "Choose a new file."
            )


def _remedy(file: Path, given: Path) -> str:
    if given.is_dir():
        return f", which is in the input folder {given}. Choose a file outside that folder."
    return ("" if identity(file) == identity(given) else f", which {given.name} reads") + ". Choose another name."


def _other_contents(file: Path) -> list[str]:
    """What a GeoPackage holds besides the one layer that Gossan would write in it."""
    if file.suffix.lower() != ".gpkg":
        return []
    try:
        with closing(sqlite3.connect(file)) as database:
            names = {name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")}
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'qgis_projects'").fetchall():
                names |= {f"the project {name}" for (name,) in database.execute("SELECT name FROM qgis_projects")}
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR"):
            return []
        raise InputError(
            f"{file} cannot be checked for other layers: {error}. Is it in use, or is the disk full?"
        ) from error
    return sorted(names - {layer_name(file), "layer_styles"})
