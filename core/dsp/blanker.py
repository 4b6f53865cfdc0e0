"""A noise blanker. In a wide band a spark lasts far less than a symbol, so its samples can be spared."""

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.jit import inline_kernel, summing_kernel

BLOCK_SECONDS = 0.0005
SIDE = 4  # blocks. What lasts longer is a signal
CREST = 20  # times the usual power. Noise gets there once in 10^8 samples
PULSES = 8  # of the shortest that a sensor keys, in a block
FLAT = 10  # the ratio of powers within a pulse


@summing_kernel
def blank(interleaved: Floats, block: int) -> None:
    """In place. The usual power is that of the louder side, so that a burst's edges stay as they are.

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
    for k in range(1, count - 1):
        before, after = np.inf, np.inf
        for n in range(1, SIDE + 1):
            before, after = min(before, means[max(k - n, 0)]), min(after, means[min(k + n, count - 1)])
        limit = CREST * max(before, after)
        if 2 * peaks[k] ** 2 > limit:
            for n in range(block * k, block * (k + 1)):
                if _power(interleaved, n) > limit and not _is_in_a_pulse(interleaved, n, block // PULSES):
                    interleaved[2 * n] = interleaved[2 * n + 1] = 0


@inline_kernel
def _power(interleaved: Floats, n: int) -> float:
    return float(np.float64(interleaved[2 * n]) ** 2 + np.float64(interleaved[2 * n + 1]) ** 2)


@inline_kernel
def _is_in_a_pulse(interleaved: Floats, n: int, length: int) -> bool:
    """Whether so many samples nearby come near this one in power. Two pulses at once beat, so not all do."""
    least, near = _power(interleaved, n) / FLAT, 0
    for k in range(max(n - 3 * length // 2, 0), min(n + 3 * length // 2, len(interleaved) // 2)):
        near += _power(interleaved, k) > least
    return near >= length
