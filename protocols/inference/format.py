"""A device's format: the likeliest layout of its packets, and how sure each part of that is."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding.linecode import G3RUH, NRZI, PLAIN, Line
from pfdemod.protocols.framings.checks import Check
from pfdemod.protocols.framings.chips import Chips
from pfdemod.protocols.inference.alignment import FULL_RUN, Heard, Place, align
from pfdemod.protocols.inference.layout import Layout
from pfdemod.protocols.inference.layouts import layouts
from pfdemod.protocols.inference.rows import Rows

SURE, LIKELY = 14.0, 4.0  # log₂ of the odds
LINES, SCRAMBLED_LINES = {PLAIN: 0.0, NRZI: 4.0}, {G3RUH: 0.0, NRZI * G3RUH: 0.0}  # with their costs
# Without a check, bytes are shown as they were heard unless another reading is far better.
AS_HEARD: tuple[Callable[[Layout], bool], ...] = (
    lambda each: each.rows.line == PLAIN,
    lambda each: each.reading.scrambler == "none",
    lambda each: each.reading.bit_order == "big",
    lambda each: not each.reading.is_inverted,
)


class Packet(NamedTuple):
    place: Place
    stop: int  # the symbol of its burst after its last
    data: bytes  # all that follows the sync word
    holds: bool | None  # its check, if one is known


class Verdict(NamedTuple):
    odds: float  # log₂, of the best layout's value against all others
    rival: Layout | None  # the likeliest that has another


class Format:
    def __init__(self, weighed: list[Layout]) -> None:
        """A check that chance could have given is set aside, with all that rests on it."""
        bare = [each for each in weighed if not each.fit]
        self.check_odds = _total([each for each in weighed if each.fit]) - _total(bare)
        self._weighed = weighed if self.check_odds >= SURE else bare
        eligible = self._weighed
        for is_plain in () if self.check_odds >= SURE else AS_HEARD:
            plain = list(filter(is_plain, eligible))
            eligible = plain if _total(eligible) - _total(plain) < SURE else eligible
        self.best = max(eligible, key=lambda each: (bool(each.fit), each.saving))

    @property
    def check(self) -> Check | None:
        return self.best.fit.check if self.best.fit else None

    def verdict(self, aspect: Callable[[Layout], Hashable]) -> Verdict:
        by_value: dict[Hashable, list[Layout]] = defaultdict(list)
        for each in self._weighed:
            by_value[aspect(each)].append(each)
        ours = by_value.pop(aspect(self.best))
        others = [each for alike in by_value.values() for each in alike]
        return Verdict(_total(ours) - _total(others), max(others, key=lambda each: each.saving, default=None))

    def packets(self) -> Iterator[Packet]:
        """One whose check fails is given as far as its burst was heard."""
        rows, reading = self.best.rows, self.best.reading
        plain, heard = reading.of(rows.all_bits), (rows.all_ends - reading.start + 4).clip(0) // 8
        for place, row, size, most in zip(
            rows.aligned.places, plain, self.best.sizes(plain), heard, strict=True
        ):
            checked = self._checked(row[:size].tobytes())
            data = checked or row[:most].tobytes()
            stop = place.symbol + rows.phase + (reading.start + 8 * len(data)) * len(rows.chips)
            yield Packet(place, stop, data, bool(checked) if self.check else None)

    def _checked(self, packet: bytes) -> bytes | None:
        """With its last bit mended, if that is all that a long check lacks."""
        fit, skip, last_bit = self.best.fit, self.best.skip, self.best.reading.last_bit
        if not fit or len(packet) <= (size := fit.check.width // 8) + skip:
            return None
        whole = packet[:-size] + fit.check.of(packet[skip:-size]).to_bytes(size, fit.byte_order)
        return whole if int.from_bytes(whole) ^ int.from_bytes(packet) in (0, last_bit * (size > 1)) else None


def work_out(bursts: Sequence[Heard], is_clocked: bool = True) -> Format | None:
    """Of the device that sent most of them. None if they have nothing in common.

    A scrambler hides the preamble too. A descrambler makes something of any pattern, so where there is one
    without it, it needs a check.
    """
    plain = _under(bursts, LINES if is_clocked else {PLAIN: 0.0})
    if not is_clocked or (plain and (plain.check or plain.best.rows.aligned.preamble >= FULL_RUN / 2)):
        return plain
    scrambled = _under(bursts, SCRAMBLED_LINES)
    return scrambled if scrambled and (scrambled.check or not plain) else plain


def _under(bursts: Sequence[Heard], lines: Mapping[Line, float]) -> Format | None:
    weighed: list[Layout] = []
    found = None
    for line, cost in lines.items():
        aligned = align(bursts, line)
        # One that takes another's preamble for data would be credited with its order.
        if aligned and (aligned.preamble or not (found and found.best.rows.aligned.preamble)):
            weighed += (each.less(cost) for each in layouts(Rows(aligned, line)))
            if (fit := (found := Format(weighed)).best.fit) and fit.check.name and all(fit.holds):
                break  # no other line could do as well
    return found


def opening(layout: Layout) -> tuple[Bits, Bits]:
    """Some preamble, and the sync word, in symbols. They are the way up in which the data are."""
    rows, reading = layout.rows, layout.reading
    symbols = np.concatenate((rows.aligned.idle, rows.aligned.common))
    stop = len(rows.aligned.idle) + rows.phase + reading.start * len(rows.chips)
    start = max(stop - 8 * reading.sync_bytes * len(rows.chips), 0)
    symbols = symbols ^ np.uint8(reading.is_inverted and len(rows.chips) == 1)
    return symbols[:start], symbols[start:stop]


def chips_of(layout: Layout) -> Chips:
    chips = layout.rows.chips
    return Chips(chips.one, chips.zero) if layout.reading.is_inverted and len(chips) > 1 else chips


def _total(weighed: list[Layout]) -> float:
    return float(np.logaddexp2.reduce([each.saving for each in weighed], initial=-math.inf))
