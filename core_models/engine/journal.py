"""Progress and messages of the running job."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("gossan")
listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)
loss_listener: ContextVar[Callable[[int, float], None] | None] = ContextVar("loss_listener", default=None)
_span: ContextVar[tuple[float, float]] = ContextVar("span", default=(0.0, 1.0))
_problems: ContextVar[list[str] | None] = ContextVar("problems", default=None)


def info(message: str) -> None:
    log.info(message)


def warn(message: str) -> None:
    """Tell the user of something changed, dropped or doubtful. Reports repeat it."""
    problems = _problems.get()
    if problems is not None:
        if message in problems:
            return
        problems.append(message)
    log.warning(message)


@contextmanager
def recorded_problems() -> Iterator[list[str]]:
    """The warnings given inside the block, and in any recording block around it."""
    outer = _problems.get()
    problems = [] if outer is None else outer
    token = _problems.set(problems)
    try:
        yield problems
    finally:
        _problems.reset(token)


def progress(fraction: float) -> None:
    """Report how much of the current stage is done."""
    if report := listener.get():
        start, end = _span.get()
        report(start + (end - start) * fraction)


def loss(step: int, value: float) -> None:
    """Report a point on the curve of the network that is training."""
    if report := loss_listener.get():
        report(step, value)


@contextmanager
def stage(start: float, end: float) -> Iterator[None]:
    """Give the block this part of the current stage's progress."""
    low, high = _span.get()
    token = _span.set((low + (high - low) * start, low + (high - low) * end))
    try:
        yield
    finally:
        _span.reset(token)
    progress(end)


def counted[T](items: Iterable[T], count: int | None = None) -> Iterator[T]:
    """The items, with progress reported after each. Give `count` to keep an iterator lazy."""
    if count is None:
        items = list(items)
        count = len(items)
    for index, item in enumerate(items):
        yield item
        progress((index + 1) / count)


def staged_map[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` on each item in turn, each in an equal stage of its own."""
    results = []
    for index, item in enumerate(items):
        with stage(index / len(items), (index + 1) / len(items)):
            results.append(work(item))
    return results


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
