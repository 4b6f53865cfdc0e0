"""A receiver's frames, and the accuracy that its flags show."""

from typing import Any

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.decision.score import MEMORY, wilson_interval
from pfdemod.protocols.framings.ax25.deframer import Deframer, Frame
from pfdemod.protocols.framings.ax25.idle_flags import IdleFlags


class Framer:
    """Reads the demodulator's decisions and, behind a front end, a plain slicer's too.

    Only one of the two is repaired, which keeps the risk of a false frame down. Where there is a slicer it is
    that one, because its llr follows the noise of each burst.
    """

    def __init__(self, scrambled: bool, with_slicer: bool) -> None:
        self._scrambled, self._with_slicer = scrambled, with_slicer
        self.frames = self.repaired = 0
        self._hits = np.empty(0, bool)
        self._age = 0
        self.begin()

    def begin(self) -> None:
        """The next symbol does not follow on from the last, and counts as the first."""
        self._decided = Deframer(self._scrambled, repair=not self._with_slicer)
        self._sliced = Deframer(self._scrambled, repair=True)
        self._flags = IdleFlags(self._scrambled)
        self._last_stop = 0

    def push(self, llr: Floats, slicer_llr: Floats | None = None) -> list[Frame]:
        hits = self._flags.push((llr > 0).view(np.uint8))
        self._hits = np.concatenate((self._hits, hits))[-MEMORY:]
        self._age = 0 if len(hits) else self._age + len(llr)

        found = self._decided.push(llr) + ([] if slicer_llr is None else self._sliced.push(slicer_llr))
        frames = []
        for frame in sorted(found, key=lambda frame: (frame.start, frame.repaired)):
            if frame.start >= self._last_stop:
                frames.append(frame)
                self._last_stop = frame.stop
        self.frames += len(frames)
        self.repaired += sum(frame.repaired for frame in frames)
        return frames

    @property
    def p_star(self) -> float | None:
        return int(np.count_nonzero(self._hits)) / len(self._hits) if len(self._hits) else None

    def accuracy(self) -> dict[str, Any]:
        """The P* keys of the stats, once there are known symbols."""
        low, high = wilson_interval(int(np.count_nonzero(self._hits)), len(self._hits))
        return {
            "p_star": self.p_star,
            "p_star_n": len(self._hits),
            "p_star_low": low,
            "p_star_high": high,
            "p_star_age": self._age,
        }
