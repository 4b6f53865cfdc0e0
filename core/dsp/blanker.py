"""A noise blanker. In a wide band a spark lasts far less than a symbol, so its samples can be spared."""

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.jit import summing_kernel

BLOCK_SECONDS = 0.0005
SIDE = 4  # blocks. What lasts longer is a signal
CREST = 20  # times the usual power. Noise gets there once in 10^8 samples


@summing_kernel
def blank(interleaved: Floats, block: int) -> int:
    """In place; returns how many samples. The usual power is that of the louder side, so that a burst's edges stay as they are.

    The first and the last block have only one side, and are left alone.
    """
    count = len(interleaved) // (2 * block)
    means, peaks = np.empty(count), np.empty(count)
    for k in range(count):
        part, total, highest = interleaved[2 * block * k : 2 * block * (k + 1)], 0.0, np.int32(0)
        bits = part.view(np.int32)  # which are in the floats' order, and whose maximum vectorises
        for n in range(len(part)):
            total += np.float64(part[n]) ** 2
            highest = max(highest, np.int32(bits[n] & 0x7FFFFFFF))
        means[k], peaks[k] = total / block, np.int32(highest).view(np.float32)
    blanked = 0
    for k in range(1, count - 1):
        before, after = np.inf, np.inf
        for n in range(1, SIDE + 1):
            before, after = min(before, means[max(k - n, 0)]), min(after, means[min(k + n, count - 1)])
        limit = CREST * max(before, after)
        if 2 * peaks[k] ** 2 > limit:
            for n in range(2 * block * k, 2 * block * (k + 1), 2):
                if np.float64(interleaved[n]) ** 2 + np.float64(interleaved[n + 1]) ** 2 > limit:
                    interleaved[n] = interleaved[n + 1] = 0
                    blanked += 1
    return blanked
