"""The sliding window of known symbols."""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Doubles


class Known(NamedTuple):
    """Known symbols, oldest first."""

    samples: Doubles  # (n, channels), all finite
    bits: Bits  # (n,)


def joined(parts: list[Known]) -> Known:
    return Known(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


class Window:
    """The newest `capacity` known symbols, always in one piece: a slice that moves along a longer array."""

    def __init__(self, capacity: int, channels: int) -> None:
        self.capacity = capacity
        self.ones = 0
        self._samples, self._bits = np.empty((0, channels)), np.empty(0, np.uint8)
        self._start = self._end = 0

    def __len__(self) -> int:
        return self._end - self._start

    @property
    def samples(self) -> Doubles:
        return self._samples[self._start : self._end]

    @property
    def bits(self) -> Bits:
        return self._bits[self._start : self._end]

    @property
    def zeros(self) -> int:
        return self._end - self._start - self.ones

    @property
    def minority(self) -> int:
        return min(self.ones, self.zeros)

    def newest(self, count: int | None = None) -> Known:
        """Views, valid until the window next moves."""
        rows = slice(self._start if count is None else max(self._start, self._end - count), self._end)
        return Known(self._samples[rows], self._bits[rows])

    def extend(self, known: Known) -> Known:
        """Add symbols; return those that this pushes out, valid until the next call."""
        count = len(known.bits)
        if self._end + count > len(self._bits):
            self._make_room(count)
        added = slice(self._end, self._end + count)
        self._samples[added], self._bits[added] = known
        self._end += count
        self.ones += int(np.count_nonzero(known.bits))
        return self.keep_newest(self.capacity)

    def keep_newest(self, count: int) -> Known:
        """Drop all the others, and return them."""
        dropped = slice(self._start, max(self._start, self._end - count))
        self._start = dropped.stop
        self.ones -= int(np.count_nonzero(self._bits[dropped]))
        return Known(self._samples[dropped], self._bits[dropped])

    def thinned(self, most: int) -> Known:
        """At most this many symbols, picked at random but repeatably, with a rare class kept whole."""
        if len(self) <= most:
            return self.newest()
        rows = np.random.default_rng(0).permutation(len(self))
        ones = self.bits[rows] == 1
        rows = np.sort(np.r_[rows[ones][: most // 2], rows[~ones][: most // 2]])
        return Known(self.samples[rows], self.bits[rows])

    def _make_room(self, count: int) -> None:
        samples, bits, size = self.samples, self.bits, len(self)
        if 3 * (size + count) > 2 * len(self._bits):
            self._samples = np.empty((2 * (size + count), samples.shape[1]))
            self._bits = np.empty(2 * (size + count), np.uint8)
        self._samples[:size], self._bits[:size] = samples, bits
        self._start, self._end = 0, size
