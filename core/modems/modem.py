"""What every modem does. To add one, write a `Modem` and name it in `registry.py`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles, Floats


class Symbols(NamedTuple):
    """Columns, with one row for each symbol."""

    times: Doubles  # the middle of each, in samples
    values: Floats  # (n, channels); the first is near ±1 in a signal, and its sign is a plain slicer's bit
    carrier: Floats  # in bauds from the centre; NaN in an FM receiver's audio, which does not show it

    @property
    def soft(self) -> Floats:
        return self.values[:, 0].copy()

    def rows(self, start: int, stop: int | None = None) -> "Symbols":
        return Symbols._make(column[start:stop] for column in self)


def concatenated(parts: Sequence[Symbols]) -> Symbols:
    return Symbols._make(map(np.concatenate, zip(*parts, strict=True)))


class Modem(ABC):
    """Holds settings only: each segment is recovered by itself. Samples are (n,), real audio or I/Q."""

    has_polarity = True  # False where each segment may come out either way up
    values_with_two_beams = 2

    def __init__(self, baud: float, sample_rate: float) -> None:
        self.baud, self.period = baud, sample_rate / baud

    @abstractmethod
    def recover(self, samples: NDArray[Any]) -> Symbols: ...

    def recover_beams(self, beam: IQ, other: IQ) -> Symbols:
        """The signal is in `beam`. A linear modem can use what the other holds of the same interference."""
        return self.recover(beam)
