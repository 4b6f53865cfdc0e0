"""Spreading independent work over the cores. Kernels and FFTs free the GIL, so threads suffice."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_on_cores(
    work: Callable[[Task], Result], tasks: Sequence[Task], worth_it: bool = True
) -> list[Result]:
    """The results in the tasks' order. `work` must not call this itself."""
    if worth_it and len(tasks) > 1 and cores() > 1:
        return list(_pool().map(work, tasks))
    return [work(task) for task in tasks]


def cores() -> int:
    """Those that this process may use, which `taskset` and systemd's `CPUAffinity` limit."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "pfdemod")


os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of the threads
