"""One source's blocks through its receiver, as they arrive. Stereo with two radios has two."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pfdemod.core.arrays import Labels
from pfdemod.daemon.endpoints import is_radio
from pfdemod.daemon.naming import naming_for
from pfdemod.daemon.peeking import rest_after
from pfdemod.daemon.records import Record
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.recordings.sides import RIGHT_SUFFIX, Part
from pfdemod.protocols.timeline import Timeline
from pfdemod.receiver.output import Frame, Reception
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.files.relay import Arrivals
from pfdemod.tools.files.sink import Sink

if TYPE_CHECKING:
    from pfdemod.receiver.combining.combiner import Combiner
    from pfdemod.tools.files.plot import Plot

log = logging.getLogger(__name__)

HINT_SECONDS = 10  # a live source has no end at which to say why nothing decodes
RECENT_FRAMES = 256  # more than one side gives of a block
# How far a radio's samples may be ahead of the clock: by what waited in a pipe, and by a wrong crystal.
BACKLOG_SECONDS, FASTEST_CLOCK = 3.0, 1.01
LIVE_WAIT_SECONDS = 0.3  # a radio on a pipe has soon made its reader wait so long, and a short file never


class Listening:
    def __init__(
        self,
        source: str,
        recording: Recording,
        settings: ReceiverSettings,
        results: Sink,
        combiner: "Combiner | None",
    ) -> None:
        self._source, self._recording, self._results, self._combiner = source, recording, results, combiner
        self._settings = settings
        self._receivers: dict[bool, Receiver] = {}  # by whether it is the second
        self._next_index: dict[bool, int] = {}
        self._recent: deque[Frame] = deque(maxlen=RECENT_FRAMES)
        self._frames = 0
        self._timeline = Timeline(recording.sample_rate, recording.marks)
        self._goes_by_the_clock = recording.live and self._timeline.at(0).time_ns is None
        self._arrivals: deque[int] = deque()  # when each block that waits was read
        self._index, self._began = 0, time.monotonic()
        self._waited = math.inf if is_radio(source) else 0  # seconds, for its samples
        self._peek_due, self._hint_due = 0.0, time.monotonic() + HINT_SECONDS
        self._hint: str | None = None
        self._plot: Plot | None = None
        self._begin(False, 0, recording.sides.channels if recording.sides else recording.channels)

    def blocks(self) -> Iterator[Block]:
        """For `take`. Another thread may read them."""
        asked = time.monotonic()
        for block in self._recording.blocks:
            self._waited += time.monotonic() - asked
            self._arrivals.append(time.time_ns())
            yield block
            asked = time.monotonic()

    def take(self, arrivals: Arrivals) -> None:
        for block in arrivals:
            self.take_one(block)
        self.finish()

    def take_one(self, block: Block | None) -> None:
        self._results.check_readers()
        if block:
            for part in self._recording.split(self._date(block), block.samples):
                if self._settings.finds_frames or not part.is_second:  # bits are of one stream
                    self._decode(part, block.labels)
            if self._recording.length:
                self._results.advance(min(self._index / self._recording.length, 1))
        elif self._recording.live:
            self._use_the_lull()

    def finish(self) -> None:
        for is_second, receiver in self._receivers.items():
            self._add(is_second, receiver.flush())

    def summarise(self) -> None:
        stats = self._stats()
        self._results.summarise(self._source, stats)
        frames = (self._combiner.stats() if self._combiner else stats).get("frames")
        if not (frames or (stats.get("baud") and not self._settings.finds_frames)):
            self._show_hint()
        if self._plot:
            self._plot.save(self._source, self._receivers[False].signals())

    def _begin(self, is_second: bool, index: int, channels: int) -> None:
        if earlier := self._receivers.get(is_second):
            self._add(is_second, earlier.flush())
        settings = replace(self._settings, channels=channels)
        self._receivers[is_second] = self._new_receiver(is_second, settings, index)
        self._next_index[is_second] = index
        if self._results.plot and not is_second:
            from pfdemod.tools.files.plot import Plot

            self._plot = Plot(self._results.plot, self._recording.sample_rate, channels)
            self._plot.add_samples(Block(np.empty((0, channels), np.float32), lost=index))

    def _new_receiver(self, is_second: bool, settings: ReceiverSettings, index: int) -> Receiver:
        if not self._combiner:
            return Receiver.of(settings, index, naming_for(settings.rtl_433))
        name, give = self._source + RIGHT_SUFFIX * is_second, partial(self._add_frames, is_second)
        return self._combiner.receiver(name, settings, index, naming_for(settings.rtl_433), give)

    def _decode(self, part: Part, labels: Labels | None) -> None:
        index, samples, is_second = part
        receiver = self._receivers.get(is_second)
        if (
            not receiver
            or index < self._next_index[is_second]
            or samples.shape[1] != receiver.settings.channels
        ):
            self._begin(is_second, index, samples.shape[1])
        receiver, lost = self._receivers[is_second], index - self._next_index[is_second]
        self._next_index[is_second] = index + len(samples)
        receiver.skip(lost)
        if self._plot and not is_second:
            self._plot.add_samples(Block(samples, lost=lost))
        self._add(is_second, receiver.process(samples, labels))

    def _date(self, block: Block) -> int:
        """Returns the index of its first sample."""
        start, arrived = self._index + block.lost, self._arrivals.popleft()
        self._index = start + len(block.samples)
        if self._goes_by_the_clock:
            self._timeline.add_arrival(start, self._index, arrived, self._timeline.at(start).frequency)
        return start

    @property
    def _is_replayed(self) -> bool:
        """Whether samples that the clock dates have come faster than a radio could have taken them."""
        possible = FASTEST_CLOCK * (time.monotonic() - self._began) + BACKLOG_SECONDS
        is_early = self._index > possible * (self._recording.sample_rate or math.inf)
        return self._goes_by_the_clock and (is_early or self._waited < LIVE_WAIT_SECONDS)

    def _add(self, is_second: bool, reception: Reception) -> None:
        if not is_second:
            self._results.add_symbols(reception)
        self._add_frames(is_second, reception.frames)

    def _add_frames(self, is_second: bool, frames: list[Frame]) -> None:
        if self._recording.sides:  # both sides may have heard it, or two readings
            frames = [frame for frame in frames if not any(map(frame.repeats, self._recent))]
            self._recent += frames
        self._frames += len(frames)
        channels = self._receivers[is_second].settings.channels
        records = [Record.of(each, self._timeline, channels, not self._is_replayed) for each in frames]
        self._results.add_frames(self._source, records)
        if self._plot and not is_second:
            self._plot.add_frames(frames)

    def _stats(self) -> dict[str, Any]:
        """The first receiver's, with the frames and the signals of both."""
        stats, *others = (receiver.stats() for receiver in self._receivers.values())
        if "frames" in stats and not self._combiner:
            stats["frames"] = self._frames
        if "signals" in stats:
            stats["signals"] += [signal for other in others for signal in other["signals"]]
        return stats

    def _use_the_lull(self) -> None:
        """Only spare time goes into this, so it cannot make the decoder fall behind."""
        if (began := time.monotonic()) > self._peek_due:
            for is_second, receiver in self._receivers.items():
                self._add_frames(is_second, receiver.peek())
            now = time.monotonic()
            self._peek_due = now + rest_after(now - began, self._settings.searches)
        if time.monotonic() > self._hint_due:
            self._show_hint()
            self._hint_due = time.monotonic() + HINT_SECONDS

    def _show_hint(self) -> None:
        settings, stats = self._settings, self._stats()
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
