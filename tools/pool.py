"""A pool of processes that leaves Ctrl-C to its parent, and never outlives it."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


class Pool:
    def __init__(self, count: int) -> None:
        self._pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _become_worker)

    def submit(self, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Once a worker has died, the future holds a `BrokenExecutor`."""
        # A worker that this starts inherits the mask, so it is deaf from birth.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return self._pool.submit(work, *arguments)
        except BrokenExecutor as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            return failed
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def close(self) -> None:
        """What is under way is given up."""
        for child in multiprocessing.active_children():
            if child.name.startswith("SpawnProcess"):
                child.kill()
        self._pool.shutdown()


def _become_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(100_000)
    threading.Thread(target=end_with_parent, daemon=True).start()
