"""One line on the terminal that shows what takes so long. It gives way to whatever else is written there."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.live import Live

QUIET_SECONDS, REFRESH_SECONDS = 2.0, 0.1
BAR_WIDTH = 20


class _Progress:
    """Any thread may set `work`, `share` and `note`. With neither work nor a note, there is no line."""

    def __init__(self) -> None:
        self.work = self.note = ""
        self.share: float | None = None  # of the work that is done, if that is known
        self._terminal = threading.RLock()
        self._line: Live | None = None

    @contextmanager
    def shown(self) -> Iterator[None]:
        """For the life of the program."""
        drawer = threading.Thread(target=self._keep_drawing, args=[over := threading.Event()], daemon=True)
        if sys.stderr and sys.stderr.isatty():
            drawer.start()
        try:
            yield
        finally:
            with self.aside():
                over.set()

    @contextmanager
    def of(self, work: str) -> Iterator[None]:
        self.work, self.share = work, None
        try:
            yield
        finally:
            with self.aside():
                self.work, self.share = "", None

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For writing to the terminal."""
        with self._terminal:
            line, self._line = self._line, None
            if line:
                with suppress(OSError):  # it has hung up
                    line.stop()
            yield

    def _keep_drawing(self, over: threading.Event) -> None:
        began = time.monotonic()
        over.wait(QUIET_SECONDS)
        while not over.wait(REFRESH_SECONDS):
            with self._terminal, suppress(OSError):
                if (self.work or self.note) and not over.is_set():
                    self._draw(time.monotonic() - began)
                elif self._line:
                    with self.aside():
                        pass

    def _draw(self, seconds: float) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        if not self._line:
            terminal = Console(stderr=True)
            self._line = Live(
                console=terminal,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._line.start()
        share = self.share
        bar = "" if share is None else f"[{'#' * round(BAR_WIDTH * share):{BAR_WIDTH}}] {share:.0%}"
        words = "  ".join(filter(None, (f"{seconds:.0f} s", bar, self.note, self.work)))
        self._line.update(Text(words, no_wrap=True, overflow="crop"), refresh=True)


progress = _Progress()


class LogAboveProgress(logging.StreamHandler):  # type: ignore[type-arg]
    def emit(self, record: logging.LogRecord) -> None:
        with progress.aside():
            super().emit(record)
