"""Spreading independent work over the cores. Kernels and FFTs free the GIL, so threads suffice."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from multiprocessing import current_process
from typing import TypeVar

from numba import config

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_on_cores(
    work: Callable[[Task], Result], tasks: Sequence[Task], worth_it: bool = True
) -> list[Result]:
    """The results in the tasks' order. `work` must not call this itself."""
    if worth_it and len(tasks) > 1 and cores() > 1:
        return list(_pool(current_process().pid).map(work, tasks))
    return [work(task) for task in tasks]


def cores() -> int:
    """Those that this process may use, unless the variable `NUMBA_NUM_THREADS` says otherwise."""
    return int(config.NUMBA_NUM_THREADS)


@cache
def _pool(process: int | None) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(cores(), "pfdemod")
