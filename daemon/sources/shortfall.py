"""Samples that a radio lost without a word. None of them numbers its samples, so only the clock can tell."""

import math

SPAN_SECONDS = 1.0  # in which at least one block should come with no delay
JITTER_SECONDS = 0.1
DRIFT = 1e-3  # that is forgiven: ten times a poor crystal's


class Shortfall:
    """Watches the least delay of the samples in each span. It rises only if some are missing."""

    def __init__(self, rate: float) -> None:
        self._rate, self._samples = rate, 0
        self._explained = self._least = math.inf  # delays, from an arbitrary zero
        self._span_ends: float | None = None
        self._last = -math.inf

    def see(self, count: int, now: float) -> int:
        """So many samples came at this time, in seconds. Returns how many are newly known to be missing."""
        self._samples += count
        if self._span_ends is None or now - self._last > SPAN_SECONDS:  # a backlog may follow a pause
            self._span_ends = now + SPAN_SECONDS
            self._explained, self._least = min(self._explained, self._least), math.inf
        self._least, self._last = min(self._least, now - self._samples / self._rate), now
        if now < self._span_ends:
            return 0
        least, self._least, self._span_ends = self._least, math.inf, now + SPAN_SECONDS
        if (late := least - self._explained) > JITTER_SECONDS:
            self._explained = least
            return round(late * self._rate)
        self._explained = min(least, self._explained + DRIFT * SPAN_SECONDS)
        return 0
