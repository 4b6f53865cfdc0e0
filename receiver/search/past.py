"""The newest input, kept so that a link which opens late can still hear how a burst began."""

from collections import deque
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Past:
    """Places count input samples."""

    def __init__(self, index: int) -> None:
        self._parts: deque[NDArray[Any]] = deque()
        self.start = self.stop = index

    def __deepcopy__(self, memo: object) -> "Past":
        """No part is ever changed, so a copy shares them."""
        twin = copy(self)
        twin._parts = self._parts.copy()
        return twin

    def extend(self, samples: NDArray[Any]) -> None:
        """Takes ownership of `samples`."""
        self._parts.append(samples)
        self.stop += len(samples)

    def forget(self, before: int) -> None:
        """Up to there, exactly, so that nothing depends on how the input was cut."""
        while self._parts and self.start < before:
            first = self._parts.popleft()
            if len(rest := first[before - self.start :]):
                self._parts.appendleft(rest)
            self.start += len(first) - len(rest)

    def between(self, start: int, stop: int) -> NDArray[Any]:
        pieces, end = [], self.stop
        for part in reversed(self._parts):
            if end <= start:
                break
            end -= len(part)
            pieces.append(part[max(start - end, 0) : max(stop - end, 0)])
        return np.concatenate(pieces[::-1] or [self._parts[-1][:0]])
