"""Finds the signals in a filter bank's rows: where each lies, and when it is on the air."""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.filter_bank import EDGE, Step, hann
from pfdemod.core.survey.extents import Extent, find_extents
from pfdemod.core.survey.floor import Spike, deviation, level_lines, noise_floor

WINDOW = 3  # steps that are averaged: 200 symbols at 300 baud
WIDEST_HZ = 100_000  # 38,400 baud with a deviation of 25 kHz, by Carson's rule
WIDEST_SHIFT_HZ = 55_000
NEAREST = 3 * EDGE  # bins. Like parts with less between them are one signal, such as FM's sidebands
ALIKE = 4  # in width and in level, for the two tones of one signal
ALIKE_NEARBY = 20  # in level, for parts that are nearest
SURE = 4  # deviations
IMAGE_REJECTION = 10  # the least that a radio has


class Sighting(NamedTuple):
    low: int  # bins
    high: int
    level: float  # its mean power over the floor
    start: int  # rows
    stop: int


class _Seen(NamedTuple):
    step: Step
    power: Doubles  # over the floor, with no lines


class Detector:
    def __init__(self, size: int, bin_hz: float) -> None:
        self._bin_hz, self._spike = bin_hz, Spike()
        self._window: deque[_Seen] = deque(maxlen=WINDOW)
        self.floor = np.zeros(size)

    def begin(self) -> None:
        """The next step does not follow on from the last."""
        self._window.clear()

    def see(self, step: Step) -> list[Sighting]:
        """The signals in the last few steps. It also takes the radio's offset out of `step`."""
        newest = len(step.spectra)
        self.floor = noise_floor(step.power, newest, round(WIDEST_HZ / self._bin_hz))
        self._spike.remove(step, self.floor)
        power = step.power / self.floor
        level_lines(power, deviation(newest, 1))
        self._window.append(_Seen(step, power))

        rows = step.stop - self._window[0].step.start
        mean = np.zeros(len(power))
        for seen in self._window:
            mean += seen.power * (len(seen.step.spectra) / rows)
        level_lines(mean, deviation(rows, 1))
        extents = find_extents(mean, rows, [])
        if rows > newest:  # a short burst shows better in one step
            extents += find_extents(power, newest, extents)
        real = [extent for extent in extents if not self._is_image(extent, mean)]
        return [self._timed(extent) for extent in self._joined(real)]

    def _bins(self, low: int, high: int) -> IQ:
        """Of the whole window, scaled so that noise has unit power."""
        scale = (len(self.floor) * self.floor[(low + high) // 2 % len(self.floor)]) ** -0.5
        bins = np.concatenate([seen.step.bins(low, high) for seen in self._window])
        return bins * np.float32(min(scale, 1e30))

    def _is_image(self, extent: Extent, mean: Doubles) -> bool:
        """Unequal I and Q leave a conjugate copy at the opposite frequency. Another station is not coherent."""
        size, low, high = len(mean), max(extent.low, 1), extent.high
        if mean[size - high + 1 : size - low + 1].sum() < IMAGE_REJECTION * mean[low:high].sum():
            return False
        here = hann(self._bins(low - 1, high + 1)).astype(complex)
        opposite = hann(self._bins(size - high, size - low + 2))[:, ::-1].astype(complex)
        explained = abs((here * opposite).sum()) ** 2 / np.vdot(opposite, opposite).real
        return bool(explained > (np.vdot(here, here).real - here.size) / 2)

    def _joined(self, extents: list[Extent]) -> list[Extent]:
        """The strongest first, each takes in the parts that belong to it."""
        waiting, joined = sorted(extents, key=lambda extent: -extent.level), []
        while waiting:
            whole = first = waiting.pop(0)
            reach = WIDEST_SHIFT_HZ / self._bin_hz
            near = [each for each in waiting if _gap(each, first) < reach]
            near.sort(key=lambda each: _gap(each, first))
            if tone := next((each for each in near if self._are_two_tones(first, each)), None):
                whole = _both(whole, tone)
            for part in near:
                if part is tone or (_gap(part, whole) < NEAREST and ALIKE_NEARBY * part.level > first.level):
                    if part is tone or self._may_adjoin(part, whole):
                        whole = _both(whole, part)
                        waiting.remove(part)
                elif _gap(part, whole) < 0:
                    waiting.remove(part)
            joined.append(whole)
        return joined

    def _may_adjoin(self, part: Extent, whole: Extent) -> bool:
        """Sidebands are narrow. Two wide signals with a dip between them are neighbours."""
        return _gap(part, whole) < 0 or min(part.width, whole.width) < 2 * NEAREST

    def _are_two_tones(self, one: Extent, other: Extent) -> bool:
        """Whether each is loud just when the other is quiet, symbol by symbol."""
        narrower, wider = sorted((one.width, other.width))
        if wider > ALIKE * narrower or one.level > ALIKE * other.level:
            return False
        half = 4 * int(fft.next_fast_len(-(-wider // 8)))
        products = np.ones(1)
        for middle in (one.low + one.high) // 2, (other.low + other.high) // 2:
            sizes = np.abs(fft.ifft(self._bins(middle - half, middle + half))[:, half // 4 : -half // 4])
            products = products * (sizes - sizes.mean(1, keepdims=True))
        each_row = products.sum(1)
        spread = min(np.sqrt(each_row @ each_row), 1.5 * np.linalg.norm(products))
        return bool(each_row.sum() < -SURE * spread)

    def _timed(self, extent: Extent) -> Sighting:
        """A step is left out only if the signal is surely missing from it."""
        on = []
        for step, power in self._window:
            level, spread = (
                power[extent.low : extent.high].mean() - 1,
                deviation(len(step.spectra), extent.width),
            )
            if level > min(SURE * spread, extent.level - SURE * spread):
                on.append(step)
        on = on or [self._window[-1].step]
        return Sighting(*extent, on[0].start, on[-1].stop)


def _gap(one: Extent, other: Extent) -> int:
    return max(one.low, other.low) - min(one.high, other.high)


def _both(one: Extent, other: Extent) -> Extent:
    low, high = min(one.low, other.low), max(one.high, other.high)
    return Extent(low, high, (one.level * one.width + other.level * other.width) / (high - low))
