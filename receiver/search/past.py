"""A channel's newest samples, kept so that a trial which opens late can still hear how a burst began."""

from collections import deque
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission

MOST_SECONDS, MOST_SAMPLES, FEWEST_SECONDS = 16, 1 << 21, 3


class Past:
    def __init__(self, rate: float, fewest_seconds: float = FEWEST_SECONDS) -> None:
        self._parts: deque[Floats] = deque()
        self._kept = round(max(min(MOST_SECONDS * rate, MOST_SAMPLES), fewest_seconds * rate))
        self.start = self.stop = 0

    def __deepcopy__(self, memo: object) -> "Past":
        """No part is ever changed, so a copy shares them."""
        twin = copy(self)
        twin._parts = self._parts.copy()
        return twin

    @property
    def horizon(self) -> int:
        """What lies before it may be forgotten."""
        return self.stop - self._kept

    def extend(self, samples: Floats) -> None:
        """Takes ownership of `samples`."""
        self._parts.append(samples)
        self.stop += len(samples)

    def forget(self) -> None:
        while self._parts and self.start + len(self._parts[0]) < self.horizon:
            self.start += len(self._parts.popleft())

    def clipped(self, emission: Emission) -> Emission:
        return emission._replace(start=max(emission.start, self.start), stop=min(emission.stop, self.stop))

    def between(self, start: int, stop: int) -> Floats:
        pieces, end = [self._parts[-1][:0]], self.stop
        for part in reversed(self._parts):
            if end <= start:
                break
            end -= len(part)
            pieces.append(part[max(start - end, 0) : max(stop - end, 0)])
        return np.concatenate(pieces[::-1])

    def first_antenna(self, span: range) -> NDArray[Any]:
        samples = self.between(span.start, span.stop)
        return (samples.view(np.complex64) if samples.shape[1] > 1 else samples)[:, 0]
