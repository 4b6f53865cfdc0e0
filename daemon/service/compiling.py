"""Compiling off the event loop, so that signals, stats and the other streams go on meanwhile."""

import itertools
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from pfdemod.core.compiled.notice import NOTICE, at_each_compile
from pfdemod.daemon.service import background, systemd
from pfdemod.daemon.service.logs import log

KERNEL_SECONDS = 300  # far more than the largest takes on a small board
_THREAD_NAME = "compiling"


async def in_background(work: Callable[[], object]) -> None:
    await background.run(work, _THREAD_NAME)


def under_way() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


def announced() -> AbstractContextManager[object]:
    """Each kernel extends systemd's time limit, so a slow machine gets through, and a hung start does not."""
    numbers = itertools.count(1)
    extension = f"EXTEND_TIMEOUT_USEC={KERNEL_SECONDS * 10**6}"

    def announce() -> None:
        if (number := next(numbers)) == 1:
            log.info(NOTICE)
        systemd.notify(f"STATUS=Compiling function {number}", extension)

    return at_each_compile(announce)
