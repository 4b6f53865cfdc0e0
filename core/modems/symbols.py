"""What every front end gives."""

from typing import NamedTuple

from pfdemod.core.arrays import Doubles, Floats


class Symbols(NamedTuple):
    times: Doubles  # (n,), the middle of each symbol, in input samples
    values: Floats  # (n, channels); the first is near ±1 in a signal, and its sign is a plain slicer's bit

    @property
    def soft(self) -> Floats:
        return self.values[:, 0].copy()
