"""Compiling takes seconds, which a user should not have to wonder about."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import cast

from numba.core import event

NOTICE = "compiling; later starts will load the result from the cache"


def at_each_compile(
    begin: Callable[[], None], end: Callable[[], None] = lambda: None
) -> AbstractContextManager[object]:
    """Within it, these are called for each kernel that turns out not to be in the cache, on any thread."""
    return cast(
        AbstractContextManager[object], event.install_listener("numba:compile", _Listener(begin, end))
    )


class _Listener(event.Listener):  # type: ignore[misc]
    """Only the outermost ends: a kernel's callees are compiled while it is."""

    def __init__(self, begin: Callable[[], None], end: Callable[[], None]) -> None:
        self._begin, self._end, self._depth = begin, end, 0

    def on_start(self, _: object) -> None:
        self._depth += 1
        self._begin()

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._end()
