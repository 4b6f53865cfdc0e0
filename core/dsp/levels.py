"""Where the levels of an eye lie, right up to the ends of a burst."""

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.smoothing import level, local_mean, local_power, smooth
from pfdemod.core.jit import summing_kernel

# Spans, in symbols.
ROUGHNESS_SPAN = 16
LEVEL_SPAN = 48
OFFSET_SPAN = 96

BLOCK = 8  # symbols that share a choice of side
SHIFTS = (0, -48, 48, -144, 144)  # symbols: to where the gain, and then the offset too, is clear of an end
HANDICAP = 2.5  # how much better levels from one side must fit


def one_size(z: IQ) -> tuple[Floats, Floats]:
    """The offset, which is none, and the gain that bring symbols of any phase to a size of 1."""
    return np.zeros(len(z), np.float32), np.reciprocal(level(np.abs(z) ** 2, LEVEL_SPAN))


def two_levels(x: Floats) -> tuple[Floats, Floats]:
    """The offset and the gain that bring two levels to ±1, as (x - offset)·gain."""
    offset = _midpoint(x)
    return _from_the_best_side(x, offset, np.reciprocal(level((x - offset) ** 2, LEVEL_SPAN)))


def _midpoint(x: Floats) -> Floats:
    """Halfway between the two levels: the mean, plus the third moment over twice the second.

    The mean alone will not do: unscrambled flags stay at one level for seven symbols in eight.
    """
    rough = x - smooth(x, ROUGHNESS_SPAN)
    swing = local_power(rough * rough, ROUGHNESS_SPAN)
    # Neither the loud noise beside an FM burst nor the silence of a squelch says where the levels are.
    weights = swing / (swing + 0.05 * smooth(swing, OFFSET_SPAN)) ** 2
    mean = local_mean(x, weights, OFFSET_SPAN)
    centred = x - mean
    mean += local_mean(centred, centred * centred * weights, OFFSET_SPAN) / 2
    return mean


@summing_kernel
def _from_the_best_side(x: Floats, offset: Floats, gain: Floats) -> tuple[Floats, Floats]:
    """Near the end of a burst an average takes in what lies beyond, so one from further in may fit better."""
    best_offset, best_gain = offset.copy(), gain.copy()
    one = np.float32(1)
    for start in range(0, len(x), BLOCK):
        nearby = x[max(start - BLOCK, 0) : start + 2 * BLOCK]
        least = np.float32(np.inf)
        for shift in SHIFTS:
            source = min(max(start + BLOCK // 2 + shift, 0), len(x) - 1)
            misfit = np.float32(0)
            for n in range(len(nearby)):
                error = abs(nearby[n] - offset[source]) * gain[source] - one
                misfit += min(error * error, one)  # so that a few wild symbols cannot rule
            if shift == 0:
                least = misfit / HANDICAP
            elif misfit < least:
                least = misfit
                for n in range(start, min(start + BLOCK, len(x))):
                    best_offset[n], best_gain[n] = offset[source], gain[source]
    return best_offset, best_gain
