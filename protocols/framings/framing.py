"""What every framing does. To add one, write a `Framing` and name it in `registry.py`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Floats


@dataclass(frozen=True, slots=True)
class Found:
    """A frame whose check holds, and where it lay among the symbols."""

    data: bytes  # without its check
    start: int  # the index of its first symbol
    symbols: Bits  # as they must have been sent, in the polarity in which they were read
    corrected: int = 0  # how many of them were read wrongly

    @property
    def stop(self) -> int:
        return self.start + len(self.symbols)


class Reader(Protocol):
    def push(self, llr: Floats) -> list[Found]:
        """Take llr values of either polarity. Indices count from the first that it was given."""


class Marker(Protocol):
    def push(self, symbols: Bits) -> NDArray[np.bool_]:
        """For each symbol that is known however it was decided, whether it was right."""


class Framing(ABC):
    """Holds settings only. A stream's state is in the `reader` and the `marker` that it makes."""

    longest: int  # symbols in a frame
    risk: float  # that a damaged frame passes for a whole one

    @abstractmethod
    def reader(self) -> Reader: ...

    @abstractmethod
    def marker(self) -> Marker: ...

    @abstractmethod
    def encode(self, frames: Iterable[bytes]) -> Bits:
        """The symbols of one transmission."""

    @abstractmethod
    def with_idle(self, found: Found, count: int) -> Bits:
        """The frame's symbols, between the `count` on each side that an idle sender would have sent."""
