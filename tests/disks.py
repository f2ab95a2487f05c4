"""A disk that fills, and what a folder holds."""

import io
import resource
from contextlib import contextmanager, redirect_stderr, redirect_stdout


@contextmanager
def full_at(size):
    """This process may write no file beyond so many bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        # pytest keeps what is printed in a file.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def sizes_short_of(size):
    """From the first bytes to the very last."""
    return sorted(
        {size * tenth // 10 for tenth in range(10)} | {size - lack for lack in (1, 2, 80, 4096) if lack < size}
    )


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
