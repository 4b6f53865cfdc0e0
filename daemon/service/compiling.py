"""Compiling off the event loop, so that signals, stats and the other streams go on meanwhile."""

import threading
from collections.abc import Callable

from numba.core import event

from pfdemod.daemon.service import background, systemd
from pfdemod.daemon.service.logs import log

_THREAD_NAME = "compiling"


async def in_background(work: Callable[[], object]) -> None:
    await background.run(work, _THREAD_NAME)


def under_way() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


def announce() -> None:
    """Say so, once, if a kernel turns out not to be in the cache."""
    event.register("numba:compile", _Announcer())


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            log.info("compiling; later starts will load the result from the cache")
            systemd.notify("STATUS=Compiling")

    def on_end(self, _: object) -> None:
        pass
