"""Vaisala's RS41: a frame each second, at 4800 baud.

A header of 8 bytes is followed by the parity of two Reed-Solomon words, and then by their data, byte for byte
in turn. All of it is whitened, and sent from the lowest bit up.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from pfdemod.core.arrays import Bits, Floats, Indices
from pfdemod.core.coding import soft_reed_solomon
from pfdemod.core.coding.bits import bits_of, hex_bits, signs
from pfdemod.core.coding.reed_solomon import ReedSolomon
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.slotted import Follower, Slot, Slotted, Taken
from pfdemod.protocols.framings.sondes import rs41_blocks
from pfdemod.protocols.framings.sondes.fix import example_second
from pfdemod.protocols.framings.sondes.rs41_blocks import FILLER, SIZES, STATUS, Telemetry, blocks_in

CODE = ReedSolomon(0x11D, 0, 1, 24)
HEADER = bytes.fromhex("8635F44093DF1A60")
DATA_START = len(HEADER) + 2 * CODE.parity
PREAMBLE = hex_bits("55" * 40)
SIGHTED = 30.0  # bits of evidence in a header
FORGETTING = 0.9  # for each frame, of how often a bit has changed
RAREST_CHANGE = 0.002


@dataclass(frozen=True, kw_only=True)
class Rs41(Slotted):
    name: str = "rs41"

    met_on = (("fsk", 4800),)
    pause = 5
    search = SyncSearch((0x086D53884469481F,), 64, 1e-7)
    slot_length = 8 * (DATA_START + max(SIZES.values())) + 8  # a byte more, as no frame follows at once

    @property
    def longest(self) -> int:
        return self.slot_length + 64

    @property
    def is_coded(self) -> bool:
        return True

    def follower(self, risk: float) -> Follower:
        return Frames(self, risk)

    def carrying(self, packet: bytes) -> bytes:
        return rs41_blocks.example_frame(example_second(packet))

    def encode(self, frames: Iterable[bytes]) -> Bits:
        sent = (bits for frame in frames for bits in (PREAMBLE, _on_air(_with_parity(frame))))
        return np.concatenate((*sent, PREAMBLE[:64]))

    def warm_up(self) -> None:
        super().warm_up()
        soft_reed_solomon.warm_up(CODE)


class Habits:
    """Most bits are as in the last frame. How seldom each has changed says how far to trust that."""

    def __init__(self, frame: bytes) -> None:
        self._bits, self._count = bits_of(frame), 1.0
        changes = np.full((len(frame), 8), 0.3, np.float32)
        for kind, data in blocks_in(frame):
            changes[data.start - 2 : data.stop + 2 if kind == FILLER else data.start] = 0
            if kind == STATUS:
                changes[data.start + 2 : data.start + 10] = 0  # the serial number
        self._changes = changes.ravel()

    def learn(self, frame: bytes) -> None:
        bits = bits_of(frame)
        self._changes = FORGETTING * self._changes + (bits != self._bits)
        self._bits, self._count = bits, FORGETTING * self._count + 1

    @property
    def llr(self) -> Floats:
        chance = (self._changes / self._count).clip(RAREST_CHANGE, 0.5)
        llr: Floats = signs(self._bits) * np.log((1 - chance) / chance)
        return llr


class Frames(Follower):
    def __init__(self, framing: Rs41, risk: float) -> None:
        self._framing, self._risk, self._telemetry = framing, risk, Telemetry()
        self._habits: dict[int, Habits] = {}  # by the frame's size

    def hear(self, slot: Slot) -> Taken:
        llr = (slot.llr * -signs(_mask(len(slot.llr)))).reshape(-1, 8)[:, ::-1]  # a row for each byte
        size = SIZES[max(SIZES, key=lambda first: float(llr[DATA_START] @ signs(bits_of(bytes([first])))))]
        llr = llr[: DATA_START + size]
        whole, total = self._mended(llr, self._habits.get(size))
        frame = whole[DATA_START:]
        if not (fields := self._telemetry.fields(frame)):
            return Taken(self._framing.search.length * (slot.of_sync > SIGHTED))
        if size in self._habits:
            self._habits[size].learn(frame)
        else:
            self._habits[size] = Habits(frame)
        sent = _on_air(whole)
        return Taken(len(sent), [self._framing.found(frame, [slot], sent, slot.of_sync + total, fields)])

    def _mended(self, llr: Floats, habits: Habits | None) -> tuple[bytes, float]:
        """The whole frame and its evidence, or nothing. Habits would mislead about another sonde."""
        versions = [llr]
        if habits:
            versions.insert(0, np.vstack((llr[:DATA_START], llr[DATA_START:] + habits.llr.reshape(-1, 8))))
        whole, total = np.frombuffer(HEADER.ljust(len(llr)), np.uint8).copy(), 0.0
        for places in _words(len(llr)):
            tries = (soft_reed_solomon.decode(CODE, each[places].ravel(), self._risk) for each in versions)
            if not (decoded := next(filter(None, tries), None)):
                return b"", 0
            whole[places], total = decoded.word, total - math.log2(decoded.chance)
        return whole.tobytes(), total


@cache
def _words(length: int) -> list[Indices]:
    """Where the bytes of each lie in a whole frame. A word's lowest powers are sent first."""
    parities = np.arange(len(HEADER), DATA_START).reshape(2, -1)
    return [np.concatenate((parities[k], np.arange(DATA_START + k, length, 2)))[::-1] for k in (0, 1)]


def _with_parity(frame: bytes) -> bytes:
    if not frame or SIZES.get(frame[0]) != len(frame):
        raise DataError("an RS41's frame is 264 bytes that start with 0F, or 462 that start with F0")
    whole = np.frombuffer(HEADER.ljust(DATA_START) + frame, np.uint8).copy()
    for places in _words(len(whole)):
        whole[places] = CODE.encode(whole[places[: -CODE.parity]])
    return whole.tobytes()


def _on_air(whole: bytes) -> Bits:
    return np.unpackbits(np.frombuffer(whole, np.uint8), bitorder="little") ^ _mask(8 * len(whole))


@cache
def _mask(count: int) -> Bits:
    """It repeats after 64 bytes. From the ninth on, they come from a shift register of bytes."""
    mask = list(bytes.fromhex("96833E51B14908983205590EF944C6262160C2EA795D6DA1"))
    while len(mask) < 64:
        mask.append(mask[-16] ^ mask[-14] ^ mask[-12] ^ mask[-10])
    return np.resize(np.unpackbits(np.array(mask, np.uint8), bitorder="little"), count)
