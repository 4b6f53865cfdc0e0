"""Notices a dead input, whose samples are all the same."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

SECONDS = 5.0  # longer than a squelch stays shut between packets that belong together
STRIDE = 31  # samples between those that are compared
HINT, CURE = "the input is silent: every sample is the same.", "Check the radio's squelch and its gain."


class Silence:
    def __init__(self) -> None:
        self._last_sample: NDArray[Any] | None = None
        self._still = math.inf  # seconds

    def __bool__(self) -> bool:
        return self._last_sample is not None and self._still >= SECONDS

    def see(self, samples: NDArray[Any], seconds: float) -> None:
        if not len(samples):
            return
        last, newest_first = samples[-1].copy(), samples[::-STRIDE]
        differs = (newest_first != last).ravel()
        if differs.any():
            self._still = seconds * int(differs.argmax()) / len(differs)
        elif self._last_sample is not None:
            self._still = seconds + (self._still if np.array_equal(last, self._last_sample) else 0)
        self._last_sample = last
