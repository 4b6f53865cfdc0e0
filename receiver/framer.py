"""A stream's frames, their count, and the accuracy that its idle symbols show."""

from typing import Any

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.decision.score import MEMORY, wilson_interval
from pfdemod.protocols.framings.framing import Found, Framing


class Framer:
    def __init__(self, framing: Framing) -> None:
        self.framing = framing
        self.frames = self.repaired = 0
        self._hits = np.empty(0, bool)
        self._age = 0
        self.begin()

    def begin(self) -> None:
        """The next symbol does not follow on from the last, and counts as the first."""
        self._reader, self._marker = self.framing.reader(), self.framing.marker()

    def push(self, llr: Floats) -> list[Found]:
        hits = self._marker.push((llr > 0).view(np.uint8))
        self._hits = np.concatenate((self._hits, hits))[-MEMORY:]
        self._age = 0 if len(hits) else self._age + len(llr)
        found = self._reader.push(llr)
        self.count(found)
        return found

    def count(self, found: list[Found]) -> None:
        self.frames += len(found)
        self.repaired += sum(each.corrected > 0 for each in found)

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
