"""One source's blocks through a burst finder. Of stereo with two radios, the first is heard."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.recordings.sides import Part
from pfdemod.protocols.timeline import Timeline
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.finder import BurstFinder
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.inspection.lines import Origin

if TYPE_CHECKING:
    from pfdemod.tools.inspection.plot import BurstPlot


class Listening:
    def __init__(self, recording: Recording, settings: ReceiverSettings, plot: Path | None) -> None:
        self._recording, self._plot_path = recording, plot
        self._settings = replace(settings, sample_rate=recording.sample_rate)
        self.plot: BurstPlot | None = None
        self._begin(recording.sides.channels if recording.sides else recording.channels)

    def listen(self, most_bursts: int) -> None:
        index = 0
        try:
            for block in self._recording.blocks:
                for part in self._recording.split(index + block.lost, block.samples):
                    if not part.is_second:
                        self._hear(part)
                index += block.lost + len(block.samples)
                if self._finder.count >= most_bursts:
                    return
        except KeyboardInterrupt:
            if not self._recording.live:  # which has no other end
                raise

    def bursts(self, source: str) -> dict[Burst, Origin]:
        rate = self._recording.sample_rate or 0
        timeline = Timeline(rate, self._recording.marks)
        return {
            each: Origin(source, timeline.at(round(each.start * rate)).frequency)
            for each in self._finder.finish()
        }

    def _hear(self, part: Part) -> None:
        if part.start < self._finder.index or part.samples.shape[1] != self._finder.channels:
            self._begin(part.samples.shape[1])  # the stereo was not I/Q after all
        if self.plot:
            self.plot.add_samples(Block(part.samples, lost=part.start - self._finder.index))
        self._finder.push(part.start, part.samples)

    def _begin(self, channels: int) -> None:
        self._finder = BurstFinder(replace(self._settings, channels=channels))
        if self._plot_path:
            from pfdemod.tools.inspection.plot import BurstPlot

            self.plot = BurstPlot(self._plot_path, self._recording.sample_rate, channels)
