"""Symbols that are known whether or not they were decided rightly: those in the middle of a run of flags.

Two flags, four bytes and two more flags cannot hold a frame, so the four bytes are flags too. The first
is the test. No error in it can reach the flags that vouch for it, even through the descrambler.
"""

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits
from pfdemod.core.coding import linecode
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.framing import Marker

WITNESSES = (8, 48, 56)  # bits after the first flag, where the other three start
TESTED = 16 + np.arange(8)
RUN = 64


class IdleFlags(Marker):
    def __init__(self, scrambled: bool) -> None:
        self.scrambled = scrambled
        self._held = np.zeros(linecode.MEMORY, np.uint8)

    def push(self, symbols: Bits) -> NDArray[np.bool_]:
        """For each symbol that these show to be known, whether it was right."""
        symbols = np.concatenate((self._held, symbols))
        self._held = symbols[-(linecode.MEMORY + RUN - 1) :].copy()
        bits = linecode.decode(symbols, self.scrambled)[linecode.MEMORY :]
        runs = hdlc.find_flags(bits)
        is_flag = np.zeros(len(bits) + RUN, bool)
        is_flag[runs] = True
        for witness in WITNESSES:
            runs = runs[is_flag[runs + witness]]
        # Under NRZI a wrong bit marks where symbols begin, or cease, to be wrong.
        wrong = np.bitwise_xor.accumulate(bits[runs[:, None] + TESTED] ^ hdlc.FLAG, axis=1)
        right: NDArray[np.bool_] = wrong.ravel() == 0
        return right
