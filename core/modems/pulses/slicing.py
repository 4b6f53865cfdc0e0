"""What on-off and frequency keying share: soft values in, a train of snapped widths out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.modems.pulses.runs import TICKS, Runs, any_widths, decide, own_widths, snapped
from pfdemod.core.modems.pulses.train import FEWEST_PULSES

AMPLE = 50  # the SNR in a window beyond which a transmitter's own faults count for more than the noise
PASSES = 3
SURE, HOPELESS = 0.003, 0.1  # the doubt in all, and for each run, between which more work may help


class Tone:
    """A sliding matched filter of any length, at one frequency in cycles a sample."""

    def __init__(self, samples: IQ, frequency: float) -> None:
        self.samples = turn_back(samples, frequency * np.arange(len(samples), dtype=np.float64))
        self._sums = np.concatenate(([0], self.samples.cumsum(dtype=np.complex128)))

    def means(self, window: int, tick: float) -> NDArray[np.complex128]:
        """Around the middle of each tick."""
        count = len(self.samples)
        starts = ((np.arange(int(count / tick)) + 0.5) * tick - (window - 1) / 2).astype(np.int64)
        starts = starts.clip(0, count - window)
        means: NDArray[np.complex128] = (self._sums[starts + window] - self._sums[starts]) / window
        return means


class Slicing(NamedTuple):
    runs: Runs
    widths: Doubles  # snapped
    doubt: float


def rice(sizes: Doubles, level: Doubles | float, noise: float) -> Doubles:
    """The log-likelihood of a carrier of this size and unknown phase, over that of noise alone."""
    root = np.sqrt((2 * sizes * level / noise) ** 2 + 2.25)  # ln I0, from Amos's bound on its slope
    llr: Doubles = root - 1.5 - 0.5 * np.log((root + 0.5) / 2) - level**2 / noise
    return llr


def rough_runs(llr: Doubles) -> Runs | None:
    runs = decide(llr, any_widths(0.7 * TICKS, 2 * TICKS))
    return runs if len(runs.edges) >= 2 * FEWEST_PULSES else None


def slice_runs(llr: Doubles, snr: float) -> Slicing | None:
    """While there is doubt, each pass knows the widths that the last has found. `snr` is that of a unit."""
    jitter = max(0.7, TICKS * min(0.6 / snr**0.5, 0.2))
    if not (runs := rough_runs(llr)):
        return None
    for _ in range(PASSES):
        if not SURE < runs.doubts().sum() < HOPELESS * len(runs.edges):
            break
        runs = decide(llr, own_widths(snapped(runs.widths, jitter), jitter))
        if len(runs.edges) < 2 * FEWEST_PULSES:
            return None
    return Slicing(runs, snapped(runs.widths, jitter), float(runs.doubts().sum()))
