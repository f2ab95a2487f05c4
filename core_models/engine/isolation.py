"""Settings of other libraries that Gossan needs while it works, and puts back afterwards. Standard library only."""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any


class _Isolation:
    """The settings hold from the start of the first call to the end of the last, since calls nest and overlap."""

    def __init__(self) -> None:
        self._settings: list[Callable[[], AbstractContextManager[None]]] = []
        self._held, self._calls, self._lock = ExitStack(), 0, threading.Lock()

    def setting(self, change: Callable[[], Iterator[None]]) -> None:
        """Decorates a generator that makes a change, yields, and undoes it.

        It stands in the module that imports the library concerned, so that no call loads one that it has no use for.
        """
        with self._lock:
            self._settings.append(contextmanager(change))
            if self._calls:
                self._held.enter_context(self._settings[-1]())

    def __enter__(self) -> None:
        with self._lock, ExitStack() as made:
            if not self._calls:
                for setting in self._settings:
                    made.enter_context(setting())
                self._held = made.pop_all()
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                self._held.close()


isolation = _Isolation()


def isolated[T: Callable[..., Any]](public: T) -> T:
    """Gives a function of the library, or each public method of a class, the settings while it runs."""
    if isinstance(public, type):
        for name, member in list(vars(public).items()):
            if isinstance(member, classmethod):
                setattr(public, name, classmethod(isolated(member.__func__)))
            elif inspect.isfunction(member) and not name.startswith("_"):
                setattr(public, name, isolated(member))
        return public

    @functools.wraps(public)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with isolation:
            return public(*arguments, **keywords)

    return call  # type: ignore[return-value]


@contextmanager
def swapped(owner: object, **values: object) -> Iterator[None]:
    """The owner's attributes have these values inside the block."""
    with ExitStack() as undo:
        for name, value in values.items():
            if (earlier := getattr(owner, name)) != value:
                setattr(owner, name, value)
                undo.callback(setattr, owner, name, earlier)
        yield
