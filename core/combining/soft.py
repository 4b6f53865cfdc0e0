"""Soft symbols with their times, which is all that two radios' symbols have in common."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats

SURE = 6  # an llr beyond which a symbol counts for no more in a comparison


class Soft(NamedTuple):
    """Columns, with one row for each symbol."""

    times: Doubles  # the middle of each, in seconds
    llr: Floats
    carrier: Floats  # Hz, or NaN

    def rows(self, start: int, stop: int | None = None) -> "Soft":
        return Soft._make(column[start:stop] for column in self)

    def between(self, start: float, stop: float) -> "Soft":
        return self.rows(*np.searchsorted(self.times, [start, stop]).tolist())


NO_SOFT = Soft(np.empty(0), np.empty(0, np.float32), np.empty(0, np.float32))


def concatenated(parts: Sequence[Soft]) -> Soft:
    return Soft._make(map(np.concatenate, zip(*parts, strict=True))) if parts else NO_SOFT


def limited(llr: Floats) -> Floats:
    """From −1 to 1, so that a few sure symbols cannot outvote the rest."""
    return np.tanh(llr / SURE)
