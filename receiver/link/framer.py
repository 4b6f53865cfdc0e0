"""A stream's frames, and the accuracy that its idle symbols and sync words show."""

from typing import Any

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.decision.score import MEMORY, wilson_interval
from pfdemod.protocols.framings.framing import RISK, Found, Framing

STALE = 100_000  # symbols without a known one, after which P* is no longer of the present


class Framer:
    def __init__(self, framing: Framing, risk: float = RISK) -> None:
        self.framing, self.risk = framing, risk
        self._hits = np.empty(0, bool)
        self._age = 0
        self._last_p_star: float | None = None
        self.saw_idle = self.saw_sync = False  # in the last push
        self.begin()

    def begin(self) -> None:
        """The next symbol does not follow on from the last, and counts as the first."""
        self._reader, self._marker = self.framing.reader(self.risk), self.framing.marker()

    def push(self, llr: Floats, is_last: bool = False) -> list[Found]:
        """After the last symbols, `begin` must come."""
        idle, sightings = self._marker.push((llr > 0).view(np.uint8)), self._reader.sightings
        frames = self._reader.push(llr) + (self._reader.flush() if is_last else [])
        self.saw_idle, self.saw_sync = len(idle) > 0, self._reader.sightings > sightings
        hits = np.concatenate([idle, *(found.marks for found in frames)])
        self._hits = np.concatenate((self._hits, hits))[-MEMORY:]
        self._age = 0 if len(hits) else self._age + len(llr)
        if self._age > STALE:
            self.lose_signal()
        return frames

    def lose_signal(self) -> None:
        """What was measured so far says nothing of what comes next."""
        if len(self._hits):
            self._last_p_star, self._hits = self.p_star, self._hits[:0]

    @property
    def p_star(self) -> float | None:
        return int(np.count_nonzero(self._hits)) / len(self._hits) if len(self._hits) else None

    def accuracy(self) -> dict[str, Any]:
        """The P* keys of the stats, as far as they have a value."""
        if not len(self._hits):
            last = self._last_p_star
            return {} if last is None else {"p_star_last": last, "p_star_age": self._age}
        low, high = wilson_interval(int(np.count_nonzero(self._hits)), len(self._hits))
        return {
            "p_star": self.p_star,
            "p_star_last": self.p_star,
            "p_star_n": len(self._hits),
            "p_star_low": low,
            "p_star_high": high,
            "p_star_age": self._age,
        }


def p_star_of(demodulator: Demodulator, framer: Framer | None) -> float | None:
    """Measured on idle flags and the sync words of frames, unless the demodulator has known symbols."""
    known = demodulator.p_star
    return framer.p_star if known is None and framer else known


def stats_of(demodulator: Demodulator, framer: Framer | None) -> dict[str, Any]:
    stats = demodulator.stats()
    return stats | framer.accuracy() if framer and stats["p_star_last"] is None else stats
