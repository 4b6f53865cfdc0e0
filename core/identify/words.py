"""A word that keeps recurring in bits of unknown framing, and so may be their sync word."""

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits

LENGTH, FEWEST = 32, 3
REACH, AGREED = 96, 0.85  # bits on each side of it, which recur too if this share of them agree
IDLE_PERIODS = 1, 2, 4, 8, 16
LEAST_UNLIKE = 6  # bits, in which a word must differ from itself at each of those periods


def recurring_word(bits: Bits) -> str | None:
    """In hex: the commonest word that is no idle pattern, moved to where the preamble ends."""
    if len(bits) < FEWEST * LENGTH:
        return None
    words = np.zeros(len(bits) - LENGTH + 1, np.uint32)
    for k in range(LENGTH):
        words <<= 1
        words |= bits[k : k + len(words)]
    distinct, counts = np.unique(words, return_counts=True)
    for period in IDLE_PERIODS:
        unlike = np.bitwise_count((distinct ^ distinct >> period) << period)
        counts[np.minimum(unlike, LENGTH - period - unlike) < LEAST_UNLIKE * (LENGTH - period) // LENGTH] = 0
    if counts.max() < FEWEST:
        return None
    places = np.flatnonzero(words == distinct[counts.argmax()])
    around = bits.take(places[:, None] + np.arange(-REACH, LENGTH + REACH), mode="clip").mean(0)
    return _after_the_preamble(around > 0.5, np.abs(around - 0.5) > AGREED - 0.5)


def _after_the_preamble(usual: NDArray[np.bool_], agreed: NDArray[np.bool_]) -> str:
    """The preamble recurs too, and so may a header. The word starts where the byte stops repeating."""
    breaks = np.flatnonzero(~agreed)
    first = breaks[breaks < REACH].max(initial=-1) + 1
    last = breaks[breaks >= REACH + LENGTH].min(initial=len(usual)) - LENGTH
    start = next((k for k in range(first + 8, last) if usual[k] != usual[k - 8]), last)
    return np.packbits(usual[start : start + LENGTH]).tobytes().hex().upper()
