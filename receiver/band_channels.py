"""A band's channels: opened, run and closed as its signals come and go."""

from collections import deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace

import numpy as np

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.filter_bank import STEP, FilterBank, Step
from pfdemod.core.survey.detector import WINDOW, Detector
from pfdemod.core.survey.following import Emitter, Follower
from pfdemod.core.threads import map_on_cores
from pfdemod.receiver.band_channel import Channel, MakeDecoder, View
from pfdemod.receiver.band_log import merged
from pfdemod.receiver.frame_log import FrameLog
from pfdemod.receiver.output import Frame, Signal
from pfdemod.receiver.settings import NARROW_RATE, ReceiverSettings
from pfdemod.receiver.tuner import SEARCH_HZ

MAX_SIGNALS = 64  # that are decoded at once
MAX_CHANNELS = 2 * MAX_SIGNALS  # with those that wait for their signal to come back
TURN_SECONDS = 30  # without a frame, after which a signal gives way to one that waits
HISTORY = WINDOW + 2  # steps: the detector's, one in which a newcomer gets a second look, and one of lead


class Channels:
    """A step waits for all channels and takes their frames in a fixed order, so threads change nothing."""

    def __init__(self, settings: ReceiverSettings, rate: float, make: MakeDecoder) -> None:
        self._settings, self._rate, self._make = settings, rate, make
        self.bank = bank = FilterBank(rate, blanks=rate > NARROW_RATE)
        # A decoder's own cleaning does best on input that no filter has touched.
        is_narrow = rate <= NARROW_RATE and settings.carrier is None
        self._whole = [Emitter(0, bank.size, 0, 0, 0, -1, -1)] if is_narrow else []
        self._detector = Detector(bank.size, bank.bin_hz)
        self._follower = Follower(bank.bin_hz, bank.hop / rate)
        self._steps: deque[Step] = deque(maxlen=HISTORY)
        self._open: dict[Emitter, Channel] = {}
        self._closed: list[Signal] = []
        self._origin = 0
        self.log = FrameLog(rate)
        self.power = np.zeros(bank.size)  # of the newest step
        self.active = 0  # signals that are being decoded
        self.ignored, self.ignored_seconds = 0, 0.0  # signals past the limit now, and the sum of their waits

    @property
    def running(self) -> list[Channel]:
        return [channel for channel in self._open.values() if channel.running]

    def begin(self, index: int, lost: int = 0) -> None:
        """After a `flush`, the next sample has this index."""
        self.bank.row += lost // self.bank.hop
        self._origin = index - self.bank.row * self.bank.hop
        self._steps.clear()
        self._detector.begin()

    def push(self, samples: IQ) -> list[Frame]:
        return [frame for step in self.bank.push(samples) for frame in self._advance(step, is_last=False)]

    def flush(self) -> list[Frame]:
        return self._finish(Channel.stop)

    def peek(self) -> list[Frame]:
        """A copy takes the unfinished step, so that nothing is committed."""
        fixed = self._settings, self._make, self._closed, self.power, self._detector.floor
        twin = deepcopy(self, {id(each): each for each in fixed} | {id(self.log): FrameLog(self._rate)})
        return twin._finish(Channel.peek)

    def signals(self) -> list[Signal]:
        heard = merged(self._closed + [each for channel in self._open.values() for each in channel.signals()])
        now = self.bank.row * self.bank.hop / self._rate
        return [replace(each, heard_age=round(each.heard_age + now, 1)) for each in heard]

    def _finish(self, end: Callable[[Channel], list[Frame]]) -> list[Frame]:
        frames = [frame for step in self.bank.flush() for frame in self._advance(step, is_last=True)]
        return frames + self._each(end, self.running)

    def _advance(self, step: Step, is_last: bool) -> list[Frame]:
        self._steps.append(step)
        self.power = step.power
        self._follower.see(self._detector.see(step), step.stop)
        lately = [each for each in self._follower.emitters if each.stop > self._steps[0].start]
        frames = self._close_unfit()
        chosen = self._choose(self._candidates(lately, step), step, is_last)
        self.active = max(len(chosen) - len(self._whole), int(bool(self._whole and lately)))
        edges = np.array([(each.low, each.high) for each in lately], float).reshape(-1, 2)
        view = View(list(self._steps), self._origin, self._detector.floor, edges)
        leaving = [channel for channel in self.running if channel not in chosen]
        return frames + self._each(
            lambda each: each.stop() if each in leaving else each.run(view), leaving + chosen
        )

    def _each(self, work: Callable[[Channel], list[Frame]], channels: list[Channel]) -> list[Frame]:
        """Of several readings of a frame, the strongest signal's is the true one."""
        channels, fresh = sorted(channels, key=lambda channel: -channel.emitter.power), []
        for channel, frames in zip(channels, map_on_cores(work, channels), strict=True):
            for frame in self.log.fresh(frames):
                channel.count(frame)
                fresh.append(frame)
        return sorted(fresh, key=lambda frame: frame.input_index)

    def _candidates(self, lately: list[Emitter], step: Step) -> list[Emitter]:
        """The whole of a narrow input serves its only signal, if that is within a link's reach."""
        for whole in self._whole:
            whole.stop = step.stop
            is_alone = all(one.low < other.high for one in lately for other in lately)
            if is_alone and all(abs(self._hertz(each)) < SEARCH_HZ for each in lately):
                return [whole, *(each.emitter for each in self.running if each.emitter is not whole)]
        return self._whole + self._follower.emitters

    def _hertz(self, emitter: Emitter) -> float:
        return (emitter.centre - self.bank.size / 2) * self.bank.bin_hz

    def _choose(self, emitters: list[Emitter], step: Step, is_last: bool) -> list[Channel]:
        """Past the limit, those that have gone longest without a frame give way, and then the weakest."""
        row_seconds = self.bank.hop / self._rate

        def rank(emitter: Emitter) -> tuple[float, bool, float]:
            channel = self._open.get(emitter)
            turns = channel.fruitless * row_seconds // TURN_SECONDS if channel else 0
            return turns, not (channel and channel.running), -emitter.power

        wanted = sorted((each for each in emitters if self._wants(each, step, is_last)), key=rank)
        self.ignored = max(len(wanted) - MAX_SIGNALS, 0)
        self.ignored_seconds += self.ignored * len(step.spectra) * row_seconds
        for emitter in wanted[:MAX_SIGNALS]:
            if emitter not in self._open:
                self._open[emitter] = Channel(emitter, self.bank, self._settings, self._make)
        return [self._open[emitter] for emitter in wanted[:MAX_SIGNALS]]

    def _wants(self, emitter: Emitter, step: Step, is_last: bool) -> bool:
        channel = self._open.get(emitter)
        if channel and channel.running:
            return channel.wanted_until() > step.start - STEP
        if emitter.stop <= max(self._steps[0].start, channel.row if channel else 0):
            return False
        carrier = self._settings.carrier
        is_near = carrier is None or abs(self._hertz(emitter) - carrier) < SEARCH_HZ
        return is_near and (is_last or emitter.born < step.stop)  # a second look gives a truer width

    def _close_unfit(self) -> list[Frame]:
        """Channels whose signal is forgotten or has widened, and the longest idle when there are too many."""
        known = {*self._whole, *self._follower.emitters}
        unfit = [each for each in self._open.values() if each.emitter not in known or each.is_outgrown]
        if (extra := len(self._open) - len(unfit) - MAX_CHANNELS) > 0:
            idle = [each for each in self._open.values() if not each.running and each not in unfit]
            unfit += sorted(idle, key=lambda each: each.emitter.stop)[:extra]
        frames = self._each(Channel.stop, [each for each in unfit if each.running])
        for channel in unfit:
            self._closed = merged(self._closed + self._open.pop(channel.emitter).signals())
        return frames
