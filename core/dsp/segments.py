"""Cutting a stream into overlapping segments, at places that do not depend on how it arrived."""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Floats


class Segment(NamedTuple):
    samples: Floats  # (n, channels), margins included
    start: int  # the index of samples[0] in the stream
    core_end: int  # the segment answers for the stream up to here


class Segmenter:
    def __init__(self, core: int, margin: int) -> None:
        self._core, self._margin = core, margin
        self._held: list[Floats] = []
        self._last: Segment | None = None
        self._start, self._end, self._core_end = 0, 0, core

    def push(self, samples: Floats) -> list[Segment]:
        """Takes ownership of `samples`."""
        self._held.append(samples)
        self._end += len(samples)
        if self._end < self._core_end + self._margin:
            return []
        held, first = np.concatenate(self._held), self._start
        segments = []
        while (stop := self._core_end + self._margin) <= self._end:
            segments.append(Segment(held[self._start - first : stop - first], self._start, self._core_end))
            self._start = self._core_end - self._margin
            self._core_end += self._core
        self._last = segments[-1]
        self._held = [held[self._start - first :].copy()]
        return segments

    def flush(self) -> list[Segment]:
        """The rest of the stream, reaching back far enough to be as long as any. Indices then start anew."""
        parts, start = self._held, self._start
        if last := self._last:
            start = max(last.start, self._end - self._core - 2 * self._margin)
            parts = [last.samples[start - last.start : self._start - last.start], *parts]
        rest = [Segment(np.concatenate(parts), start, self._end)] if parts else []
        self._held, self._last = [], None
        self._start, self._end, self._core_end = 0, 0, self._core
        return rest
