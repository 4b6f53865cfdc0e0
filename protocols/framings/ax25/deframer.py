"""A stream of line symbols in, CRC-valid HDLC frames out, each under the framing that suits it best."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import chase, linecode
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.framing import RISK, Due, Found, Framing, Reader, Sought
from pfdemod.protocols.framings.several import Readers

HISTORY = linecode.MEMORY
FLAG_BITS = len(hdlc.FLAG)
LEAD_IN = 64  # bits before the opening flag, which a framing may weigh
STEADY = 16  # symbols alike, which are a carrier or silence rather than data
# Evidence: the opening flag, a closing one before any abort, a whole number of bytes, and the CRC.
BARE = 8 + 1 + 3 + hdlc.CRC_BITS
FEWEST_REPAIRED = hdlc.fewest_bits(8)  # in a shorter frame, many sets of four wrong bits pass the CRC


class BetweenFlags(Framing):
    """What a `Deframer` asks of a framing."""

    @property
    @abstractmethod
    def line(self) -> linecode.Line: ...

    @property
    @abstractmethod
    def sizes(self) -> range:
        """In bytes, without the CRC."""

    @abstractmethod
    def structure(self, frame: bytes, lead_in: Floats) -> float | None:
        """The evidence in a frame's bytes and in the bits before its flag. None if it cannot be one."""

    @property
    def longest(self) -> int:
        return hdlc.most_bits(self.sizes[-1])

    def sought(self, risk: float) -> Iterator[Sought[Framing]]:
        yield Sought(self, risk, _plan, self.line)

    def reader(self, risk: float = RISK) -> Reader:
        return Readers(self, risk)

    def warm_up(self) -> None:
        chase.warm_up()


class Deframer:
    """Takes each symbol's llr, in either polarity. Indices count from the first symbol that it was given."""

    sightings = 0  # a flag is too short to be told from chance

    def __init__(self, framings: Sequence[BetweenFlags], risk: float) -> None:
        """They have one line code."""
        self._framings, self._line, self._chances = framings, framings[0].line, risk / RISK
        self._fewest_bytes = min(each.sizes[0] for each in framings)
        self._most_bits = max(each.longest for each in framings)
        self._held = np.full(LEAD_IN + HISTORY, -np.inf, np.float32)  # and then from the last flag on
        self._first = -len(self._held)

    def push(self, llr: Floats) -> list[Due]:
        llr = np.concatenate((self._held, llr))
        symbols = (llr > 0).view(np.uint8)
        bits, gaps, last_flag = self._scan(symbols, LEAD_IN + HISTORY)
        frames = []
        for start, stop in gaps:
            if data := hdlc.unstuff(bits[start:stop], self._fewest_bytes):
                found = self._named(data, llr, start, symbols[start:stop])
            else:
                found = self._mend(llr, start, stop)
            frames += [Due(self._first + stop + FLAG_BITS, each) for each in found]

        if last_flag is None or len(llr) - last_flag > self._most_bits + 2 * FLAG_BITS:
            last_flag = max(LEAD_IN + HISTORY, len(llr) - FLAG_BITS)
        self._held = llr[last_flag - LEAD_IN - HISTORY :].copy()
        self._first += last_flag - LEAD_IN - HISTORY
        return frames

    def flush(self) -> list[Due]:
        return []

    def _scan(self, symbols: Bits, first: int) -> tuple[Bits, list[tuple[int, int]], int | None]:
        """The bits, the gaps between flags that could hold a frame, and where the last flag starts."""
        bits = self._line.decode(symbols)
        flags = hdlc.find_flags(bits[first:]) + first
        starts, stops = flags[:-1] + FLAG_BITS, flags[1:]
        fits = (stops - starts >= hdlc.fewest_bits(self._fewest_bytes)) & (stops - starts <= self._most_bits)
        gaps = list(zip(starts[fits].tolist(), stops[fits].tolist(), strict=True))
        return bits, gaps, int(flags[-1]) if len(flags) else None

    def _mend(self, llr: Floats, start: int, stop: int) -> list[Found]:
        """Each trial scans the stretch anew, because an error may have hidden a flag or a stuffed bit."""
        if not self._chances or stop - start < FEWEST_REPAIRED:
            return []
        origin = start - FLAG_BITS - HISTORY
        stretch = llr[origin : stop + FLAG_BITS]
        for trial, errors in enumerate(chase.likely_errors(stretch, self._chances), start=2):
            symbols = (stretch > 0).view(np.uint8)
            symbols[errors] ^= 1
            bits, gaps, _ = self._scan(symbols, HISTORY)
            if frames := [
                found
                for a, b in gaps
                if b - a >= FEWEST_REPAIRED and (data := hdlc.unstuff(bits[a:b], self._fewest_bytes))
                for found in self._named(data, llr, origin + a, symbols[a:b], len(errors), trial)
            ]:
                return frames
        return []

    def _named(
        self, data: bytes, llr: Floats, start: int, symbols: Bits, corrected: int = 0, trial: int = 1
    ) -> list[Found]:
        """The frame under the framing with the most evidence, if any can have it."""
        before = llr[start - FLAG_BITS - LEAD_IN - self._line.memory : start - FLAG_BITS]
        lead_in = self._line.soften(_without_steady_runs(before))
        weighed = [
            (structure, str(each), each)
            for each in self._framings
            if len(data) in each.sizes and (structure := each.structure(data, lead_in)) is not None
        ]
        if not weighed:
            return []
        structure, _, framing = max(weighed, key=lambda each: each[:2])
        total = BARE + structure + evidence.of_trials(trial)
        return [Found(data, self._first + start, symbols, framing, corrected, trial > 1, evidence=total)]


def _without_steady_runs(llr: Floats) -> Floats:
    runs = np.cumsum(np.diff(llr > 0, prepend=False))
    return np.where(np.bincount(runs)[runs] < STEADY, llr, np.float32(0))


def _plan(sought: Sequence[Sought[BetweenFlags]]) -> partial[Deframer]:
    """A damaged frame is repaired once for them all."""
    return partial(Deframer, [each.framing for each in sought], max(each.risk for each in sought))
