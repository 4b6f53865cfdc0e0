"""Frames in separate bursts, from one station or from two at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.random import SeedSequence

from pfdemod.core.arrays import Bits
from pfdemod.core.coding import linecode
from pfdemod.core.simulation.station import SILENT
from pfdemod.protocols.framings.ax25 import hdlc

DEFAULT_PAUSE = 600
LEADING_FLAGS, TRAILING_FLAGS = 32, 4


def burst_bits(
    frames: Iterable[Sequence[bytes]], *, scrambled: bool, pause: int = DEFAULT_PAUSE, seed: int = 0
) -> Iterator[Bits]:
    """The bursts of AX.25 stations."""
    return bursts_of(frames, lambda frame: _burst(frame, scrambled), pause, seed)


def bursts_of(
    frames: Iterable[Sequence[bytes]], encode: Callable[[bytes], Bits], pause: int, seed: int
) -> Iterator[Bits]:
    """Each item of `frames` has a frame for each station, and gives (n, stations) line symbols or SILENT.

    The bursts of one item start within half a burst of each other. The air is silent before and after them,
    so that from a half to one and a half times `pause` lies between two items.
    """
    rng = np.random.default_rng(SeedSequence(seed, spawn_key=(0,)))
    for together in frames:
        bursts = list(map(encode, together))
        before, after = np.rint(pause * rng.uniform(0.25, 0.75, 2)).astype(int)
        starts = rng.integers(0, min(map(len, bursts)) // 2, len(bursts))
        starts += before - starts.min()
        ends = starts + [len(burst) for burst in bursts]
        symbols = np.full((ends.max() + after, len(bursts)), SILENT, np.uint8)
        for station, burst in enumerate(bursts):
            symbols[starts[station] : ends[station], station] = burst
        yield symbols


def _burst(frame: bytes, scrambled: bool) -> Bits:
    leading, trailing = (np.tile(hdlc.FLAG, count) for count in (LEADING_FLAGS, TRAILING_FLAGS))
    return linecode.encode(np.concatenate((leading, hdlc.stuff(frame), trailing)), scrambled)
