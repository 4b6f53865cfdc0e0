"""A stream of line symbols in, CRC-valid frames out."""

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import linecode
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.ax25.repair import likely_errors
from pfdemod.protocols.framings.framing import Found

HISTORY = linecode.MEMORY
FLAG_BITS = len(hdlc.FLAG)
HOPELESS = 8  # expected wrong symbols, beyond which a frame is not worth repairing


class Deframer:
    """Takes each symbol's llr, in either polarity. Indices count from the first symbol that it was given."""

    def __init__(self, scrambled: bool, repair: bool = False) -> None:
        self._scrambled, self._repair = scrambled, repair
        self._held = np.full(HISTORY, -np.inf, np.float32)  # from a little before the last flag
        self._first = -HISTORY

    def push(self, llr: Floats) -> list[Found]:
        llr = np.concatenate((self._held, llr))
        symbols = (llr > 0).view(np.uint8)
        bits, gaps, last_flag = self._scan(symbols)
        frames = []
        for start, stop in gaps:
            if data := hdlc.unstuff(bits[start:stop]):
                frames.append(Found(data, self._first + start, symbols[start:stop]))
            elif self._repair:
                before = start - FLAG_BITS - HISTORY
                frames += self._mend(llr[before : stop + FLAG_BITS], self._first + before)

        if last_flag is None or len(llr) - last_flag > hdlc.MAX_BITS + 2 * FLAG_BITS:
            last_flag = max(HISTORY, len(llr) - FLAG_BITS)
        self._held = llr[last_flag - HISTORY :].copy()
        self._first += last_flag - HISTORY
        return frames

    def _scan(self, symbols: Bits) -> tuple[Bits, list[tuple[int, int]], int | None]:
        """The bits, the gaps between flags that could hold a frame, and where the last flag starts."""
        bits = linecode.decode(symbols, self._scrambled)
        flags = hdlc.find_flags(bits[HISTORY:]) + HISTORY
        starts, stops = flags[:-1] + FLAG_BITS, flags[1:]
        fits = (stops - starts >= hdlc.MIN_BITS) & (stops - starts <= hdlc.MAX_BITS)
        gaps = list(zip(starts[fits].tolist(), stops[fits].tolist(), strict=True))
        return bits, gaps, int(flags[-1]) if len(flags) else None

    def _mend(self, llr: Floats, first: int) -> list[Found]:
        """Each trial scans the stretch anew, because an error may have hidden a flag or a stuffed bit."""
        if np.exp(-np.abs(llr)).sum() > HOPELESS:
            return []
        for errors in likely_errors(llr):
            symbols = (llr > 0).view(np.uint8)
            symbols[errors] ^= 1
            bits, gaps, _ = self._scan(symbols)
            found = [(hdlc.unstuff(bits[start:stop]), start, stop) for start, stop in gaps]
            if frames := [Found(data, first + a, symbols[a:b], len(errors)) for data, a, b in found if data]:
                return frames
        return []
