"""A stream of line symbols in, CRC-valid frames out."""

from collections.abc import Callable

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import linecode
from pfdemod.core.coding.chase import likely_errors
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.framing import RISK, Found, Framing

HISTORY = linecode.MEMORY
FLAG_BITS = len(hdlc.FLAG)


class Deframer:
    """Takes each symbol's llr, in either polarity. Indices count from the first symbol that it was given."""

    sightings = 0  # a flag is too short to be told from chance

    def __init__(
        self,
        framing: Framing,
        line: linecode.Line,
        risk: float,
        sizes: range = range(hdlc.MIN_BYTES, hdlc.MAX_BYTES + 1),
        is_valid: Callable[[bytes], bool] = bool,
    ) -> None:
        self._framing, self._line, self._chances, self._is_valid = framing, line, risk / RISK, is_valid
        self._fewest_bytes, self._most_bits = sizes[0], hdlc.most_bits(sizes[-1])
        self._held = np.full(HISTORY, -np.inf, np.float32)  # from a little before the last flag
        self._first = -HISTORY

    def push(self, llr: Floats) -> list[Found]:
        llr = np.concatenate((self._held, llr))
        symbols = (llr > 0).view(np.uint8)
        bits, gaps, last_flag = self._scan(symbols)
        frames = []
        for start, stop in gaps:
            if data := self._frame(bits[start:stop]):
                frames.append(Found(data, self._first + start, symbols[start:stop], self._framing))
            elif self._chances:
                before = start - FLAG_BITS - HISTORY
                frames += self._mend(llr[before : stop + FLAG_BITS], self._first + before)

        if last_flag is None or len(llr) - last_flag > self._most_bits + 2 * FLAG_BITS:
            last_flag = max(HISTORY, len(llr) - FLAG_BITS)
        self._held = llr[last_flag - HISTORY :].copy()
        self._first += last_flag - HISTORY
        return frames

    def flush(self) -> list[Found]:
        return []

    def _frame(self, between_flags: Bits) -> bytes | None:
        data = hdlc.unstuff(between_flags, self._fewest_bytes)
        return data if data and self._is_valid(data) else None

    def _scan(self, symbols: Bits) -> tuple[Bits, list[tuple[int, int]], int | None]:
        """The bits, the gaps between flags that could hold a frame, and where the last flag starts."""
        bits = self._line.decode(symbols)
        flags = hdlc.find_flags(bits[HISTORY:]) + HISTORY
        starts, stops = flags[:-1] + FLAG_BITS, flags[1:]
        fits = (stops - starts >= hdlc.fewest_bits(self._fewest_bytes)) & (stops - starts <= self._most_bits)
        gaps = list(zip(starts[fits].tolist(), stops[fits].tolist(), strict=True))
        return bits, gaps, int(flags[-1]) if len(flags) else None

    def _mend(self, llr: Floats, first: int) -> list[Found]:
        """Each trial scans the stretch anew, because an error may have hidden a flag or a stuffed bit."""
        for errors in likely_errors(llr, self._chances):
            symbols = (llr > 0).view(np.uint8)
            symbols[errors] ^= 1
            bits, gaps, _ = self._scan(symbols)
            if frames := [
                Found(data, first + start, symbols[start:stop], self._framing, len(errors), repaired=True)
                for start, stop in gaps
                if (data := self._frame(bits[start:stop]))
            ]:
                return frames
        return []
