"""Outputs that appear whole or not at all. Standard library only, so QGIS can clean up after a killed worker."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from .errors import InputError
from .files.layer import layer_name

# These describe the file that is replaced, and would misdescribe the new one.
STALE_SIDECARS = (".aux.xml", ".ovr", "-wal", "-shm")
STALE_SHAPEFILE_PARTS = (".prj", ".qix", ".sbn", ".sbx")


@contextmanager
def staged(files: Mapping[str, str], folders: Mapping[str, str], inputs: Iterable[str]) -> Iterator[dict[str, str]]:
    """Paths to write in place of the outputs. What is written moves into place if the block succeeds."""
    targets = {name: Path(path).resolve() for name, path in files.items()}
    _refuse_losses(targets, [Path(path) for path in inputs])
    homes = {name: path.parent for name, path in targets.items()}
    homes |= {name: Path(path).resolve() for name, path in folders.items()}
    stages: dict[str, Path] = {}
    try:
        for name, home in homes.items():
            stages[name] = _new_stage(name, home)
        yield {name: str(stage / targets[name].name if name in targets else stage) for name, stage in stages.items()}
        written = [(name, path) for name, stage in stages.items() for path in stage.rglob("*") if path.is_file()]
        _move_into_place([(path, homes[name] / path.relative_to(stages[name])) for name, path in written])
    finally:
        for stage in stages.values():
            shutil.rmtree(stage, ignore_errors=True)


def _new_stage(name: str, home: Path) -> Path:
    try:
        home.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=".gossan-", dir=home))
    except OSError as error:
        raise InputError(f"{name} cannot be written in {home}: {error.strerror}. Choose another folder.") from error


def _refuse_losses(targets: Mapping[str, Path], inputs: list[Path]) -> None:
    claimed: dict[Path, str] = {}
    for name, target in targets.items():
        if claimed.setdefault(target, name) != name:
            raise InputError(f"{claimed[target]} and {name} are both {target}. Give each its own file.")
        if not target.exists():
            continue
        if not target.is_file():
            raise InputError(f"{name} must be a file, but {target} is not one.")
        if any(path.exists() and target.samefile(path) for path in inputs):
            raise InputError(f"{name} would overwrite the input {target}. Choose another file.")
        if others := _geopackage_layers(target) - {layer_name(target)}:
            raise InputError(
                f"{name} would replace {target}, and its other layers ({', '.join(sorted(others))}) "
                "would be lost. Choose a new file."
            )


def _geopackage_layers(path: Path) -> set[str]:
    if path.suffix.lower() != ".gpkg":
        return set()
    try:
        with closing(sqlite3.connect(path)) as database:
            return {name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")} - {"layer_styles"}
    except sqlite3.DatabaseError:
        return set()


def _move_into_place(moves: list[tuple[Path, Path]]) -> None:
    """Set the old files aside first: if one is locked, as on Windows, all of them go back."""
    old = {target: source.parent for source, target in moves}
    for source, target in moves:
        old |= {target.with_name(target.name + ending): source.parent for ending in STALE_SIDECARS}
        if target.suffix.lower() == ".shp":
            old |= {target.with_suffix(ending): source.parent for ending in STALE_SHAPEFILE_PARTS}
    aside = [(path, stage / f"~{path.name}") for path, stage in old.items() if path.is_file()]
    done = []
    try:
        for source, target in aside + moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(source, target)
            done.append((source, target))
    except OSError as error:
        for source, target in reversed(done):
            os.replace(target, source)
        raise InputError(f"{error.filename} cannot be replaced: {error.strerror}. Close it and run again.") from error
