"""Like `asyncio.to_thread`, but stopping the service does not wait for the thread."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def start(work: Callable[[], Result], name: str | None = None) -> Future[Result]:
    done: Future[Result] = Future()
    done.set_running_or_notify_cancel()

    def attempt() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=attempt, name=name, daemon=True).start()
    return done


async def run(work: Callable[[], Result], name: str | None = None) -> Result:
    return await asyncio.wrap_future(start(work, name))
