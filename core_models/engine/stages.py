"""The hidden folders in which outputs are written, and the clearing of those whose run was killed.

A run holds a lock on a file in each of its stages, which the system lets go of however the run ends.
Standard library only.
"""

import errno
import os
import secrets
import shutil
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PREFIX = ".gossan-"
# In a stage: the locked file, which names the computer; the new files; and those that they replace, while they do.
OWNER, NEW, EARLIER = "owner", "new", "earlier"
# Not every shared drive shows one computer the locks of another.
FOREIGN_SECONDS = 30 * 24 * 3600


@contextmanager
def new_stage(home: Path) -> Iterator[Path]:
    # Not mkdtemp: on Windows its files stay private to their owner after they are moved out.
    stage = home / f"{PREFIX}{secrets.token_hex(4)}"
    stage.mkdir(parents=True)
    try:
        with open(stage / OWNER, "wb", buffering=0) as owner:
            with suppress(OSError):
                _lock(owner)
                owner.write(_computer())
            (stage / NEW).mkdir()
            yield stage
    finally:
        _remove(stage)


def clear_abandoned(home: Path, warn: Callable[[str], None]) -> None:
    for stage in home.glob(f"{PREFIX}{'?' * 8}"):
        with suppress(OSError):
            if stage.is_dir() and not stage.is_symlink() and _is_abandoned(stage) and not _remove(stage):
                warn(
                    f"A run was stopped while it replaced its outputs, and the earlier ones are in {stage}. "
                    "Take what you need from that folder, and delete it."
                )


def _is_abandoned(stage: Path) -> bool:
    try:
        with open(stage / OWNER, "r+b", buffering=0) as owner:
            _lock(owner)
            if owner.read() == _computer():
                return True
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            return False
    return time.time() - max(path.lstat().st_mtime for path in (stage, *stage.rglob("*"))) > FOREIGN_SECONDS


def _remove(stage: Path) -> bool:
    """Unless it holds an earlier output, which 0.3.0 marked with a tilde."""
    if any(path.is_file() for pattern in (f"{EARLIER}/**/*", "**/~*") for path in _outside_new(stage, pattern)):
        return False
    shutil.rmtree(stage / NEW, ignore_errors=True)
    # While a file cannot be deleted, the owner's stays too, so that the next run tries again.
    if not (stage / NEW).exists():
        shutil.rmtree(stage, ignore_errors=True)
    return True


def _outside_new(stage: Path, pattern: str) -> Iterator[Path]:
    return (path for path in stage.glob(pattern) if not path.is_relative_to(stage / NEW))


def _lock(file: IO[bytes]) -> None:
    """Raises at once if another run holds it."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _computer() -> bytes:
    return os.fsencode(socket.gethostname())
