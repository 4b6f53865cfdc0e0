"""Finds the emissions in a filter bank's rows, at a constant false-alarm rate.

It is a recursive X-Y cut. A mean spectrum is cut along frequency, each piece is cut along time, and what is
left of it is measured in just its own rows. Both cuts are Page's test, against one floor.
"""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.detect.clicks import remove_clicks
from pfdemod.core.detect.emission import Emission
from pfdemod.core.detect.extents import LEVELS, Extent, find_extents, occupied, raised_stretches
from pfdemod.core.detect.flashes import MOST_ROWS, Flash, find_flashes
from pfdemod.core.detect.floor import (
    BINS_PER_LOOK,
    BLOCK,
    LINE_LOBE,
    Spike,
    deviation,
    level_lines,
    noise_floor,
)
from pfdemod.core.detect.parts import WIDEST_GAP_HZ, Patch, whole_signals
from pfdemod.core.dsp.filter_bank import FilterBank, Step, hann, mean_power

PLAIN_LINE = 10  # the height over the floor, in one bin, from which a line is reported
MOST = 0.75  # of a flash's power
SPLATTER, SPLATTER_WIDTHS = 300, 3  # a signal's own skirts lie this far below it, within so many widths


class _Box(NamedTuple):
    rows: range
    extent: Extent

    def is_during(self, other: "_Box") -> bool:
        return self.rows.start >= other.rows.start - 1 and self.rows.stop <= other.rows.stop + 1

    def shadows(self, other: "_Box") -> bool:
        is_near = self.extent.gap(other.extent) < SPLATTER_WIDTHS * self.extent.width
        return is_near and _meet(self.rows, other.rows) and self.extent.level > SPLATTER * other.extent.level


class Detector:
    """An emission's samples count from row 0, and its centre from the band's."""

    def __init__(self, bank: FilterBank) -> None:
        self._size, self._hop, self._bin_hz = bank.size, bank.hop, bank.bin_hz
        self._spike = Spike()
        self.floor = np.zeros(bank.size)

    def see(self, step: Step) -> list[Emission]:
        """It takes the radio's offset and key clicks out of `step`."""
        self.floor = noise_floor(step.power, step.filled, self._bin_hz)
        self._spike.remove(step, self.floor)
        cut = _Cut(step, self.floor, self._bin_hz)
        # Within a wider signal no bins are empty, and its bursts would pass for clicks.
        alone = (each for each in cut.lasting if not any(_lies_in(each, other) for other in cut.lasting))
        if sum(remove_clicks(step, extent, self._bin_hz) for extent in alone):
            cut = _Cut(step, self.floor, self._bin_hz)  # clicks hide a weak neighbour
        boxes = [box for box in cut.boxes() if box.extent.level > LEVELS[0]]
        lines = [line for line in cut.lines() if all(line.gap(box.extent) > 0 for box in boxes)]
        return [
            self._emission(step, *box)._replace(is_shadowed=any(each.shadows(box) for each in boxes))
            for box in boxes
        ] + [self._emission(step, range(len(step.spectra)), line)._replace(is_line=True) for line in lines]

    def _emission(self, step: Step, rows: range, extent: Extent) -> Emission:
        start, stop = ((step.start + row) * self._hop for row in (rows.start, rows.stop))
        centre = ((extent.low + extent.high - 1) / 2 - self._size // 2) * self._bin_hz
        return Emission(start, stop, centre, extent.width * self._bin_hz, extent.level)


class _Cut:
    """Of one step. A lasting signal shows best in all its rows, and a short burst in one batch of them."""

    def __init__(self, step: Step, floor: Doubles, bin_hz: float) -> None:
        ratios = step.powers / floor
        self._raw = step.mean(ratios)
        lines = ratios.copy()
        for batch, rows in zip(ratios, step.batches, strict=True):
            level_lines(batch, deviation(len(rows), 1))
        self._steady = (lines - ratios).min(0) * (len(ratios) > 2)
        # A line that drifts is clearest in one batch. One that is faint or keyed is clearest in all.
        level_lines(mean := self._raw.copy(), deviation(step.filled, 1))
        mean = np.minimum(mean, step.mean(ratios))
        self._whole = Patch(step, range(len(step.spectra)), floor, mean, bin_hz)
        self._batches = [
            self._whole._replace(rows=rows, power=np.minimum(batch, len(ratios) * mean) / _gain(batch))
            for batch, rows in zip(ratios, step.batches, strict=True)
        ]
        self._found: list[_Box] = []
        self.lasting = self._along_frequency(self._whole)

    def boxes(self) -> list[_Box]:
        self._take(self.lasting, self._whole.rows)
        for batch in self._batches if len(self._batches) > 1 else ():
            self._take(self._along_frequency(batch), batch.rows)
        self._found = self._bursts_made_whole()
        for flash in find_flashes(self._whole.step, self._whole.floor):
            self._take_flash(flash)
        return self._found

    def _take_flash(self, flash: Flash) -> None:
        """In place of its fragments. But if one box is most of it, the rest is only that one's splatter."""
        during = [box for box in self._found if _meet(box.rows, flash.rows)]
        if not any(flash.share_in(box.extent) > MOST or flash.may_leak_from(box.extent) for box in during):
            fragments = [
                box for box in during if len(box.rows) <= MOST_ROWS and box.extent.gap(flash.extent) < 0
            ]
            self._found = [box for box in self._found if box not in fragments] + [_Box(*flash[:2])]

    def _bursts_made_whole(self) -> list[_Box]:
        """A short burst's spectrum is ragged, and much of it is a preamble's lines, which were levelled."""
        waiting, wholes = sorted(self._found, key=lambda box: -box.extent.power), list[_Box]()
        while waiting:
            box = waiting.pop(0)
            if box.rows != self._whole.rows:
                band = self._occupied(*box)
                met = [
                    each
                    for each in waiting + wholes
                    if _meet(each.rows, box.rows) and each.extent.gap(band) < 0
                ]
                if all(each in waiting and each.is_during(box) for each in met):
                    box, waiting = _Box(box.rows, band), [each for each in waiting if each not in met]
            wholes.append(box)
        return wholes

    def _occupied(self, rows: range, extent: Extent) -> Extent:
        step, _, floor, _, bin_hz = self._whole
        reach = max(4 * extent.width, round(WIDEST_GAP_HZ / bin_hz))
        low, high, power = (
            max(extent.low - reach, 0),
            min(extent.high + reach, len(floor)),
            np.ones(len(floor)),
        )
        near = mean_power(step.spectra[rows.start : rows.stop, low:high].copy(), len(floor)) / floor[low:high]
        power[low:high] = np.maximum(near - 2 * self._steady[low:high], np.minimum(near, 1))
        return occupied(power, extent, range(low, high))

    def lines(self) -> list[Extent]:
        """The peaks that were levelled."""
        heights = self._raw - self._whole.power
        least = PLAIN_LINE * max(1, 3 * deviation(self._whole.step.filled, 1))
        lines: list[Extent] = []
        for k in sorted(np.flatnonzero(heights > least * self._whole.power).tolist(), key=heights.item)[::-1]:
            line = Extent(k - 1, k + 2, float(heights[max(k - 1, 0) : k + 2].mean()))
            if heights[k] == heights[max(k - LINE_LOBE, 0) : k + LINE_LOBE + 1].max():
                lines.append(line)
        return lines

    def _take(self, seeds: list[Extent], seen_in: range) -> None:
        """Those that fill their rows go first, so that the others are measured beside them."""
        cuts = [(seed, rows) for seed in seeds for rows in self._along_time(seed) if _meet(rows, seen_in)]
        self._found += [_Box(rows, seed) for seed, rows in cuts if rows == seen_in]
        for seed, rows in cuts:
            if rows != seen_in:
                self._found += [_Box(rows, each) for each in self._measured(seed, rows) if each.gap(seed) < 0]

    def _along_frequency(self, patch: Patch, bins: range | None = None) -> list[Extent]:
        known = [box.extent for box in self._found if _meet(box.rows, patch.rows)]
        rows = min(len(patch.rows), patch.step.filled - patch.rows.start)
        parts = find_extents(patch.power, rows, known, bins or range(len(patch.power)))
        return whole_signals(parts, known, patch)

    def _along_time(self, seed: Extent) -> list[range]:
        """Bins count as far as they hold no line, which would be there all the time."""
        whole, bins = self._whole, slice(seed.low, seed.high)
        weights = np.minimum(whole.power[bins] / (self._raw[bins] + 1e-30), 1)
        power = np.abs(hann(whole.bins(seed.low - 1, seed.high + 1)), dtype=np.float64) ** 2 @ weights
        level = np.clip([seed.level], *LEVELS)
        runs = raised_stretches(power / seed.width, seed.width / BINS_PER_LOOK, level).tolist()
        return [range(*run) for run in runs] or [whole.rows]

    def _measured(self, seed: Extent, rows: range) -> list[Extent]:
        step, _, floor, *_ = self._whole
        low, high = max(seed.low - seed.width, 0), min(seed.high + seed.width, len(floor))
        power = self._whole.power.copy()
        near = mean_power(step.spectra[rows.start : rows.stop, low:high].copy(), len(floor)) / floor[low:high]
        power[low:high] = np.minimum(near, power[low:high] * len(step.spectra) / len(rows))
        level_lines(power[low:high], deviation(len(rows), 1))
        return self._along_frequency(self._whole._replace(rows=rows, power=power), range(low, high))


def _lies_in(part: Extent, whole: Extent) -> bool:
    return whole.low < part.low and part.high < whole.high


def _meet(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _gain(power: Doubles) -> float:
    """By which the floor itself has risen, as when a radio's gain steps."""
    means = power[: len(power) // BLOCK * BLOCK].reshape(-1, BLOCK).mean(1)
    return max(float(np.partition(means, len(means) // 2)[len(means) // 2]), 1)
