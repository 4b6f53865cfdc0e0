"""A noise blanker. In a wide band a spark lasts far less than a symbol, so its samples can be spared."""

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.jit import summing_kernel

BLOCK_SECONDS, FEWEST = 0.0005, 16  # samples
SIDE = 4  # blocks. What lasts longer is a signal
CREST = 20  # times the usual power. Noise gets there once in 10^8 samples
LONGEST, CALM = 40, 4  # a spark has no more samples than this, and leaves no more of the usual power


def block_for(sample_rate: float) -> int:
    return max(round(BLOCK_SECONDS * sample_rate), FEWEST)


@summing_kernel
def blank(interleaved: Floats, block: int) -> int:
    """In place; returns how many samples. Bursts and keyed pulses stay as they are.

    The usual power is that of the louder side. The first and the last block have only one, and are spared.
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
        usual = max(before, after)
        if 2 * peaks[k] ** 2 > CREST * usual:
            blanked += _blank_block(interleaved[2 * block * k : 2 * block * (k + 1)], usual)
    return blanked


@summing_kernel
def _blank_block(part: Floats, usual: float) -> int:
    powers = np.empty(len(part) // 2)
    count, rest = 0, 0.0
    for n in range(len(powers)):
        powers[n] = np.float64(part[2 * n]) ** 2 + np.float64(part[2 * n + 1]) ** 2
        count, rest = (count + 1, rest) if powers[n] > CREST * usual else (count, rest + powers[n])
    if count > LONGEST or rest > CALM * usual * len(powers):
        return 0
    for n in range(len(powers)):
        if powers[n] > CREST * usual:
            part[2 * n] = part[2 * n + 1] = 0
    return count
