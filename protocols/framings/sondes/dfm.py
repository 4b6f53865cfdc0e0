"""Graw's DFM-06, DFM-09, DFM-17 and PS-15: 2500 symbols a second without a pause, in Manchester code.

A slot has a header, a channel of 7 hex digits, and two blocks of 13. Each digit is a word of the (8, 4)
Hamming code, and those of a block are interleaved. A block's last digit numbers it: 0 to 4 hold a second's
fix, and 8 the date. There is no CRC, so a fix is given only if the probability of any wrong digit is small.
"""

import math
import struct
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.bits import hex_bits, signs
from pfdemod.core.coding.short_codes import ShortCode
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.framing import Found
from pfdemod.protocols.framings.slotted import Follower, Slot, Slotted, Taken
from pfdemod.protocols.framings.sondes.dfm_channels import Channels
from pfdemod.protocols.framings.sondes.digits import Coordinate, SlowNumber, likeliest, posteriors
from pfdemod.protocols.framings.sondes.fix import (
    CLIMB,
    GROUND,
    Fix,
    example_flight,
    example_second,
    time_text,
)

BAUD, SLOT = 2500, 560
HAMMING = ShortCode(4, (0b0111, 0b1011, 0b1101, 0b1110))
PARTS = slice(32, 144), slice(144, 352), slice(352, SLOT)  # in symbols: the channel, and the two blocks
FIX_BLOCKS, DATE_BLOCK = 5, 8

FRAME = struct.Struct(">3i")  # latitude, longitude and height
DEGREE, METRE = 10**7, 100  # in its units. A heading is in hundredths too.
METRES_IN_A_DEGREE = 111_200
# The block and the digit where those start, then speed, heading, climb and milliseconds; by block 0's mode.
_OLDER = (2, 0), (3, 0), (4, 0), (2, 8), (3, 8), (4, 8), (1, 8)
_NEWER = (1, 0), (2, 0), (3, 0), (0, 8), (1, 8), (2, 8), (0, 0)
LAYOUTS = {3: _NEWER, 4: _NEWER}

DOUBT = 2.0**-8  # the most, for a whole fix
LASTING_DOUBT = 2.0**-16  # and for what is kept: a channel, or the date
MISNUMBERED = 12.0  # nats against the numbers of a fix's blocks
A_SLOT = 24.0  # bits of evidence
FASTEST = 0.003  # degrees a second. A fix that is further from the last is another sonde's.


@dataclass(frozen=True, kw_only=True)
class Dfm(Slotted):
    name: str = "dfm"

    met_on = (("fsk", BAUD),)
    is_manchester = True
    pause = 5
    search = SyncSearch((0x9A995A55,), 32, 2e-5)
    slot_length = SLOT

    @property
    def longest(self) -> int:
        return 8 * SLOT

    @property
    def is_coded(self) -> bool:
        return True

    def follower(self, risk: float) -> Follower:
        return Fixes(self)

    def carrying(self, packet: bytes) -> bytes:
        fix = example_flight(example_second(packet))[1]
        return FRAME.pack(round(fix.lat * DEGREE), round(fix.lon * DEGREE), round(fix.alt * METRE))

    def encode(self, frames: Iterable[bytes]) -> Bits:
        """As a DFM-06 on the example flight, whose height tells the time."""
        parts = [hex_bits("AA" * 8)]
        for frame in frames:
            if len(frame) != FRAME.size:
                raise DataError(f"a DFM's frame has {FRAME.size} bytes")
            second = round((FRAME.unpack(frame)[2] / METRE - GROUND) / CLIMB)
            blocks = _example_blocks(frame, *example_flight(second))
            for k in range(len(blocks) // 2):
                channel = _EXAMPLE_CHANNELS[(5 * second + k) % len(_EXAMPLE_CHANNELS)]
                parts += [self.search.bits(), *map(_symbols, (channel, *blocks[2 * k : 2 * k + 2]))]
        return np.concatenate((*parts, parts[0]))


class Block(NamedTuple):
    slot: Slot
    part: slice
    costs: Floats  # for each digit, the nats against each value
    sent: Bits  # its likeliest symbols
    evidence: float

    @classmethod
    def of(cls, slot: Slot, part: slice) -> "Block":
        """The llr values are scaled down to what their scatter about the codewords bears out.

        A modem takes a bit's two symbols for independent, and does not see a slip or another station.
        """
        symbols = slot.llr[part]
        llr = (symbols[1::2] - symbols[::2]).reshape(8, -1).T
        costs = HAMMING.costs(llr)
        words = HAMMING.words[costs.argmin(1)]
        agreement = llr * signs(words)
        scale = min(2 * agreement.mean() / (agreement.var() + 1e-9), 1)
        total = evidence.of_known_bits(llr.ravel(), words.ravel()) - 4 * len(words)
        return cls(slot, part, costs * scale, _manchester(words.T.ravel()), total)


class Second(NamedTuple):
    """A fix that waits for the rest of its second's blocks."""

    frame: bytes
    fields: dict[str, Any]
    milliseconds: int | None
    blocks: list[Block]


class Fixes(Follower):
    def __init__(self, framing: Dfm) -> None:
        self._framing = framing
        self._blocks: list[Block] = []  # the last few
        self._new_channels: list[tuple[int, int, float]] = []  # since the last fix, and without a break
        self._second: Second | None = None
        self._mode = SlowNumber(2, 0)
        self._place = Coordinate(3000, 50), Coordinate(4000, 80), Coordinate(2000, 40)
        self._motion = SlowNumber(4, 300), SlowNumber(4, 2000), SlowNumber(4, 300)
        self._last: tuple[Fix, float] | None = None
        self._channels = Channels()
        self._epoch: datetime | None = None  # of the stream's first symbol
        self._sent: dict[int, Bits] = {}  # of the last slots, by their start

    def hear(self, slot: Slot) -> Taken:
        channel, *blocks = parts = [Block.of(slot, part) for part in PARTS]
        # A preamble is all codewords, so the header must not be belied.
        if slot.of_sync < -8 or slot.of_sync / 2 + sum(max(each.evidence, -8) for each in parts) < A_SLOT:
            return Taken()
        frames = self.lose() if self._blocks and slot.start != self._blocks[-1].slot.start + SLOT else []
        sent = np.concatenate((self._framing.search.bits(), *(each.sent for each in parts)))
        self._sent = dict([*self._sent.items(), (slot.start, sent)][-6:])
        value, doubt = likeliest(posteriors(channel.costs))
        if doubt < LASTING_DOUBT:
            self._new_channels = [*self._new_channels[-255:], (*divmod(value, 1 << 24), slot.start / BAUD)]
        for block in blocks:
            self._blocks = [*self._blocks[1 - FIX_BLOCKS :], block]
            frames += self._add(block)
        return Taken(SLOT, frames)

    def lose(self) -> list[Found]:
        self._blocks, self._new_channels = [], []
        return self._finish()

    def _add(self, block: Block) -> list[Found]:
        if not self._second:
            misfits = [each.costs[-1, k] for k, each in enumerate(self._blocks) if each.evidence > 0]
            if len(misfits) == FIX_BLOCKS and sum(misfits) < MISNUMBERED:
                self._second = self._read(self._blocks)
            return []
        if len(self._second.blocks) < DATE_BLOCK:
            self._second.blocks.append(block)
            return []
        if block.costs[-1].argmin() == DATE_BLOCK:  # it is left out where the next fix is due
            self._second.blocks.append(block)
            self._set_the_clock(self._second)
        return self._finish()

    def _read(self, blocks: list[Block]) -> Second | None:
        time = blocks[0].slot.start / BAUD
        mode, doubt = self._mode.hear(blocks[0].costs[4:6], time)
        *costs, clock = (blocks[k].costs[digit:] for k, digit in LAYOUTS.get(mode, _OLDER))
        motion = [number.hear(each[:4], time) for number, each in zip(self._motion, costs[3:], strict=True)]
        speed, heading, climb = (value / METRE for value, _ in motion)
        climb -= (climb >= 2**15 / METRE) * 2**16 / METRE
        arc, turn = speed * DEGREE / METRES_IN_A_DEGREE, math.radians(heading)
        parallel = math.cos(math.radians(self._last[0].lat if self._last else 45))
        speeds = arc * math.cos(turn), arc * math.sin(turn) / max(parallel, 0.01), climb * METRE
        place = [self._place[k].follow(costs[k][:8], time, speeds[k]) for k in range(3)]
        frame = b"".join(value.to_bytes(4) for value, _ in place)
        lat, lon, alt = FRAME.unpack(frame)
        fix = Fix(lat / DEGREE, lon / DEGREE, alt / METRE, speed, heading, climb)
        if doubt + sum(own for _, own in place) > DOUBT or not fix.fields:
            return None
        self._follow(fix, time)
        doubtful = [key for key, (_, own) in zip(Fix._fields[3:], motion, strict=True) if own > DOUBT]
        fields = self._channels.fields(time) | {k: v for k, v in fix.fields.items() if k not in doubtful}
        milliseconds, doubt = likeliest(posteriors(clock[:4]))
        return Second(frame, fields, milliseconds if doubt < DOUBT else None, list(blocks))

    def _follow(self, fix: Fix, time: float) -> None:
        last, then = self._last or (fix, time)
        if math.hypot(fix.lat - last.lat, fix.lon - last.lon) > FASTEST * min(time - then, 60):
            self._channels, self._epoch = Channels(), None
        for each in self._new_channels:
            self._channels.add(*each)
        self._last, self._new_channels = (fix, time), []

    def _set_the_clock(self, second: Second) -> None:
        date, doubt = likeliest(posteriors(second.blocks[-1].costs[:8]))
        if doubt < LASTING_DOUBT and second.milliseconds is not None:
            with suppress(ValueError, OverflowError):
                minute = datetime(
                    date >> 20, date >> 16 & 15, date >> 11 & 31, date >> 6 & 31, date & 63, 0, 0, UTC
                )
                self._epoch = minute + timedelta(milliseconds=second.milliseconds) - _age(second)

    def _time(self, second: Second) -> dict[str, str]:
        """Its milliseconds, in the minute that the stream has reached."""
        if not self._epoch or second.milliseconds is None:
            return {}
        about = self._epoch + _age(second)
        ahead = (second.milliseconds / 1000 - about.second - about.microsecond / 1e6 + 30) % 60 - 30
        return {"time": time_text(about + timedelta(seconds=ahead))} if abs(ahead) < 15 else {}

    def _finish(self) -> list[Found]:
        if not (second := self._second):
            return []
        self._second, first, last = None, second.blocks[0], second.blocks[-1]
        slots = list({each.slot.start: each.slot for each in second.blocks}.values())
        sent = np.concatenate([self._sent[each.start] for each in slots])
        sent = sent[first.part.start : len(sent) - SLOT + last.part.stop]
        named = {key: second.fields[key] for key in ("model", "serial") if key in second.fields}
        total = sum(each.evidence for each in second.blocks[:FIX_BLOCKS])
        fields = named | self._time(second) | second.fields
        return [self._framing.found(second.frame, slots, sent, total, fields, first.part.start)]


def _age(second: Second) -> timedelta:
    return timedelta(seconds=second.blocks[0].slot.start / BAUD)


def _manchester(bits: Bits) -> Bits:
    return np.stack((1 - bits, bits), axis=1).ravel()


def _symbols(digits: str) -> Bits:
    return _manchester(HAMMING.words[[int(digit, 16) for digit in digits]].T.ravel())


_EXAMPLE_CHANNELS = "0BC40F0", "1A89010", "26C8D00", "3B83D30", "47A8EC0", "5A00000", "6100001"


def _example_blocks(frame: bytes, time: datetime, fix: Fix) -> list[str]:
    date = time.year << 20 | time.month << 16 | time.day << 11 | time.hour << 6 | time.minute
    moves = (f"{frame[4 * k : 4 * k + 4].hex()}{round(METRE * fix[3 + k]):04x}" for k in range(3))
    data = ["000002", f"{1000 * time.second:012x}", *moves, "", "", "", f"{date:08x}"]
    return [f"{each:0<12}{number}" for number, each in enumerate(data)] + ["F".zfill(13)]
