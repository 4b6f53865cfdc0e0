"""Compiling takes seconds, which a user should not have to wonder about."""

from collections.abc import Callable
from functools import cache

from numba.core import event

NOTICE = "compiling; later starts will load the result from the cache"


def when_compiling(tell: Callable[[], None]) -> None:
    """Call `tell` once, if a kernel turns out not to be in the cache."""
    at_each_compile(cache(tell))


def at_each_compile(tell: Callable[[], None]) -> None:
    event.register("numba:compile", _Listener(tell))


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[], None]) -> None:
        self._tell = tell

    def on_start(self, _: object) -> None:
        self._tell()

    def on_end(self, _: object) -> None:
        pass
