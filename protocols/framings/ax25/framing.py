"""HDLC of any content; AX.25; and FX.25, which wraps the same bits in a Reed-Solomon word (Stensat, 2006)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import linecode
from pfdemod.core.coding.bits import bytes_of
from pfdemod.core.coding.reed_solomon import CONVENTIONAL, ReedSolomon
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.ax25.deframer import BetweenFlags
from pfdemod.protocols.framings.ax25.idle_flags import IdleFlags
from pfdemod.protocols.framings.ax25.monitor import callsign_evidence
from pfdemod.protocols.framings.blocks import Block
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.framing import Found, Framing, Sought
from pfdemod.protocols.framings.options import option
from pfdemod.protocols.framings.synced import Synced

# By parity bytes and data bytes.
TAGS = {
    (16, 32): 0x8F056EB4369660EE,
    (16, 64): 0xC7DC0508F3D9B09E,
    (16, 128): 0x26FF60A600CC8FDE,
    (16, 239): 0xB74DB7DF8A532F3E,
    (32, 32): 0xDBF869BD2DBB1776,
    (32, 64): 0x1EB7B9CDBC09C00E,
    (32, 128): 0xFF94DC634F1CFF4E,
    (32, 223): 0x6E260B1AC5835FAE,
    (64, 64): 0x4A4ABEC4A724B796,
    (64, 128): 0xAB69DB6A543188D6,
    (64, 191): 0x3ADB0C13DEAE2836,
}
TAG_BITS = 64
FALSE_TAGS = 1e-7  # for each symbol of noise, and each tag
FEWEST_BYTES = 2  # in any HDLC frame: an address and a control byte
IDLE = hdlc.FLAG, np.ones(1, np.uint8)  # what HDLC may repeat between frames
LIKE_FLAGS = 2 / 3  # of the bits


@dataclass(frozen=True, kw_only=True)
class Hdlc(BetweenFlags):
    name: str = "hdlc"
    scrambler: str = option("none", "g3ruh")

    @property
    def line(self) -> linecode.Line:
        return linecode.packet_line(self.scrambler == "g3ruh")

    @property
    def sizes(self) -> range:
        return range(FEWEST_BYTES, hdlc.MAX_BYTES + 1)

    def structure(self, frame: bytes, lead_in: Floats) -> float:
        """An idle line before it vouches for a frame, unless that may be just some damaged flags."""
        if len(frame) < hdlc.MIN_BYTES:
            bits = hdlc.stuff(frame)
            if np.mean(bits == np.resize(hdlc.FLAG, len(bits))) > LIKE_FLAGS:
                return 0
        return evidence.of_lead_in(lead_in, *IDLE)

    def marker(self) -> IdleFlags:
        return IdleFlags(self.scrambler == "g3ruh")

    def encode(self, frames: Iterable[bytes]) -> Bits:
        return self.line.encode(hdlc.encode(frames))

    def with_idle(self, found: Found, count: int) -> Bits:
        idle = np.resize(hdlc.FLAG, count)
        return self.line.extend(
            found.symbols, np.concatenate((idle[::-1], hdlc.stuff(found.data), idle)), count
        )


@dataclass(frozen=True, kw_only=True)
class Ax25(Hdlc):
    """Satellites bend the rules for addresses, so call signs count for a frame, and none are demanded."""

    name: str = "ax25"

    @property
    def sizes(self) -> range:
        return range(hdlc.MIN_BYTES, hdlc.MAX_BYTES + 1)

    def structure(self, frame: bytes, lead_in: Floats) -> float:
        return super().structure(frame, lead_in) + evidence.if_usual(callsign_evidence(frame), 0.5)

    def sought(self, risk: float) -> Iterator[Sought[Framing]]:
        """A whole FX.25 frame is a plain one too, and is given as that without waiting for its parity."""
        yield from super().sought(risk)
        yield from Synced.sought(self._wrapped, risk)

    def warm_up(self) -> None:
        self._wrapped.warm_up()

    @cached_property
    def _wrapped(self) -> "Fx25":
        return Fx25(scrambler=self.scrambler)


@dataclass(frozen=True, kw_only=True)
class Fx25(Synced):
    """It differs from `Ax25` only in what it sends."""

    name: str = "fx25"
    nrzi: bool = True
    scrambler: str = option("none", "g3ruh")
    send_parity: int = option(16, numbers=range(16, 65))

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.send_parity, 64) not in TAGS:
            raise SettingsError(f"send-parity cannot be {self.send_parity}. Give 16, 32 or 64.")

    @property
    def line(self) -> linecode.Line:
        return self._plain.line

    @property
    def idle(self) -> Bits:
        return hdlc.FLAG

    @cached_property
    def search(self) -> SyncSearch:
        lowest_first = tuple(int(f"{tag:064b}"[::-1], 2) for tag in TAGS.values())
        return SyncSearch(lowest_first, TAG_BITS, FALSE_TAGS, self.line)

    @property
    def longest(self) -> int:
        return self._plain.longest

    def sought(self, risk: float) -> Iterator[Sought[Framing]]:
        return self._plain.sought(risk)

    def marker(self) -> IdleFlags:
        return self._plain.marker()

    def frame_bits(self, frame: bytes) -> Bits:
        bits = hdlc.encode([frame], flags=1)
        for number, (parity, size) in enumerate(TAGS):
            if parity == self.send_parity and 8 * size >= len(bits):
                filled = np.concatenate((bits, np.resize(hdlc.FLAG, 8 * size - len(bits))))
                return np.concatenate((self.search.bits(number), _block(number).encode(bytes_of(filled))))
        raise DataError(f"a frame of {len(frame)} bytes does not fit {self}")

    def read(self, body: Body) -> list[Read]:
        block = _block(body.hit.word)
        if not (mended := block.decode(body.llr(0, block.bit_count), body, body.causes(0, block.bit_count))):
            return []
        bits = mended.bits
        flags = hdlc.find_flags(bits[: 8 * block.size]).tolist()
        frames = (hdlc.unstuff(bits[start + len(hdlc.FLAG) : stop]) for start, stop in pairwise(flags))
        return [Read(frame, bits, mended.evidence + hdlc.CRC_BITS) for frame in frames if frame][:1]

    @cached_property
    def _plain(self) -> Ax25:
        return Ax25(scrambler=self.scrambler)


@cache
def _block(number: int) -> Block:
    """Bytes go lowest bit first, which to the code is just another basis."""
    parity, size = list(TAGS)[number]
    return Block(size, ReedSolomon(0x11D, 1, 1, parity, CONVENTIONAL[::-1], pads_after_data=True))
