"""Where the levels of an eye lie, right up to the ends of a burst."""

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.averaging import BLOCK, adaptive_mean, adaptive_power, block_means, each_sample
from pfdemod.core.dsp.smoothing import TINY, local_mean, local_power, smooth
from pfdemod.core.jit import summing_kernel

# The shortest spans, in symbols.
ROUGHNESS_SPAN = 16
LEVEL_SPAN = 48
OFFSET_SPAN = 96
SCALES = 3

SHIFTS = (0, -48, 48, -144, 144)  # symbols: to where the gain, and then the offset too, is clear of an end
HANDICAP = 2.5  # how much better levels from one side must fit


def one_size(z: IQ) -> tuple[Floats, Floats]:
    """The offset, which is none, and the gain that bring symbols of any phase to a size of 1."""
    return np.zeros(len(z), np.float32), each_sample(_gain(z.real**2 + z.imag**2), len(z))


def two_levels(x: Floats) -> tuple[Floats, Floats]:
    """The offset and the gain that bring two levels to ±1, as (x - offset)·gain."""
    offset = _midpoint(x)
    gain = _gain(np.square(x - each_sample(offset, len(x))))
    offset, gain = _from_the_best_side(x, offset, gain)
    return each_sample(offset, len(x)), each_sample(gain, len(x))


def _gain(power: Floats) -> Floats:
    return np.reciprocal(np.sqrt(adaptive_power(block_means(power), LEVEL_SPAN // BLOCK, SCALES)))


def _midpoint(x: Floats) -> Floats:
    """Halfway between the two levels: the mean, plus the third moment over twice the second.

    The mean alone will not do: unscrambled flags stay at one level for seven symbols in eight.
    """
    span, means = OFFSET_SPAN // BLOCK, block_means(x)
    rough = x - each_sample(smooth(means, ROUGHNESS_SPAN // BLOCK), len(x))
    swing = local_power(block_means(rough * rough), ROUGHNESS_SPAN // BLOCK)
    # Neither the loud noise beside an FM burst nor the silence of a squelch says where the levels are.
    weights = swing / (swing + 0.05 * (smooth(swing, span) + swing.mean() / 30)) ** 2
    mean = local_mean(means, weights, span)
    centred = x - each_sample(mean, len(x))
    squares = centred * centred
    second = local_mean(block_means(squares), weights, span) + np.float32(TINY)
    # What each block says of it, to the first order: an error in the mean moves the third moment too.
    votes = mean + (block_means(squares * centred) / second - (means - mean)) / 2
    return adaptive_mean(votes, weights, span, SCALES)


@summing_kernel
def _from_the_best_side(x: Floats, offset: Floats, gain: Floats) -> tuple[Floats, Floats]:
    """Near the end of a burst an average takes in what lies beyond, so one from further in may fit better."""
    best_offset, best_gain = offset.copy(), gain.copy()
    one = np.float32(1)
    for block in range(len(offset)):
        start = block * BLOCK
        nearby = x[max(start - BLOCK, 0) : start + 2 * BLOCK]
        least = np.float32(np.inf)
        for shift in SHIFTS:
            source = min(max(block + shift // BLOCK, 0), len(offset) - 1)
            misfit = np.float32(0)
            for n in range(len(nearby)):
                error = abs(nearby[n] - offset[source]) * gain[source] - one
                misfit += min(error * error, one)  # so that a few wild symbols cannot rule
            if shift == 0:
                least = misfit / HANDICAP
            elif misfit < least:
                least = misfit
                best_offset[block], best_gain[block] = offset[source], gain[source]
    return best_offset, best_gain
