"""One stream's heavy work: in order, on a thread of its own, with its sending left to the event loop.

Kernels free the GIL, so the lanes use all the cores. With a thread each, rather than a pool, a light stream
never queues behind a heavy one.
"""

import asyncio
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

# The loop gives up the GIL at each call on a socket, some twenty times for an answer. Each time a lane that
# is in Python may keep it this long; by default 5 ms.
SWITCH_SECONDS = 0.0002


class Lane:
    """Make it on the event loop. The thread starts with the first work."""

    def __init__(self) -> None:
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.get_ident()
        self._thread = ThreadPoolExecutor(1, "lane", sys.setswitchinterval, (SWITCH_SECONDS,))

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """What `work` posted has been done when this returns. It is done even if this is cancelled."""
        return await asyncio.shield(self._loop.run_in_executor(self._thread, work, *arguments))

    def post(self, call: Callable[..., object], *arguments: Any) -> None:
        """Have the event loop make this call. Sockets are for one thread only."""
        if threading.get_ident() == self._loop_thread:
            call(*arguments)
        else:
            self._loop.call_soon_threadsafe(call, *arguments)

    def close(self) -> None:
        self._thread.shutdown(wait=False)
