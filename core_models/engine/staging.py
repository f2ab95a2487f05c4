"""Outputs that appear whole or not at all. Standard library only, so QGIS can clean up after a killed worker."""

import errno
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .completeness import LAST_WORDS, require_whole
from .errors import InputError
from .losses import displaced_by, refuse_losses
from .stages import EARLIER, NEW, OWNER, clear_abandoned, new_stage

log = logging.getLogger("gossan")

DISK_FULL = "The disk is full. Free some space or choose another folder."


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staged(
    files: Mapping[str, str],
    folders: Mapping[str, str],
    inputs: Iterable[str],
    warn: Callable[[str], None] = log.warning,
) -> Iterator[dict[str, str]]:
    """Paths to write in place of the outputs. What is written moves into place if the block succeeds."""
    targets, sources = {name: Path(path).resolve() for name, path in files.items()}, list(inputs)
    refuse_losses(list(targets.items()), sources)
    homes = {name: path.parent for name, path in targets.items()}
    homes |= {name: Path(path).resolve() for name, path in folders.items()}
    for home in set(homes.values()):
        clear_abandoned(home, warn)
    with ExitStack() as held:
        stages = {}
        for name, home in homes.items():
            try:
                stages[name] = held.enter_context(new_stage(home))
            except OSError as error:
                raise InputError(
                    f"{name} cannot be written in {home}: {error.strerror}. Choose another folder."
                ) from error
        try:
            yield {
                name: str(stage / NEW / (targets[name].name if name in targets else ""))
                for name, stage in stages.items()
            }
        except OSError as error:
            if is_disk_full(error):
                raise InputError(DISK_FULL) from error
            raise
        written = [(name, stage, part) for name, stage in stages.items() for part in _finished_files(stage)]
        # Only now are the files of a folder known, and a long run's destination may have changed.
        refuse_losses([(name, stage.parent / part) for name, stage, part in written], sources)
        _move_into_place([(stage, part) for _, stage, part in written])


def _finished_files(stage: Path) -> list[Path]:
    """Each as it will be named from the stage's home."""
    if not (stage / OWNER).exists():
        raise InputError(f"The folder {stage} was deleted while the run wrote in it. No output was written.")
    paths = [path for path in (stage / NEW).rglob("*") if path.is_file()]
    for path in paths:
        # Layers are checked where they are written. These sidecars can appear whenever GDAL or QGIS closes a file.
        if path.name.endswith(tuple(LAST_WORDS)):
            require_whole(path)
    return [path.relative_to(stage / NEW) for path in paths]


def _move_into_place(written: list[tuple[Path, Path]]) -> None:
    """Set the old files aside first: if one is locked, as on Windows, all of them go back."""
    aside = {
        old: stage / EARLIER / old.relative_to(stage.parent)
        for stage, part in written
        for old in displaced_by(stage.parent / part)
    }
    moves = [*aside.items(), *((stage / NEW / part, stage.parent / part) for stage, part in written)]
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            # Where case is ignored, two names in `aside` may be one file.
            if source.exists():
                begun.append((source, target))
                os.replace(source, target)
    except BaseException as error:
        for source, target in reversed(begun):
            with suppress(OSError):
                if not source.exists():
                    os.replace(target, source)
        if not isinstance(error, OSError):
            raise
        cause = f"{error.filename} cannot be replaced: {error.strerror}. Close it and run again."
        stranded = "".join(f" The earlier {path.name} is now {path}." for path in aside.values() if path.exists())
        raise InputError((DISK_FULL if is_disk_full(error) else cause) + stranded) from error
    for stage in {stage for stage, _ in written}:
        shutil.rmtree(stage / EARLIER, ignore_errors=True)
