"""For a command that finds a kernel missing: the other cores compile those that it may call next."""

import itertools
import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from subprocess import DEVNULL, PIPE

from pfdemod.core.compiled.notice import NOTICE, at_each_compile
from pfdemod.tools.progress import progress

log = logging.getLogger(__name__)


@contextmanager
def with_other_cores() -> Iterator[None]:
    @cache
    def start() -> None:
        from pfdemod.tools.compiling.room import room

        if spare := room() - 1:
            words = sys.executable, "-P", "-m", "pfdemod", "compile", "--as-helper", f"--jobs={spare}"
            with suppress(OSError):
                closing.enter_context(subprocess.Popen(words, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL))

    with ExitStack() as closing, at_each_compile(start):
        yield


@contextmanager
def in_plain_view(work: str) -> Iterator[None]:
    """With the other cores, and with a line of progress. Work that has no end goes without a name."""
    numbers = itertools.count(1)

    def begin() -> None:
        if (number := next(numbers)) == 1:
            log.info(NOTICE.capitalize())
        progress.note = f"compiling function {number}"

    def end() -> None:
        progress.note = ""

    with progress.of(work), with_other_cores(), at_each_compile(begin, end):
        yield
