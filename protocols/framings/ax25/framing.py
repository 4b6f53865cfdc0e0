"""AX.25 as a `Framing`, and FX.25, which wraps the same HDLC bits in a Reed-Solomon word (Stensat, 2006)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding import linecode
from pfdemod.core.coding.bits import bytes_of
from pfdemod.core.coding.reed_solomon import CONVENTIONAL, FULL, ReedSolomon
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.ax25.deframer import Deframer
from pfdemod.protocols.framings.ax25.idle_flags import IdleFlags
from pfdemod.protocols.framings.ax25.monitor import has_callsigns
from pfdemod.protocols.framings.blocks import Block
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.framing import RISK, Found, Framing, Reader
from pfdemod.protocols.framings.options import option
from pfdemod.protocols.framings.several import Readers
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


@dataclass(frozen=True, kw_only=True)
class Ax25(Framing):
    name: str = "ax25"
    scrambler: str = option("none", "g3ruh")

    @property
    def line(self) -> linecode.Line:
        return linecode.packet_line(self.scrambler == "g3ruh")

    @property
    def longest(self) -> int:
        return hdlc.MAX_BITS

    def reader(self, risk: float = RISK) -> Reader:
        """A whole FX.25 frame is a plain one too, and is given as that without waiting for its parity."""
        return Readers([Deframer(self, self.line, risk), Synced.reader(self._wrapped, risk)], 8 * FULL)

    def is_well_formed(self, frame: bytes) -> bool:
        return has_callsigns(frame)

    def marker(self) -> IdleFlags:
        return IdleFlags(self.scrambler == "g3ruh")

    def encode(self, frames: Iterable[bytes]) -> Bits:
        return self.line.encode(hdlc.encode(frames))

    def with_idle(self, found: Found, count: int) -> Bits:
        idle = np.resize(hdlc.FLAG, count)
        return self.line.extend(
            found.symbols, np.concatenate((idle[::-1], hdlc.stuff(found.data), idle)), count
        )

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

    def reader(self, risk: float = RISK) -> Reader:
        return self._plain.reader(risk)

    def marker(self) -> IdleFlags:
        return self._plain.marker()

    def frame_bits(self, frame: bytes) -> Bits:
        bits = hdlc.encode([frame], flags=1)
        for number, (parity, size) in enumerate(TAGS):
            if parity == self.send_parity and 8 * size >= len(bits):
                filled = np.concatenate((bits, np.resize(hdlc.FLAG, 8 * size - len(bits))))
                return np.concatenate((self.search.bits(number), _block(number).encode(bytes_of(filled))))
        raise DataError(f"a frame of {len(frame)} bytes does not fit {self}")

    def read(self, body: Body) -> Read | None:
        block = _block(body.hit.word)
        bits = block.decode(body.llr(0, block.bit_count), body, body.causes(0, block.bit_count))
        if bits is None:
            return None
        flags = hdlc.find_flags(bits[: 8 * block.size]).tolist()
        frames = (hdlc.unstuff(bits[start + len(hdlc.FLAG) : stop]) for start, stop in pairwise(flags))
        return next((Read(frame, bits) for frame in frames if frame), None)

    @cached_property
    def _plain(self) -> Ax25:
        return Ax25(scrambler=self.scrambler)


@cache
def _block(number: int) -> Block:
    """Bytes go lowest bit first, which to the code is just another basis."""
    parity, size = list(TAGS)[number]
    return Block(size, ReedSolomon(0x11D, 1, 1, parity, CONVENTIONAL[::-1], pads_after_data=True))
