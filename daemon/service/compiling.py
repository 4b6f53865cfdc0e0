"""Compiling off the event loop, so that signals, stats and the other streams go on meanwhile."""

import threading
from collections.abc import Callable

from pfdemod.core.compiled.notice import NOTICE, when_compiling
from pfdemod.daemon.service import background, systemd
from pfdemod.daemon.service.logs import log

_THREAD_NAME = "compiling"


async def in_background(work: Callable[[], object]) -> None:
    await background.run(work, _THREAD_NAME)


def under_way() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


def announce() -> None:
    def tell() -> None:
        log.info(NOTICE)
        systemd.notify("STATUS=Compiling")

    when_compiling(tell)
