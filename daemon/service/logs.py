"""Logging that a flood cannot fill, in the form that the journal likes."""

import logging
import math
import os
import sys
import time
from syslog import LOG_ERR, LOG_INFO, LOG_WARNING

BURST_LINES = 30
SECONDS_PER_LINE = 2.0
REPEAT_SECONDS = 30.0


class RateLimit(logging.Filter):
    """Passes a burst of lines and then a trickle, and one line only now and then however often it comes."""

    def __init__(self) -> None:
        super().__init__()
        self._allowance = float(BURST_LINES)
        self._then = time.monotonic()
        self._said: dict[str, float] = {}
        self._left_out = 0

    def filter(self, record: logging.LogRecord) -> bool:
        now, text = time.monotonic(), record.getMessage()
        self._allowance = min(BURST_LINES, self._allowance + (now - self._then) / SECONDS_PER_LINE)
        self._then = now
        if self._allowance < 1 or now - self._said.get(text, -math.inf) < REPEAT_SECONDS:
            self._left_out += 1
            return False
        self._allowance -= 1
        self._said = {line: when for line, when in self._said.items() if now - when < REPEAT_SECONDS}
        self._said[text] = now
        if self._left_out:
            record.msg, record.args = f"{text} (lines left out before this one: {self._left_out:,})", ()
            self._left_out = 0
        return True


def _limited(name: str) -> logging.Logger:
    logger = logging.getLogger(f"pfdemod.service.{name}")
    logger.addFilter(RateLimit())
    return logger


log = logging.getLogger("pfdemod.service")
# For what senders cause. Each has its own allowance, so that gaps cannot drown the cause of a rejection.
events, rejections = _limited("events"), _limited("rejections")


class _JournalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        priority = {logging.INFO: LOG_INFO, logging.WARNING: LOG_WARNING}.get(record.levelno, LOG_ERR)
        return f"<{priority}>{super().format(record)}"


def adapt_to_journal() -> None:
    """Where standard error is the journal, mark each line with its priority."""
    stream = os.fstat(sys.stderr.fileno())
    if os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}":
        for handler in logging.getLogger().handlers:
            handler.setFormatter(_JournalFormatter())
