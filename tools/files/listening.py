"""One source's blocks through its receiver, as they arrive."""

import logging
import sys
import time
from collections import deque
from collections.abc import Iterator
from functools import cache

import click

from pfdemod.core.compiled.notice import NOTICE, when_compiling
from pfdemod.daemon.peeking import rest_after
from pfdemod.daemon.records import Record
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.timeline import Timeline
from pfdemod.receiver.output import Frame, Reception
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.files.job import Sink
from pfdemod.tools.files.relay import Arrivals

log = logging.getLogger(__name__)

HINT_SECONDS = 10  # a live source has no end at which to say why nothing decodes


@cache
def _announce_compiling() -> None:
    when_compiling(lambda: log.info(NOTICE.capitalize()))


class Listening:
    def __init__(self, source: str, recording: Recording, settings: ReceiverSettings, results: Sink) -> None:
        self._source, self._recording, self._results = source, recording, results
        _announce_compiling()
        self._receiver = Receiver.of(settings)
        self._timeline = Timeline(recording.sample_rate, recording.marks)
        self._goes_by_the_clock = recording.live and self._timeline.at(0).time_ns is None
        self._arrivals: deque[int] = deque()  # when each block that waits was read
        self._index = 0
        self._peek_due, self._hint_due = 0.0, time.monotonic() + HINT_SECONDS
        self._hint: str | None = None
        self._plot = None
        if results.plot:
            from pfdemod.tools.files.plot import Plot

            self._plot = Plot(results.plot, recording.sample_rate, recording.channels)

    def blocks(self) -> Iterator[Block]:
        """For `take`. Another thread may read them, and draws a bar on a terminal that has no other use."""
        length = self._recording.length
        is_shown = bool(
            length and sys.stderr.isatty() and not sys.stdout.isatty() and self._results.shows_bar
        )
        with click.progressbar(length=length or 0, file=sys.stderr, hidden=not is_shown) as bar:
            for block in self._recording.blocks:
                self._arrivals.append(time.time_ns())
                yield block
                bar.update(len(block.samples))

    def take(self, arrivals: Arrivals) -> None:
        receiver, results = self._receiver, self._results
        for block in arrivals:
            results.check_readers()
            if block:
                self._date(block)
                receiver.skip(block.lost)
                if self._plot:
                    self._plot.add_samples(block)
                self._add(receiver.process(block.samples, block.labels))
            elif self._recording.live:
                self._use_the_lull()
        self._add(receiver.flush())

    def summarise(self) -> None:
        stats = self._receiver.stats()
        self._results.summarise(self._source, stats)
        if not (stats.get("frames") or (stats.get("baud") and not self._receiver.settings.finds_frames)):
            self._show_hint()
        if self._plot:
            self._plot.save(self._source, self._receiver.signals())

    def _date(self, block: Block) -> None:
        start, arrived = self._index + block.lost, self._arrivals.popleft()
        self._index = start + len(block.samples)
        if self._goes_by_the_clock:
            self._timeline.add_arrival(start, self._index, arrived, self._timeline.at(start).frequency)

    def _add(self, reception: Reception) -> None:
        self._results.add_symbols(reception)
        self._add_frames(reception.frames)

    def _add_frames(self, frames: list[Frame]) -> None:
        records = [Record.of(frame, self._timeline, self._recording.channels) for frame in frames]
        self._results.add_frames(self._source, records)
        if self._plot:
            self._plot.add_frames(frames)

    def _use_the_lull(self) -> None:
        """Only spare time goes into this, so it cannot make the decoder fall behind."""
        if (began := time.monotonic()) > self._peek_due:
            self._add_frames(self._receiver.peek())
            now = time.monotonic()
            self._peek_due = now + rest_after(now - began, self._receiver.settings.searches)
        if time.monotonic() > self._hint_due:
            self._show_hint()
            self._hint_due = time.monotonic() + HINT_SECONDS

    def _show_hint(self) -> None:
        settings, stats = self._receiver.settings, self._receiver.stats()
        hint = stats["hint"]
        found_nothing = (settings.finds_frames and not stats["frames"]) or stats["state"] == "acquiring"
        if found_nothing and self._recording.sample_rate and not settings.takes_signal:
            hint = "each sample was taken as one symbol. For a radio's signal give --modulation and --baud."
        if not hint and stats["state"] == "untrained" and stats["known"]:
            hint = "learning needs a few known symbols of each kind. Labels are 0 and 1; -1 means unknown."
        if not hint and stats["state"] == "acquiring" and not stats["known"]:
            hint = "the sync word was not found. Check --sync, --frame and --channels."
        if hint and hint != self._hint:
            self._hint = hint
            log.warning("Hint: %s", hint)
