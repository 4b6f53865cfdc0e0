"""AX.25 as a `Framing`."""

from collections.abc import Iterable

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding import linecode
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.ax25.deframer import Deframer
from pfdemod.protocols.framings.ax25.idle_flags import IdleFlags
from pfdemod.protocols.framings.framing import Found, Framing


class Ax25(Framing):
    longest = hdlc.MAX_BITS
    risk = 2.0**-16

    def __init__(self, scrambler: str | None = None) -> None:
        self._scrambled = scrambler is not None

    def reader(self) -> Deframer:
        return Deframer(self._scrambled, repair=True)

    def marker(self) -> IdleFlags:
        return IdleFlags(self._scrambled)

    def encode(self, frames: Iterable[bytes]) -> Bits:
        return linecode.encode(hdlc.encode(frames), self._scrambled)

    def with_idle(self, found: Found, count: int) -> Bits:
        idle = np.resize(hdlc.FLAG, count)
        bits = np.concatenate((idle[::-1], hdlc.stuff(found.data), idle))
        return linecode.extend(found.symbols, bits, count, self._scrambled)
