"""One source's blocks through its receiver, as they arrive."""

import logging
import time

from pfdemod.protocols.recordings.recording import Recording
from pfdemod.receiver.output import Reception
from pfdemod.receiver.receiver import Receiver
from pfdemod.tools.files.relay import Arrivals
from pfdemod.tools.files.results import Results

log = logging.getLogger(__name__)

PEEK_SECONDS = 0.1
HINT_SECONDS = 10  # a live source has no end at which to say why nothing decodes


class Listening:
    def __init__(self, source: str, recording: Recording, receiver: Receiver, results: Results) -> None:
        self._source, self._recording, self._receiver, self._results = source, recording, receiver, results
        self._peek_due, self._hint_due = 0.0, time.monotonic() + HINT_SECONDS
        self._hint: str | None = None
        self._plot = None
        if results.plot:
            from pfdemod.tools.files.plot import Plot

            self._plot = Plot(results.plot, recording.sample_rate, recording.channels)

    def take(self, arrivals: Arrivals) -> None:
        receiver, results = self._receiver, self._results
        for block in arrivals:
            results.check_readers()
            if block:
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

    def _add(self, reception: Reception) -> None:
        self._results.add(self._source, reception)
        if self._plot:
            self._plot.add_frames(reception.frames)

    def _use_the_lull(self) -> None:
        """Only spare time goes into this, so it cannot make the decoder fall behind."""
        if time.monotonic() > self._peek_due:
            self._results.add_frames(self._source, frames := self._receiver.peek())
            if self._plot:
                self._plot.add_frames(frames)
            self._peek_due = time.monotonic() + PEEK_SECONDS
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
