"""Compiling takes seconds, which a user should not have to wonder about."""

from collections.abc import Callable

from numba.core import event

NOTICE = "compiling; later starts will load the result from the cache"


def when_compiling(tell: Callable[[], None]) -> None:
    """Call `tell` once, if a kernel turns out not to be in the cache."""
    event.register("numba:compile", _Once(tell))


class _Once(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[], None]) -> None:
        self._untold = [tell]

    def on_start(self, _: object) -> None:
        while self._untold:
            self._untold.pop()()

    def on_end(self, _: object) -> None:
        pass
