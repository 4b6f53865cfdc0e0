"""One signal of a band: tuned, followed, and given to a decoder of its own while it is on the air."""

import math
from collections import Counter, deque
from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pfdemod.core.arrays import Doubles
from pfdemod.core.dsp.filter_bank import STEP, Downconverter, FilterBank, Passband, Step
from pfdemod.core.survey.following import Emitter
from pfdemod.receiver.band_log import Counts, counted
from pfdemod.receiver.link import Link
from pfdemod.receiver.output import Frame, Reception, Signal
from pfdemod.receiver.settings import ReceiverSettings

# A signal is at least 0.8 of its baud wide, and mostly more. So the decoder gets about five samples a symbol.
SAMPLES_PER_WIDTH, FEWEST_PER_WIDTH = 4.5, 3
LEAST_WIDTH = 0.85  # bauds, of a signal that is believed without a frame
SIZES = (320, 480, 640, 960, 1280, 1920, 2560)  # bins: 24 k to 192 k samples a second
GUARD, LEAST_GUARD_HZ = 1.75, 10_000  # from the signal's body to the filter's stop band, in widths
TOWARDS_NEIGHBOUR = 0.7  # of the gap, which is the guard where it is less
FLAT = 0.2  # of the guard
LEAD = STEP  # rows before a signal was seen, since a burst's first step may hold too little of it to show
HANG_SYMBOLS, LONGEST_HANG_SECONDS = 1500, 3  # after it was seen: a coded frame outlives a fade
SLACK = 1 / 10  # of the channel, by which a signal may stray before the tuning glides after it
GLIDE_SECONDS = 4  # the time constant of that; slow, so that the decoder's carrier loop hardly notices
PEEKED_SECONDS = 5  # of a signal, after which one that has never given a frame is not worth early looks
PATH_STEPS = 256  # for which the tuning is remembered: longer than any frame waits


class Decoder(Protocol):
    """What a channel needs of a `Finder`."""

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception: ...
    def flush(self) -> Reception: ...
    def peek(self) -> list[Frame]: ...
    def skip(self, n: int) -> None: ...
    def signals(self) -> list[Signal]: ...
    @property
    def state(self) -> str: ...
    @property
    def lead(self) -> Link | None: ...


MakeDecoder = Callable[[ReceiverSettings, int], Decoder]


class View(NamedTuple):
    """The band as its channels see it after a step."""

    steps: Sequence[Step]  # consecutive, the newest last
    origin: int  # the input sample at which row 0 would start
    floor: Doubles
    edges: Doubles  # (n, 2) bins, of the signals in these steps


class Channel:
    def __init__(
        self, emitter: Emitter, bank: FilterBank, settings: ReceiverSettings, make: MakeDecoder
    ) -> None:
        self.emitter, self._wide, self._hop, self._bin_hz = emitter, bank.size, bank.hop, bank.bin_hz
        self._rate = bank.size * bank.bin_hz
        self._fastest = max((mode.baud for mode in settings.wanted_modes), default=settings.baud or 0)
        self._tuner = Downconverter(self._size(SAMPLES_PER_WIDTH), emitter.centre)
        self._narrow_rate = round(self._tuner.size * bank.bin_hz, 6)
        modulation = settings.modulation or "auto"
        self.decoder = make(
            replace(settings, modulation=modulation, sample_rate=self._narrow_rate, carrier=None), 0
        )
        self.running = False
        self.fruitless = 0  # rows since its last frame
        self.row = 0  # the next to be given
        self._given = 0  # the decoder's index of the next sample
        self._anchor = 0, 0  # the decoder's index and the input's, where it last began to run
        self._path = deque([(0, self._tuner.centre)], PATH_STEPS)  # the decoder's index, and the tuning there
        self._counts: Counts = Counter()
        self._is_shared = self._is_spared = False  # only in a copy

    @property
    def is_outgrown(self) -> bool:
        return self._size(FEWEST_PER_WIDTH) > self._tuner.size

    @property
    def has_given_frames(self) -> bool:
        return bool(self._counts)

    @property
    def tuned(self) -> float:
        """In Hz from the input's centre."""
        return self._carrier(0, self._given)

    def wanted_until(self) -> int:
        """The row. It stops only a step later, by when a new burst there would have been seen."""
        seconds = min(HANG_SYMBOLS / (self.emitter.width * self._bin_hz), LONGEST_HANG_SECONDS)
        return self.emitter.stop + max(math.ceil(seconds * self._rate / self._hop), STEP // 3)

    def run(self, view: View) -> list[Frame]:
        """Decodes what is new of its signal."""
        if self._is_spared:
            return []
        if not self.running:
            self._start(view)
        start, stop = self.row, min(self.wanted_until(), view.steps[-1].stop)
        if start >= stop:
            return []
        samples = self._tuner.take(view.steps, start, stop, self._passband(view), self._glide())
        self.row, self._given = stop, self._given + len(samples)
        self.fruitless += stop - start
        self._path.append((self._given, self._tuner.centre))
        return self._placed(self._own().process(samples.view(np.float32).reshape(-1, 2), None).frames)

    def stop(self) -> list[Frame]:
        self.running = False
        return self._placed(self._own().flush().frames)

    def peek(self) -> list[Frame]:
        return self._placed(self._own().peek()) if self.running and not self._is_spared else []

    def count(self, frame: Frame) -> None:
        """No other channel gave it first."""
        self._counts[frame.modulation, round(frame.baud or 0, -1)] += 1

    def signals(self) -> list[Signal]:
        """Their ages are as of row 0, and so negative: they then stay true after the channel has closed."""
        signals = []
        for each in counted(self.decoder.signals(), self._counts):
            if not each.frames and each.baud * LEAST_WIDTH > self.emitter.width * self._bin_hz:
                continue  # a modem has opened an eye on something else, such as a voice
            carrier = self._carrier(each.carrier, self._given - each.heard_age * self._narrow_rate)
            age = each.heard_age - self.row * self._hop / self._rate
            signals.append(replace(each, carrier=carrier, heard_age=age))
        return signals

    def __deepcopy__(self, memo: dict[int, Any]) -> "Channel":
        """Most channels are idle, so a copy shares the decoder until it needs it."""
        twin = copy(self)
        twin.emitter, twin._tuner = deepcopy(self.emitter, memo), copy(self._tuner)
        twin._path, twin._counts, twin._is_shared = self._path.copy(), Counter(), True
        is_barren = not self.has_given_frames and self.fruitless * self._hop > PEEKED_SECONDS * self._rate
        twin._is_spared = is_barren and self.emitter.width < self._wide
        return twin

    def _own(self) -> Decoder:
        if self._is_shared:
            self.decoder, self._is_shared = deepcopy(self.decoder), False
        return self.decoder

    def _size(self, samples_per_width: float) -> int:
        wanted = samples_per_width * max(self.emitter.width, self._fastest / self._bin_hz)
        return min(next((size for size in SIZES if size >= wanted), SIZES[-1]), self._wide)

    def _start(self, view: View) -> None:
        row = max(self.emitter.start - LEAD, view.steps[0].start, self.row)
        if self._given:
            lost = max((row - self.row) * self._tuner.hop, 1)
            self._own().skip(lost)
            self._given += lost
        self.running, self.row, self._anchor = True, row, (self._given, view.origin + row * self._hop)
        if abs(self.emitter.centre - self._tuner.centre) > SLACK / 2 * self._tuner.size:
            self._tuner.tune(self.emitter.centre)
        self._path.append((self._given, self._tuner.centre))

    def _glide(self) -> float:
        off, slack = self.emitter.centre - self._tuner.centre, SLACK * self._tuner.size
        return math.copysign(max(abs(off) - slack, 0), off) * self._hop / self._rate / GLIDE_SECONDS

    def _passband(self, view: View) -> Passband:
        own, (lows, highs) = self.emitter, view.edges.T
        guard = max(GUARD * own.width, LEAST_GUARD_HZ / self._bin_hz)
        below, above = (
            min(TOWARDS_NEIGHBOUR * gaps[gaps > 0].min(initial=np.inf), guard)
            for gaps in (own.low - highs, lows - own.high)
        )
        low, high = own.low - FLAT * below, own.high + FLAT * above
        return Passband(low, high, (1 - FLAT) * below, (1 - FLAT) * above, view.floor[int(own.centre)])

    def _placed(self, frames: list[Frame]) -> list[Frame]:
        """In the input's samples and frequencies."""
        if frames:
            self.fruitless = 0
        placed = []
        for frame in frames:
            start, stop = (
                max(self._anchor[1] + round((index - self._anchor[0]) * self._hop / self._tuner.hop), 0)
                for index in (frame.input_index, frame.input_stop)
            )
            carrier = self._carrier(frame.carrier, (frame.input_index + frame.input_stop) / 2)
            placed.append(
                replace(frame, input_index=start, input_stop=stop, time=start / self._rate, carrier=carrier)
            )
        return placed

    def _carrier(self, offset: float | None, index: float) -> float:
        """In Hz from the input's centre, for one that the decoder measured at this index of its own."""
        tuned = float(np.interp(index, *np.transpose(self._path)))
        return round((tuned - self._wide / 2) * self._bin_hz + (offset or 0), 1)
