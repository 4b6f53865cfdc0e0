"""A noise blanker. In a wide band a spark lasts far less than a symbol, so its samples can be spared."""

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.jit import summing_kernel

BLOCK_SECONDS, FEWEST = 0.0005, 16  # samples
SIDE = 4  # blocks. What lasts longer is a signal
CREST = 20  # times the usual power. Noise gets there once in 10^8 samples
LONGEST, CALM = 40, 4  # a spark has no more samples than this, and leaves no more of the usual power
PULSE, FLAT = 12, 10  # a keyed pulse has at least so many samples, within this ratio of powers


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
            blanked += _blank_block(interleaved[2 * block * (k - 1) : 2 * block * (k + 2)], usual)
    return blanked


@summing_kernel
def _blank_block(three: Floats, usual: float) -> int:
    """The middle one of three. What looks like a spark in it may be the end of a pulse in the next."""
    powers, block = np.empty(len(three) // 2), len(three) // 6
    for n in range(len(powers)):
        powers[n] = np.float64(three[2 * n]) ** 2 + np.float64(three[2 * n + 1]) ** 2
    count, rest = 0, 0.0
    for n in range(block, 2 * block):
        count, rest = (count + 1, rest) if powers[n] > CREST * usual else (count, rest + powers[n])
    if count > LONGEST or rest > CALM * usual * block:
        return 0
    count, pulse = 0, max(PULSE, block // 8)
    reach = min(3 * pulse // 2, block)
    for n in range(block, 2 * block):
        if powers[n] > CREST * usual:
            near = 0
            for k in range(n - reach, n + reach):
                near += FLAT * powers[k] > powers[n]
            if near < pulse:
                three[2 * n] = three[2 * n + 1] = 0
                count += 1
    return count
