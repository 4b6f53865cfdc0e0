"""A front end for a stream: each segment is recovered by itself, and the symbols are joined end to end.

Every estimate looks both ways from the symbol it serves. That costs a fixed delay, and in return no loop has
to lock, and nothing that went wrong in one segment can reach the next.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.decimator import Decimator
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.segments import Segment, Segmenter
from pfdemod.core.modems import afsk, antennas
from pfdemod.core.modems.modem import Symbols
from pfdemod.core.modems.registry import MODEMS

# In symbols. A segment's core lasts up to two seconds, within these bounds.
MIN_CORE, MAX_CORE = 1024, 4096  # in a longer one, a short burst would hardly show in the spectrum
MAX_CORE_FSK_AUDIO = 8128  # which needs no search; longer is quicker
MARGIN = 248  # with two of these and the transform's guard, a core grows by a round 512
SHORTEST_SEGMENT = 24
POLARITY_OVERLAP = 64

SEARCH_HZ = 20_000  # how far from the centre a signal is sought: enough for Doppler and a tuner's error
MIN_SAMPLES_PER_SYMBOL, MAX_SAMPLES_PER_SYMBOL = 6, 256  # in the band that is searched
PIECE = 1 << 15  # samples taken at a time, so that their copies stay in the cache
LOUDEST = 1e30  # beyond this a sample is damage, like a NaN, and would overflow the filters
PEAK_LIMIT = 30  # times the level that one sample in a hundred reaches
DITHER = 1e-3  # of that level


class FrontEnd:
    """Takes (n, channels) samples: 1 is audio, 2 is I/Q, 4 is two antennas. The first one has `index`."""

    def __init__(
        self,
        modulation: str,
        baud: float,
        sample_rate: float,
        channels: int,
        carrier: float = 0,
        index: int = 0,
    ) -> None:
        self._channels, self._carrier_in_bauds = channels, carrier / baud if channels > 1 else 0
        self._factor = max(1, int(sample_rate / _rate_needed(modulation, baud, channels)))
        self._carrier = carrier / sample_rate if channels > 1 else 0
        self._modem = MODEMS[modulation](baud, sample_rate / self._factor)
        self._period = self._modem.period
        longest = MAX_CORE_FSK_AUDIO if (modulation, channels) == ("fsk", 1) else MAX_CORE
        core = min(max(2 ** int(math.log2(2 * baud)), MIN_CORE), longest)
        self._decimator = Decimator(self._factor, channels, self._carrier)
        self._segmenter = Segmenter(round(core * self._period), round(MARGIN * self._period))
        self.invalid = 0
        self.begin(index)

    def begin(self, index: int) -> None:
        """The next sample has this index, and does not follow on from the last. `flush` comes first."""
        self._origin = self.index = index
        self._next_time = 0.0
        self._overlap = np.empty(0, np.float32)

    def push(self, samples: NDArray[Any]) -> list[Symbols]:
        """The symbols of each segment that these samples complete."""
        self.index += len(samples)
        joined = []
        for start in range(0, len(samples), PIECE):
            narrowed = self._decimator.push(self._floats(samples[start : start + PIECE]))
            joined += self._join_all(self._segmenter.push(narrowed))
        return joined

    def bridge(self, n: int) -> list[Symbols]:
        """`push` n samples of silence, in place of lost ones."""
        return self.push(np.zeros((n, self._channels), np.float32))

    def flush(self) -> list[Symbols]:
        """The symbols of all that is held."""
        joined = self._join_all(self._segmenter.push(self._decimator.flush()) + self._segmenter.flush())
        self.begin(self.index)
        return joined

    def _floats(self, samples: NDArray[Any]) -> Floats:
        with np.errstate(over="ignore"):
            floats = samples.astype(np.float32, order="C")
        if samples.dtype.kind == "u":
            floats -= np.iinfo(samples.dtype).max / 2
        elif samples.dtype.kind == "f" and not (usable := np.abs(floats) < LOUDEST).all():
            self.invalid += int((~usable).any(1).sum())
            floats[~usable] = 0
        return floats

    def _join_all(self, segments: list[Segment]) -> list[Symbols]:
        joined = [self._join(s) for s in segments if len(s.samples) >= SHORTEST_SEGMENT * self._period]
        return [symbols for symbols in joined if len(symbols.times)]

    def _join(self, segment: Segment) -> Symbols:
        """Neighbouring segments agree on the times where they overlap, so no symbol is lost or repeated."""
        times, values, carrier = self._recover(_scaled(segment.samples))
        times = times + segment.start
        first, stop = np.searchsorted(times, [self._next_time, segment.core_end])
        shared = values[first:, 0][: len(self._overlap)]
        if not self._modem.has_polarity and shared @ self._overlap[: len(shared)] < 0:
            values = -values
        self._overlap = values[stop:, 0][:POLARITY_OVERLAP]
        self._next_time = times[stop - 1] + self._period / 2
        return Symbols(
            self._origin + times[first:stop] * self._factor,
            values[first:stop],
            carrier[first:stop] + self._carrier_in_bauds,
        )

    def _recover(self, samples: Floats) -> Symbols:
        if self._channels == 1:
            samples[:, 0] += _dither(len(samples))
            return self._modem.recover(samples[:, 0])
        iq = samples.view(np.complex64)
        if self._carrier:
            iq = turn_back(iq.T, np.arange(len(iq), dtype=np.float64) * (self._carrier * self._factor)).T
        if self._channels == 2:
            return self._modem.recover(iq[:, 0])
        return antennas.recover(iq, self._modem.recover_beams)


def values_per_symbol(modulation: str, channels: int) -> int:
    return MODEMS[modulation].values_with_two_beams if channels == 4 else 2


def warm_up() -> None:
    """Compile or load every kernel, by way of a moment of silence."""
    for modulation in "bpsk", "fsk":
        front_end = FrontEnd(modulation, baud=9600, sample_rate=6 * SEARCH_HZ, channels=2)
        front_end.push(np.zeros((1000, 2), np.float32))
        front_end.flush()


def _rate_needed(modulation: str, baud: float, channels: int) -> float:
    """A decimator is flat up to a third of the rate that it gives."""
    if channels == 1 and modulation != "bpsk":
        return 3 * (afsk.SPACE_HZ + baud if modulation == "afsk" else 2 * baud)
    return min(max(3 * SEARCH_HZ, MIN_SAMPLES_PER_SYMBOL * baud), MAX_SAMPLES_PER_SYMBOL * baud)


@lru_cache(maxsize=8)
def _dither(length: int) -> Floats:
    """Faint noise to bury the filters' ringing, which in a squelch's silence would pass for a signal."""
    return DITHER * np.random.default_rng(0).standard_normal(length, np.float32)


def _scaled(samples: Floats) -> Floats:
    """At a level of about 1 whatever the input's units, with wild samples cut down."""
    sizes = np.abs(samples.ravel()[::31])
    rank = len(sizes) * 99 // 100
    level = np.partition(sizes, rank)[rank] or np.abs(samples).max() or 1
    scaled: Floats = samples.clip(-PEAK_LIMIT * level, PEAK_LIMIT * level)
    scaled /= level
    return scaled
