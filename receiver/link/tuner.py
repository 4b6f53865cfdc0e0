"""From a radio's samples, of any type and rate, to the band in which the signal is sought."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.decimator import Decimator
from pfdemod.core.dsp.lines import turn_back

SEARCH_HZ = 20_000  # how far from the centre a signal is sought: enough for Doppler and a tuner's error
MIN_SAMPLES_PER_SYMBOL, MAX_SAMPLES_PER_SYMBOL = 6, 256  # in the band that is searched
CHUNK = 1 << 15  # samples taken at a time, so that their copies stay in the cache
LOUDEST = 1e30  # beyond this a sample is damage, like a NaN, and would overflow the filters


class Tuner:
    """Takes (n, channels) samples: 1 is audio, 2 is I/Q, 4 is two antennas. It keeps one in `factor`."""

    def __init__(self, baud: float, sample_rate: float, channels: int, carrier: float = 0) -> None:
        # A decimator is flat up to a third of the rate that it gives.
        needed = min(max(3 * SEARCH_HZ, MIN_SAMPLES_PER_SYMBOL * baud), MAX_SAMPLES_PER_SYMBOL * baud)
        self.factor = max(1, int(sample_rate / needed))
        self.reach = min(SEARCH_HZ, MAX_SAMPLES_PER_SYMBOL * baud / 3)  # Hz
        self.centre = carrier if channels > 1 else 0  # Hz
        self.invalid = self._given = 0
        self._decimator = Decimator(self.factor, channels, self.centre / sample_rate)
        self._step = self.centre / sample_rate * self.factor

    def push(self, samples: NDArray[Any]) -> Iterator[Floats]:
        for start in range(0, len(samples), CHUNK):
            yield self._centred(self._decimator.push(self.floats(samples[start : start + CHUNK])))

    def silence(self, count: int) -> Floats:
        """What `push` would give for this many zeros, at a cost that does not grow with the input's rate."""
        return self._centred(self._decimator.silence(count))

    def flush(self) -> Floats:
        """What the filter still holds. It then starts afresh."""
        rest, self._given = self._centred(self._decimator.flush()), 0
        return rest

    def floats(self, samples: NDArray[Any]) -> Floats:
        with np.errstate(over="ignore"):
            floats = samples.astype(np.float32, order="C")
        if samples.dtype.kind == "u":
            floats -= np.iinfo(samples.dtype).max / 2
        elif samples.dtype.kind == "f" and not (usable := np.abs(floats) < LOUDEST).all():
            self.invalid += int((~usable).any(1).sum())
            floats[~usable] = 0
        return floats

    def _centred(self, samples: Floats) -> Floats:
        if not self._step:
            return samples
        turns = np.arange(self._given, self._given + len(samples), dtype=np.float64) * self._step
        self._given += len(samples)
        return np.ascontiguousarray(turn_back(samples.view(np.complex64).T, turns).T).view(np.float32)
