"""What is read of a burst."""

from typing import NamedTuple

from pfdemod.core.arrays import Doubles

FEWEST_PULSES = 10


class Train(NamedTuple):
    """In FSK the upper tone is the pulse, and the first or the last may have no width."""

    modulation: str  # "ook" or "fsk"
    edges: Doubles  # seconds: where each pulse was seen to start and stop
    widths: Doubles  # seconds, snapped: a pulse, a gap, and so on to the last pulse
    unit: float  # the shortest width that is common
    carrier: float  # Hz
    snr: float  # Es/N0 in one unit
    doubt: float  # how many widths are expected to be wrong, in each copy
    copies: int = 1  # that were added up. They then no longer bear each other out

    @property
    def start(self) -> float:
        return float(self.edges[0])

    @property
    def stop(self) -> float:
        return float(self.edges[-1])

    def moved(self, seconds: float, hertz: float = 0) -> "Train":
        return self._replace(edges=self.edges + seconds, carrier=self.carrier + hertz)
