"""What every front end gives."""

from typing import NamedTuple

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.frontend.equaliser import NOISE_CLOSURE, trust


class Symbols(NamedTuple):
    times: Doubles  # (n,), the middle of each symbol, in input samples
    values: Floats  # (n, channels); the first is near ±1 in a signal, and its sign is a plain slicer's bit

    @property
    def soft(self) -> Floats:
        return self.values[:, 0].copy()

    def clarity(self) -> float:
        """From 0 for noise to 1 for an eye that is wide open throughout."""
        return float(trust(self.soft).mean()) / NOISE_CLOSURE**2
