"""What is read of a burst."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles

FEWEST_PULSES = 10
PAUSE_SECONDS, PAUSE_PULSES = 0.011, 11  # rtl_433 ends a packet at a gap of ten of each


class Train(NamedTuple):
    """In FSK the upper tone is the pulse, and the first or the last may have no width."""

    modulation: str  # "ook" or "fsk"
    edges: Doubles  # seconds: where each pulse was seen to start and stop
    widths: Doubles  # seconds, snapped: a pulse, a gap, and so on to the last pulse
    unit: float  # the shortest width that is common
    carrier: float  # Hz
    snr: float  # Es/N0 in one unit
    doubts: Doubles  # for each width, the chance that it is wrong
    copies: int = 1  # that were added up. They then no longer bear each other out

    @property
    def start(self) -> float:
        return float(self.edges[0])

    @property
    def stop(self) -> float:
        return float(self.edges[-1])

    @property
    def doubt(self) -> float:
        """How many widths are expected to be wrong, in each copy."""
        return float(self.doubts.sum()) / self.copies

    def part(self, start: int, stop: int) -> "Train":
        """These of its widths. The gaps around them may hide a pulse, so their doubt is its own too."""
        doubts = self.doubts[start:stop].copy()
        doubts[0] += self.doubts[max(start - 1, 0) : start].sum() + self.doubts[stop : stop + 1].sum()
        return self._replace(
            edges=self.edges[start : stop + 1], widths=self.widths[start:stop], doubts=doubts
        )

    def packets(self) -> list["Train"]:
        """Cut where no decoder would read on, so that one that has faded casts no doubt on the others."""
        if self.copies > 1 or self.modulation == "fsk":
            return [self]
        pause = max(PAUSE_SECONDS, PAUSE_PULSES * self.widths[::2].max())
        gaps = [-1, *(2 * np.flatnonzero(self.widths[1::2] > pause) + 1).tolist(), len(self.widths)]
        return [
            self.part(start + 1, stop) for start, stop in pairwise(gaps) if stop - start >= 2 * FEWEST_PULSES
        ]

    def moved(self, seconds: float, hertz: float = 0) -> "Train":
        return self._replace(edges=self.edges + seconds, carrier=self.carrier + hertz)
