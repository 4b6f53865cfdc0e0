"""The dashboard as a process of its own, which answers to signals and to systemd."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from pfdemod.daemon.service import logs, systemd

WATCHDOG_SECONDS = 0.5


async def run_alone(serve: Callable[[Callable[[str], None]], Coroutine[Any, Any, None]]) -> None:
    """Until SIGTERM or SIGINT. `serve` is given what to call with its address once it is ready."""
    logs.adapt_to_journal()
    serving = asyncio.create_task(serve(lambda url: systemd.notify("READY=1", f"STATUS=Serving {url}")))
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(
            number, lambda: serving.cancelling() or serving.cancel()
        )
    while not serving.done():
        await asyncio.wait([serving], timeout=min(WATCHDOG_SECONDS, systemd.watchdog_seconds() / 3))
        systemd.notify("WATCHDOG=1")
    systemd.notify("STOPPING=1")
    with suppress(asyncio.CancelledError):
        await serving
