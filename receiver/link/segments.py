"""Each segment of a stream is read by itself, and the symbols are joined end to end.

Every estimate looks both ways from the symbol it serves. That costs a fixed delay, and in return no loop has
to lock, and no estimate that went wrong in one segment can reach the next.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.cleaning.versions import Trouble
from pfdemod.core.dsp.segments import Segment, Segmenter
from pfdemod.core.jit import summing_kernel
from pfdemod.core.modems.modem import Modem, Symbols
from pfdemod.receiver.link.reading import Reading

# In symbols.
MIN_CORE = 1024  # a segment's core lasts up to two seconds, if it is no shorter than this
MARGIN = 248  # with two of these and the transform's guard, a core grows by a round 512
SHORTEST_SEGMENT = 24
POLARITY_OVERLAP = 64

PEAK_LIMIT = 1000  # times the level that one sample in a hundred reaches
DITHER = 1e-3  # of that level

Read = Callable[[NDArray[Any], float], Reading]  # takes scaled samples, and their scale


class Piece(NamedTuple):
    """What one segment answers for."""

    symbols: Symbols
    start: int
    samples: NDArray[Any]  # (antennas, n), cleaned
    scale: float  # by which they were divided
    removed: tuple[Trouble, ...]

    @property
    def stop(self) -> int:
        return self.start + len(self.samples[0])


class SegmentJoiner:
    """Takes (n, channels) samples. Times count them from the first, or from the last `flush`."""

    def __init__(self, modem: Modem, channels: int, read: Read) -> None:
        self._modem, self._read = modem, read
        longest = modem.longest_audio_core if channels == 1 else modem.longest_core
        core = min(max(2 ** int(math.log2(2 * modem.baud)), MIN_CORE), longest)
        self._segmenter = Segmenter(round(core * modem.period), round(MARGIN * modem.period))
        self.delay = (core + MARGIN) * modem.period  # the most samples for which a symbol is held
        self._begin()

    def push(self, samples: Floats) -> list[Piece]:
        """Takes ownership of `samples`."""
        return self._join_all(self._segmenter.push(samples))

    def flush(self) -> list[Piece]:
        pieces = self._join_all(self._segmenter.flush())
        self._begin()
        return pieces

    def _begin(self) -> None:
        self._next_time, self._next_sample = 0.0, 0
        self._overlap = np.empty(0, np.float32)

    def _join_all(self, segments: list[Segment]) -> list[Piece]:
        pieces = [self._join(s) for s in segments if len(s.samples) >= SHORTEST_SEGMENT * self._modem.period]
        return [piece for piece in pieces if len(piece.symbols.times)]

    def _join(self, segment: Segment) -> Piece:
        """Neighbouring segments agree on the times where they overlap, so no symbol is lost or repeated."""
        samples, scale = _scaled(segment.samples)
        symbols, samples, removed = self._read(samples, scale)
        times, values = symbols.times + segment.start, symbols.values
        first, stop = np.searchsorted(times, [self._next_time, segment.core_end]).tolist()
        shared = values[first:, 0][: len(self._overlap)]
        if not self._modem.has_polarity and shared @ self._overlap[: len(shared)] < 0:
            values = -values
        self._overlap = values[stop:, 0][:POLARITY_OVERLAP]
        self._next_time = times[stop - 1] + self._modem.period / 2
        start, self._next_sample = self._next_sample, segment.core_end
        core = samples[:, start - segment.start : segment.core_end - segment.start]
        return Piece(
            symbols._replace(times=times, values=values).rows(first, stop),
            start,
            core,
            scale,
            removed,
        )


def _scaled(samples: Floats) -> tuple[NDArray[Any], float]:
    """One row for each antenna, at a level of about 1 whatever the input's units, and that level."""
    sizes = np.abs(samples.ravel()[::31])
    rank = len(sizes) * 99 // 100
    level = float(np.partition(sizes, rank)[rank] or np.abs(samples).max() or 1)
    scaled = _clipped(np.ascontiguousarray(samples, np.float32).ravel(), np.float32(level)).reshape(
        samples.shape
    )
    if samples.shape[1] > 1:
        return np.ascontiguousarray(scaled.view(np.complex64).T), level
    _centre(scaled.ravel(), _dither(len(samples)))
    return scaled.T, level


@summing_kernel
def _clipped(x: Floats, level: np.float32) -> Floats:
    out, limit = np.empty_like(x), np.float32(PEAK_LIMIT)
    for n in range(len(x)):
        out[n] = min(max(x[n] / level, -limit), limit)
    return out


@summing_kernel
def _centre(audio: Floats, dither: Floats) -> None:
    """Every modem ignores audio's offset."""
    total = 0.0
    for n in range(len(audio)):
        total += audio[n]
    mean = np.float32(total / len(audio))
    for n in range(len(audio)):
        audio[n] += dither[n] - mean


@lru_cache(maxsize=8)
def _dither(length: int) -> Floats:
    """Faint noise to bury the filters' ringing, which in a squelch's silence would pass for a signal."""
    return DITHER * np.random.default_rng(0).standard_normal(length, np.float32)
