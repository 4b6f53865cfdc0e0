"""A word that keeps recurring in bits of unknown framing, and so may be their sync word."""

import numpy as np

from pfdemod.core.arrays import Bits

LENGTH, FEWEST = 32, 3
IDLE_PERIODS = 1, 2, 4, 8, 16
LEAST_UNLIKE = 6  # bits, in which a word must differ from itself at each of those periods


def recurring_word(bits: Bits) -> str | None:
    """In hex: of the commonest words that are no idle pattern, the first that follows one."""
    if len(bits) < FEWEST * LENGTH:
        return None
    words = np.zeros(len(bits) - LENGTH + 1, np.uint32)
    for k in range(LENGTH):
        words = words << 1 | bits[k : k + len(words)]
    distinct, firsts, counts = np.unique(words, return_index=True, return_counts=True)
    for period in IDLE_PERIODS:
        unlike = np.bitwise_count((distinct ^ distinct >> period) << period)
        counts[np.minimum(unlike, LENGTH - period - unlike) < LEAST_UNLIKE * (LENGTH - period) // LENGTH] = 0
    if counts.max() < FEWEST:
        return None
    # Bits of the preamble before the word recur as well, so it is the last of the overlapping ones.
    commonest = np.sort(firsts[counts == counts.max()])
    run = commonest[commonest - commonest[0] == np.arange(len(commonest))]
    return f"{words[_end_of_preamble(bits, int(run[0]), int(run[-1]))]:08X}"


def _end_of_preamble(bits: Bits, first: int, last: int) -> int:
    """The first start between these at which the bits break the pattern of the byte before."""
    breaks = (start for start in range(max(first, 8), last) if bits[start] != bits[start - 8])
    return next(breaks, last)
