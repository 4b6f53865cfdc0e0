"""Two stations at once: valid frames are subtracted, and what is left is read again.

This is successive interference cancellation. It starts only when a frame's envelope shows a signal beneath.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.cleaning.subtraction import hides_something, subtract
from pfdemod.core.dsp.quality import slicer_llr
from pfdemod.core.modems.modem import Modem, Symbols, concatenated
from pfdemod.core.modems.remaking import Sent
from pfdemod.protocols.framings.framing import Found, Framing
from pfdemod.receiver.link.reading import Reading, demodulate
from pfdemod.receiver.link.segments import Piece, SegmentJoiner

# In symbols.
LONGEST = 3300  # frame that is sought beneath another: AX.25's usual 256 bytes, with a full path, stuffed
IDLE = 1024  # the most that is subtracted before and after a frame
FEWEST_TO_FIT = 96
LAYERS = 3
AT_AN_EDGE = 0.02


class Heard(NamedTuple):
    found: Found
    symbols: Symbols

    def repeats(self, other: "Heard") -> bool:
        ours, theirs = self.symbols.times, other.symbols.times
        return self.found.data == other.found.data and abs(ours[0] - theirs[0]) < (ours[-1] - ours[0]) / 2


class Collisions:
    """Times are in the modem's samples."""

    def __init__(self, modem: Modem, framing: Framing, risk: float) -> None:
        self._modem, self._framing, self._risk = modem, framing, risk
        self._pieces: deque[Piece] = deque()
        self._frames: list[Heard] = []
        self._covering: list[Heard] = []  # those with something beneath

    def uncover(self, piece: Piece, frames: list[Heard]) -> list[Heard]:
        """Take the next piece and the frames that end in it. Give any further frames that now show."""
        reach = LONGEST * self._modem.period
        self._pieces.append(piece)
        while self._pieces[0].stop < piece.start - 2 * reach:
            self._pieces.popleft()
        self._frames = [
            each for each in self._frames if each.symbols.times[-1] > self._pieces[0].start
        ] + frames
        self._covering = [each for each in self._covering if each.symbols.times[-1] > piece.start - reach]
        self._covering += filter(_hides_something, frames)
        if not self._covering:
            return []
        start = max(self._pieces[0].start, int(min(each.symbols.times[0] for each in self._covering) - reach))
        rest, layer = self._samples_from(start), self._frames
        uncovered: list[Heard] = []
        edges: list[int] = []
        for _ in range(LAYERS - 1):
            edges += [edge for frame in layer for edge in self._subtract(rest, start, frame)]
            layer = [
                each for each in self._read(rest, start, edges) if not any(map(each.repeats, self._frames))
            ]
            self._frames, uncovered = self._frames + layer, uncovered + layer
            if not any(map(_hides_something, layer)):
                break
        return uncovered

    def _samples_from(self, start: int) -> NDArray[Any]:
        pieces = [piece for piece in self._pieces if piece.stop > start]
        loudest = max(piece.scale for piece in pieces)
        return np.concatenate(
            [p.samples[:, max(start - p.start, 0) :] * (p.scale / loudest) for p in pieces], 1
        )

    def _subtract(self, rest: NDArray[Any], origin: int, frame: Heard) -> Iterator[int]:
        """Yields where in `rest` the transmission began and ended."""
        count = len(frame.symbols.times)
        period, first = np.polyfit(np.arange(count) + IDLE, frame.symbols.times - origin, 1).tolist()
        # Of the frame and its idle symbols, those that lie in `rest`.
        low = max(0, int(np.ceil(-first / period)))
        high = min(count + 2 * IDLE, int((rest.shape[1] - first) / period))
        certain = slice(max(IDLE, low) - low, min(IDLE + count, high) - low)
        if certain.stop - certain.start < FEWEST_TO_FIT:
            return
        start = max(0, int(first + (low - 0.5) * period))
        symbols = 2 * frame.found.framing.with_idle(frame.found, IDLE)[low:high].astype(np.float32) - 1
        carrier = float(frame.symbols.carrier.mean()) * period / self._modem.period
        sent = Sent(symbols, certain, first + low * period - start, period, carrier)
        in_samples = slice(*(int(sent.start + k * period) for k in (certain.start, certain.stop - 1)))
        for row in rest[:, start : int(first + high * period)]:
            yield from (
                start + edge for edge in subtract(row, self._modem.remake(row, sent), in_samples, period)
            )

    def _read(self, rest: NDArray[Any], origin: int, edges: list[int]) -> list[Heard]:
        modem, channels = self._modem, 1 if rest.dtype.kind == "f" else 2 * len(rest)
        joiner = SegmentJoiner(modem, channels, lambda clean, _: Reading(demodulate(modem, clean), clean))
        pieces = joiner.push(np.ascontiguousarray(rest.T).view(np.float32)) + joiner.flush()
        if not pieces:
            return []
        symbols = concatenated([piece.symbols for piece in pieces])
        llr = slicer_llr(symbols.soft)
        for edge in edges:  # no model fits a sender's switching, so repair is told to look there first
            llr[np.abs(symbols.times - edge) < modem.period] *= AT_AN_EDGE
        symbols = symbols._replace(times=symbols.times + origin)
        found = self._framing.reader(self._risk).push(llr)
        return [Heard(each, symbols.rows(each.start, each.stop)) for each in found]


def _hides_something(frame: Heard) -> bool:
    return hides_something(frame.symbols.envelope, frame.found.symbols)
