"""One signal of a band, tuned and followed for as long as it is on the air. Frequencies are in Hz."""

import math
from collections.abc import Sequence

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.filter_bank import BATCH, Downconverter, FilterBank, Passband, Step
from pfdemod.receiver.band.delivery import Delivery, Tuning

# A signal is at least 0.8 of its baud wide, and mostly more. So a modem gets about four samples a symbol.
SAMPLES_PER_WIDTH, FEWEST_PER_WIDTH = 4.5, 2.5
SMALLEST = 320  # bins: 24 k samples a second
GUARD, LEAST_GUARD_HZ = 1.75, 10_000  # from the signal's body to the filter's stop band, in widths
TOWARDS_NEIGHBOUR = 0.7  # of the gap, which is the guard where it is less
FLAT = 0.2  # of the guard
HANG_SYMBOLS, LONGEST_HANG_SECONDS = 1500, 3  # before and after an emission: a coded frame outlives a fade
SLACK = 1 / 10  # of the channel, by which a signal may stray before the tuning glides after it
GLIDE_SECONDS = 4  # the time constant of that; slow, so that a carrier loop hardly notices


class Channel:
    def __init__(
        self, number: int, emission: Emission, bank: FilterBank, origin: int, is_whole: bool
    ) -> None:
        """`origin` is the input sample where row 0 starts. Sparks are mended best if it `is_whole`."""
        self._wide, self._hop, self._bin_hz, self._origin = bank.size, bank.hop, bank.bin_hz, origin
        self.low, self.high = _edges(emission)
        self._row_seconds = bank.hop / bank.size / bank.bin_hz
        size = min(_size_for(SAMPLES_PER_WIDTH * (self.high - self.low) / bank.bin_hz), bank.size)
        size, self._is_whole = bank.size if is_whole else size, is_whole
        self._tuner = Downconverter(size, self._bin(emission.centre or 0))
        self._row = self._last_row = self._given = 0  # the next row to be given, and the first that is not
        self._waiting: list[Emission] = []
        self._held_to = 0  # a row
        rate = round(size * bank.bin_hz, 6)
        self.tuning = Tuning(number, rate, bank.size / size, origin)
        self.tuning.path[0] = 0, self._tuned

    def takes(self, emission: Emission) -> bool:
        """Whether it is more of the same signal, or another in its place that it has room for."""
        low, high = _edges(emission)
        shared = min(high, self.high) - max(low, self.low)
        # The edges of one signal vary from step to step, but a new one must be in much the same place.
        follows_on = self._row_of(emission.start) <= self._last_row - self._hang + 1
        share, samples = (1 / 3, FEWEST_PER_WIDTH) if follows_on else (3 / 4, SAMPLES_PER_WIDTH * 3 / 4)
        return (
            shared > share * min(high - low, self.high - self.low)
            and (samples * (high - low) <= self.tuning.rate or self._tuner.size == self._wide)
            and not any(_are_two(emission, each) for each in self._waiting)
        )

    def add(self, emission: Emission) -> None:
        self._waiting.append(emission)

    def hold(self, index: int) -> None:
        self._held_to = self._row_of(index)

    def deliver(
        self, steps: Sequence[Step], floor: Doubles, others: list[Emission], is_last: bool
    ) -> Delivery:
        """What is new of it in these steps. `others` are all the emissions in them."""
        emissions, self._waiting = sorted(self._waiting), []
        edges = [(self.low, self.high), *map(_edges, emissions)]
        if not self._given:
            first = self._row_of(emissions[0].start)  # at a step's start, it may have been there before
            self._row = max(first - self._hang if first > steps[-1].start else 0, steps[0].start)
            self.tuning.origin = self._origin + self._row * self._hop
        if emissions:
            self.low, self.high = _edges(max(emissions, key=lambda each: each.energy))
            self._last_row = self._row_of(max(each.stop for each in emissions)) + self._hang
        last_row = max(self._last_row, self._held_to)
        stop = min(last_row, steps[-1].stop)
        guard = self.tuning.rate if self._is_whole else LEAST_GUARD_HZ
        passband = self._passband(min(edges)[0], max(high for _, high in edges), guard, others, floor)
        samples = np.empty(0, np.complex64)
        if stop > self._row:
            samples = self._tuner.take(steps, self._row, stop, passband, self._glide())
            self._row, self._given = stop, self._given + len(samples)
            self.tuning.path.append((self._given, self._tuned))
        is_over = is_last or last_row <= steps[-1].stop
        return Delivery(self.tuning, samples.view(np.float32).reshape(-1, 2), emissions, is_over)

    @property
    def _hang(self) -> int:
        seconds = min(HANG_SYMBOLS / (self.high - self.low), LONGEST_HANG_SECONDS)
        return max(math.ceil(seconds / self._row_seconds), BATCH // 2)

    @property
    def _tuned(self) -> float:
        return (self._tuner.centre - self._wide // 2) * self._bin_hz

    def _bin(self, hertz: float) -> float:
        return hertz / self._bin_hz + self._wide // 2

    def _row_of(self, index: int) -> int:
        return (index - self._origin) // self._hop

    def _glide(self) -> float:
        off, slack = self._bin((self.low + self.high) / 2) - self._tuner.centre, SLACK * self._tuner.size
        return math.copysign(max(abs(off) - slack, 0), off) * self._row_seconds / GLIDE_SECONDS

    def _passband(
        self, low: float, high: float, guard: float, others: list[Emission], floor: Doubles
    ) -> Passband:
        """Something narrow close by may lie on the signal, and hide its true edge. It is left to cleaning."""
        width, centre = high - low, (low + high) / 2
        neighbours = [
            each
            for each in others
            if (each.width or 0) > width / 2 or abs((each.centre or 0) - centre) > 1.25 * width
        ]
        lows, highs = np.array([_edges(each) for each in neighbours]).reshape(-1, 2).T
        guard = max(GUARD * width, guard)
        below, above = (
            min(TOWARDS_NEIGHBOUR * gaps[gaps > 0].min(initial=np.inf), guard) / self._bin_hz
            for gaps in (low - highs, lows - high)
        )
        noise = floor[min(round(self._bin((low + high) / 2)), self._wide - 1)]
        flat = self._bin(low) - FLAT * below, self._bin(high) + FLAT * above
        return Passband(*flat, (1 - FLAT) * below, (1 - FLAT) * above, noise)


def _edges(emission: Emission) -> tuple[float, float]:
    centre, half = emission.centre or 0, (emission.width or 0) / 2
    return centre - half, centre + half


def _are_two(one: Emission, other: Emission) -> bool:
    """Whether they are on the air together, side by side or one on top of a much wider."""
    (low, high), (other_low, other_high) = _edges(one), _edges(other)
    shared = min(high, other_high) - max(low, other_low)
    return (
        one.start < other.stop
        and other.start < one.stop
        and 3 * shared < max(high - low, other_high - other_low)
    )


def _size_for(bins: float) -> int:
    """Sizes go up by a half and by a third in turn, which transform quickly."""
    octave: int = SMALLEST * 2 ** max(math.floor(math.log2(bins / SMALLEST)), 0)
    return next(size for size in (octave, octave * 3 // 2, octave * 2) if size >= bins)
