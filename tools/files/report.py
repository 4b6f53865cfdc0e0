"""One file decoded in a worker: all that it would have written, kept for when its turn comes."""

import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pfdemod.core.errors import DataError
from pfdemod.daemon.records import Record
from pfdemod.protocols.recordings.recording import Block
from pfdemod.receiver.output import Reception
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.files.job import Job, costing_only_itself
from pfdemod.tools.files.relay import Arrivals
from pfdemod.tools.files.sink import Sink

log = logging.getLogger(__name__)


@dataclass
class Report:
    """A `Sink` that keeps everything but symbols."""

    status: int = 0
    lines: list[tuple[int, str]] = field(default_factory=list)  # of the log, with their levels
    settings: ReceiverSettings | None = None
    records: list[Record] = field(default_factory=list)
    stats: dict[str, Any] | None = None
    plot: Path | None = None

    def expect(self, settings: ReceiverSettings) -> None:
        self.settings = settings

    def advance(self, share: float) -> None:
        pass

    def add_symbols(self, reception: Reception) -> None:
        pass

    def add_frames(self, source: str, records: list[Record]) -> None:
        self.records += records

    def summarise(self, source: str, stats: dict[str, Any]) -> None:
        self.stats = stats

    def check_readers(self) -> None:
        pass

    def hand_to(self, sink: Sink, source: str) -> int:
        """Returns the exit status."""
        with costing_only_itself(source) as outcome:
            if self.settings:
                sink.expect(self.settings)
                sink.add_frames(source, self.records)
            if self.stats:
                sink.summarise(source, self.stats)
            for level, line in self.lines:
                log.log(level, "%s", line)
        return outcome.status or self.status


def report_on(job: Job, source: str, path: str) -> Report:
    report, logger = Report(), logging.getLogger("pfdemod")
    logger.setLevel(logging.INFO)
    logger.addHandler(keeper := _Keeper(report.lines))
    try:
        report.status = job.run(source, report, _pump, path)
    finally:
        logger.removeHandler(keeper)
    return report


class _Keeper(logging.Handler):
    """Of this thread's lines only: a Dask worker may be at other files too."""

    def __init__(self, lines: list[tuple[int, str]]) -> None:
        super().__init__()
        self._lines, self._thread = lines, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._lines.append((record.levelno, record.getMessage()))


def _pump(blocks: Iterable[Block], consume: Callable[[Arrivals], None]) -> None:
    """As `relay`, on one thread: what came before any damage is decoded to its end."""
    failures: list[Exception] = []

    def arrivals() -> Arrivals:
        try:
            yield from blocks
        except (DataError, OSError) as error:
            failures.append(error)

    consume(arrivals())
    if failures:
        raise failures[0]
