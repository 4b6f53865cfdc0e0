"""Whether a reading of a segment is good enough, and which of two is the better. No labels are needed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.averaging import each_sample
from pfdemod.core.dsp.quality import EYE_SPAN, NOISE_CLOSURE, Quality
from pfdemod.core.dsp.smoothing import TINY, local_mean
from pfdemod.core.jit import summing_kernel

BLOCK = 128  # symbols
LAGS = 32  # within which tones and their beats repeat
# The highest correlation of a block's bits with themselves.
RANDOM, REPEATING = 0.4, 0.8  # random bits reach 0.25, and text a little more
LIKE_A_SIGNAL = 0.6  # as data or as idle bytes
OPEN_CLOSURE = 0.08  # below this, fewer than one symbol in 3,000 is wrong
HEARD_CLOSURE = 0.25  # four deviations below that of a block of noise
NEAR = 0.35  # to the threshold, for a symbol to be in doubt
WILD = np.float32(2.4)  # a size that is as suspicious as the threshold
OPEN_TRUST = (1 - OPEN_CLOSURE / NOISE_CLOSURE) ** 4
WIDER = 0.1
IDLE_WORTH = 0.05  # of a symbol of data
FAINT_WORTH = 0.04  # so that a signal which needs a code counts, but less than one with a few errors
STRAY_COST = 2000  # with which one symbol on the threshold spoils about 300


class Verdict(NamedTuple):
    """For each block of symbols."""

    heard: NDArray[np.bool_]  # there is a signal
    clear: NDArray[np.bool_]  # and its eye is open
    doubtful: NDArray[np.bool_]  # inside a burst, a symbol may be wrong
    idle: NDArray[np.bool_]  # the signal repeats a byte, and so has lines of its own

    @property
    def has_a_signal(self) -> bool:
        """Noise is heard now and then, but seldom in three blocks running."""
        return bool(self.clear.any() or (self.heard[:-2] & self.heard[1:-1] & self.heard[2:]).any())

    @property
    def is_mostly_clear(self) -> bool:
        return bool(2 * np.count_nonzero(self.clear) > np.count_nonzero(self.heard))

    @property
    def is_beyond_doubt(self) -> bool:
        return self.is_mostly_clear and not self.doubtful.any()


def judge(soft: Floats) -> Verdict:
    closure, nearest, data, idle = _measure_blocks(soft)
    heard = (closure < HEARD_CLOSURE) & (data + idle > LIKE_A_SIGNAL)
    doubtful = heard & (nearest < NEAR)
    doubtful[1:] &= heard[:-1]
    doubtful[:-1] &= heard[1:]
    return Verdict(heard, heard & (closure < OPEN_CLOSURE), doubtful, heard & (idle > RANDOM))


def is_a_tone(soft: NDArray[np.floating]) -> bool:
    """Whether two levels come from a carrier or from hum: they repeat, and not as idle bytes do."""
    if len(soft) < BLOCK + LAGS:
        return False
    _, _, data, idle = _measure_blocks(soft.astype(np.float32))
    return bool((data + idle).mean() < LIKE_A_SIGNAL / 2)


def merit(soft: Floats) -> float:
    """About how many symbols are data with no error near them, and a little for each in a faint signal."""
    _, _, data, idle = _measure_blocks(soft)
    worth = np.maximum(data * data, IDLE_WORTH * idle**4).repeat(BLOCK)
    soft = soft[: len(worth)]
    quality = Quality(soft)
    trusted = each_sample(quality.trust, len(soft))
    # Once an eye is open, opening it further counts for little.
    weights = np.minimum(trusted / OPEN_TRUST, trusted**WIDER) * worth[: len(soft)]
    strays = np.square((np.abs(np.abs(soft) - 1) - 0.5).clip(0, 0.5))
    risk = local_mean(strays, weights + 1e-3, 4 * EYE_SPAN)
    faint = each_sample(np.where(quality.faint, 1 - quality.closure / NOISE_CLOSURE, 0), len(soft))
    return float(weights @ (1 / (1 + STRAY_COST * risk)) + FAINT_WORTH * faint @ worth[: len(soft)])


@summing_kernel
def _measure_blocks(soft: Floats) -> Floats:
    """Four rows: the closure; the least margin; and how far the bits look like data, and like idle bytes.

    Tones and their beats can open an eye too, but they repeat. So do idle bytes, but unlike a tone, whose
    runs differ in length by one at most, they have both lone symbols and runs of three.
    """
    count = max(len(soft) // BLOCK, 1)
    out, bits = np.zeros((4, count), np.float32), np.empty(BLOCK + LAGS, np.uint8)
    out[0] = NOISE_CLOSURE
    for block in range(count if len(soft) >= BLOCK + LAGS else 0):
        x, size, power, least = soft[block * BLOCK :], np.float32(0), np.float32(TINY), np.int32(2**31 - 1)
        for n in range(BLOCK):
            size, power = size + abs(x[n]), power + x[n] * x[n]
            margin = max(min(abs(x[n]), WILD - abs(x[n])), np.float32(0))
            least = min(least, np.float32(margin).view(np.int32))  # floats' bits compare as they do
        out[0, block], out[1, block] = 1 - size * size / (BLOCK * power), np.int32(least).view(np.float32)
        if out[0, block] > (HEARD_CLOSURE + NOISE_CLOSURE) / 2:
            out[2, block] = 1
            continue
        x = soft[min(block * BLOCK, len(soft) - BLOCK - LAGS) :]
        for n in range(BLOCK + LAGS):
            bits[n] = x[n] > 0
        highest = bytewise = 0.0
        for lag in range(1, LAGS + 1):
            later, unlike = bits[lag:], np.uint8(0)
            for n in range(BLOCK):
                unlike = np.uint8(unlike + (bits[n] ^ later[n]))
            correlation = 1 - unlike * (2 / BLOCK)
            highest, bytewise = max(highest, abs(correlation)), correlation if lag == 8 else bytewise
        lone = within_a_run = 0
        for n in range(BLOCK):
            before, after = bits[n] ^ bits[n + 1], bits[n + 1] ^ bits[n + 2]
            lone, within_a_run = lone + (before & after), within_a_run + (1 - (before | after))
        out[2, block] = min(max((REPEATING - highest) / (REPEATING - RANDOM), 0), 1)
        out[3, block] = max(bytewise, 0) * (min(lone, within_a_run) > BLOCK // 16)
    return out
