"""How much the bits about a sample say of it, in whatever way they combine: an analysis of variance.

A context is a symbol's own bit with some after it and some before. Each of its patterns gets a mean of its
own, so a product of bits shows as plainly as an echo, though no correlation does.
"""

import numpy as np

from pfdemod.core.arrays import Doubles, Labels
from pfdemod.core.decision.memory.model import MOST_AHEAD, MOST_IN_A_CONTEXT
from pfdemod.core.jit import summing_kernel

_BITS = MOST_AHEAD + MOST_IN_A_CONTEXT


@summing_kernel
def explained(rows: Doubles, bits: Labels) -> tuple[Doubles, Doubles]:
    """The sum of squares that the patterns' means explain of (channels, n) rows, and how many patterns occur.

    Both are indexed by a context's bits ahead and its bits behind, and are 0 where it would be too long.
    A sample counts only if all the bits about it are known.
    """
    channels = len(rows)
    sums, pattern, known = np.zeros((channels + 1, 1 << _BITS)), 0, 0
    for n in range(len(bits)):
        pattern = (pattern << 1 | bits[n] & 1) & ((1 << _BITS) - 1)
        known = known + 1 if bits[n] >= 0 else 0
        if known >= _BITS:
            for c in range(channels):
                sums[c, np.uint64(pattern)] += rows[c, np.uint64(n - MOST_AHEAD)]
            sums[channels, np.uint64(pattern)] += 1

    squares, seen = (
        np.zeros((MOST_AHEAD + 1, MOST_IN_A_CONTEXT)),
        np.zeros((MOST_AHEAD + 1, MOST_IN_A_CONTEXT)),
    )
    for ahead in range(MOST_AHEAD, -1, -1):
        merged = sums.copy()
        for behind in range(MOST_IN_A_CONTEXT - 1, -1, -1):
            half = 1 << (ahead + behind)
            for p in range(2 * half if ahead + behind < MOST_IN_A_CONTEXT else 0):
                count = merged[channels, p]
                seen[ahead, behind] += count > 0
                for c in range(channels):
                    squares[ahead, behind] += merged[c, p] ** 2 / max(count, 1.0)
            for c in range(channels + 1):  # without the oldest bit
                for p in range(half):
                    merged[c, p] += merged[c, p + half]
        for c in range(channels + 1):  # without the newest
            for p in range(1 << (ahead + MOST_IN_A_CONTEXT - 1)):
                sums[c, p] = sums[c, 2 * p] + sums[c, 2 * p + 1]
    return squares, seen
