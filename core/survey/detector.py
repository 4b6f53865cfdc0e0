"""Finds the signals in a filter bank's rows: where each lies, and when it is on the air."""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.filter_bank import EDGE, Step, hann
from pfdemod.core.survey.clicks import HARMFUL, remove_clicks
from pfdemod.core.survey.extents import FINEST, Extent, find_extents
from pfdemod.core.survey.floor import Spike, deviation, level_lines, noise_floor

WINDOW = 3  # steps that are averaged: 200 symbols at 300 baud
FEWEST_ROWS = 3  # a stream's last step may be little but padding, whose spectrum is not like noise
WIDEST_HZ = 100_000  # 38,400 baud with a deviation of 25 kHz, by Carson's rule
WIDEST_SHIFT_HZ = 55_000
NEAREST = 3 * EDGE  # bins. Like parts with less between them are one signal, such as FM's sidebands
ALIKE = 10  # in level or in power, for the parts of one signal
FAINT, FAINT_GAP_HZ = 1.5, 6000  # a level, and the gap that joins parts below it: tones 3 kHz off the carrier
RUN = 6  # samples of an envelope that are judged together for fast keying; for slow keying, a row's
DEPTH = 0.03  # of the product of two envelopes: tones cancel most of it, and neighbours' ripples far less
SURE = 4  # deviations
FLOOR_ERROR = 0.15  # a level that may be there or not
IMAGE_REJECTION = 10  # the least that a radio has


class Sighting(NamedTuple):
    low: int  # bins
    high: int
    level: float  # its mean power over the floor
    start: int  # rows
    stop: int


class _Seen(NamedTuple):
    step: Step
    raw: Doubles  # its power over the floor
    power: Doubles  # and that with no lines


class Detector:
    def __init__(self, size: int, bin_hz: float) -> None:
        self._bin_hz, self._spike = bin_hz, Spike()
        self._window: deque[_Seen] = deque(maxlen=WINDOW)
        self.floor = np.zeros(size)

    def begin(self) -> None:
        """The next step does not follow on from the last."""
        self._window.clear()

    def see(self, step: Step) -> list[Sighting]:
        """The signals in the last few steps. It takes the radio's offset and key clicks out of `step`."""
        self.floor = noise_floor(step.power, len(step.spectra), round(WIDEST_HZ / self._bin_hz))
        self._spike.remove(step, self.floor)
        if len(step.spectra) < FEWEST_ROWS:
            return []
        self._window.append(self._seen(step))
        extents = self._extents()
        if sum(remove_clicks(step, extent, self._bin_hz) for extent in extents):
            self._window[-1] = self._seen(step)
            extents = self._extents()  # clicks hide a weak neighbour
        return [self._timed(extent) for extent in extents]

    def _seen(self, step: Step) -> _Seen:
        raw = step.power / self.floor
        level_lines(power := raw.copy(), deviation(len(step.spectra), 1))
        return _Seen(step, raw, power)

    def _extents(self) -> list[Extent]:
        newest, power = len(self._window[-1].step.spectra), self._window[-1].power
        # A line that drifts is clearest in one step. One that is faint or keyed is clearest in all.
        rows = sum(len(seen.step.spectra) for seen in self._window)
        mean, levelled = np.zeros((2, len(power)))
        for seen in self._window:
            mean += seen.raw * (share := len(seen.step.spectra) / rows)
            levelled += seen.power * share
        level_lines(mean, deviation(rows, 1))
        np.minimum(mean, levelled, out=mean)
        extents = find_extents(mean, rows, [])
        if rows > newest:  # a short burst shows better in one step
            extents += find_extents(np.minimum(power, WINDOW * mean), newest, extents)
        real = [extent for extent in extents if not self._is_image(extent, mean)]
        return self._joined(real, mean)

    def _bins(self, low: int, high: int) -> IQ:
        """Of the whole window, scaled so that noise has unit power."""
        scale = (len(self.floor) * self.floor[(low + high) // 2 % len(self.floor)]) ** -0.5
        bins = np.concatenate([seen.step.bins(low, high) for seen in self._window])
        return bins * np.float32(min(scale, 1e30))

    def _is_image(self, extent: Extent, mean: Doubles) -> bool:
        """Unequal I and Q leave a conjugate copy at the opposite frequency, coherent with its source."""
        size, low, high = len(mean), max(extent.low, 1), extent.high
        if mean[size - high + 1 : size - low + 1].sum() < IMAGE_REJECTION * mean[low:high].sum():
            return False
        here = hann(self._bins(low - 1, high + 1)).astype(complex)
        opposite = hann(self._bins(size - high, size - low + 2))[:, ::-1].astype(complex)
        explained = abs((here * opposite).sum()) ** 2 / np.vdot(opposite, opposite).real
        return bool(explained > (np.vdot(here, here).real - here.size) / 2)

    def _joined(self, extents: list[Extent], mean: Doubles) -> list[Extent]:
        """The clearest first, each takes in the parts that belong to it."""
        waiting, joined = sorted(extents, key=lambda extent: -extent.level * extent.width**0.5), []
        while waiting:
            whole = first = waiting.pop(0)
            near = [part for part in waiting if _gap(part, first) * self._bin_hz < WIDEST_SHIFT_HZ]
            for part in sorted(near, key=lambda part: _gap(part, first)):
                levels, widths = part.level / first.level, part.width / first.width
                is_alike = 1 / ALIKE < levels < ALIKE
                if (is_alike and self._adjoins(part, whole)) or (
                    (is_alike or 1 / ALIKE < levels * widths < ALIKE) and self._alternate(first, part)
                ):
                    whole = _both(whole, part)
            gone = {part for part in near if _gap(part, whole) < 0 or _is_sidelobe(part, whole, mean)}
            waiting = [part for part in waiting if part not in gone]
            joined.append(whole)
        return joined

    def _adjoins(self, part: Extent, whole: Extent) -> bool:
        """Sidebands are narrow, and noise breaks up a faint signal. Two wide, clear ones are neighbours."""
        if max(part.level, whole.level) < FAINT:
            return _gap(part, whole) * self._bin_hz < FAINT_GAP_HZ
        return _gap(part, whole) < NEAREST and min(part.width, whole.width) < 2 * NEAREST

    def _alternate(self, one: Extent, other: Extent) -> bool:
        """Whether each is loud just when the other is quiet, symbol by symbol, as FSK's tones are."""
        width = max(one.width, other.width)
        envelopes = [self._envelope(part, width) for part in (one, other)]
        for run in RUN, envelopes[0].shape[1]:
            a, b = (each.reshape(-1, run) for each in envelopes)
            usual = a.mean(1) * b.mean(1)
            covariances = (a * b).mean(1) - usual
            # Against their own spread, so that the few runs with a burst's edge in them cannot decide.
            if -covariances.sum() > max(SURE * np.linalg.norm(covariances), DEPTH * usual.sum()):
                return True
        return False

    def _envelope(self, part: Extent, width: int) -> Doubles:
        """Its power in each row, too slow to hold the ripple at the baud, which like stations share."""
        samples = fft.ifft(self._bins(part.low, part.high), fft.next_fast_len(2 * width))
        eighth = -(-width // 12)
        slow: Doubles = fft.irfft(fft.rfft(np.abs(samples, dtype=float) ** 2), 8 * eighth)
        return slow[:, eighth:-eighth]

    def _timed(self, extent: Extent) -> Sighting:
        """A step is left out only if the signal is surely missing from it."""
        on = []
        for step, _, power in self._window:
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


def _is_sidelobe(part: Extent, whole: Extent, mean: Doubles) -> bool:
    """Two things stand above a claimed skirt: a preamble's lines, near by, and the far ends of key clicks."""
    is_near = _gap(part, whole) + part.width < whole.width
    if not is_near and (part.level > FAINT or whole.level < HARMFUL):
        return False
    mirrored = mean.take(whole.low + whole.high - 1 - np.arange(part.low, part.high), mode="clip").mean() - 1
    return bool((is_near and part.width < FINEST) or part.level / 3 - FLOOR_ERROR < mirrored < 3 * part.level)


def _both(one: Extent, other: Extent) -> Extent:
    low, high = min(one.low, other.low), max(one.high, other.high)
    return Extent(low, high, (one.level * one.width + other.level * other.width) / (high - low))
