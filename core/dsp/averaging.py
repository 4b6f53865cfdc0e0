"""Averages that are as long as the noise demands, and as short as the signal allows.

The longest comes first. Each shorter one then moves it only as far as it differs by more than its own noise
would make it (Wiener's shrinkage, from scale to scale). So a weak and steady signal gets the longest average,
and a strong one is followed through every jump and wobble.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.smoothing import TINY, triangle
from pfdemod.core.jit import summing_kernel

BLOCK = 8  # samples
STEP = 4  # from each span to the next
# The variance of the difference between two such triangles, in that of a sample over the shorter span.
SCATTER = 0.375
DOUBT = 2.5  # times that variance. At 2, a carrier at -2 dB slips twenty times as often.
JUDGING, LEAST_JUDGING = 2, 48  # spans, and samples, over which the difference is measured


@summing_kernel
def adaptive_mean(x: NDArray[Any], weights: Floats, shortest: int, scales: int) -> NDArray[Any]:
    """The weighted mean near each sample, over spans of `shortest`·4^k for k below `scales`."""
    count, one, tiny = len(x), np.float32(1), np.float32(TINY)
    weighted, noise, surprise = np.empty_like(x), np.zeros(count, np.float32), np.empty(count, np.float32)
    for n in range(count):
        weighted[n] = x[n] * weights[n]
    later, later_weights = x[1:], weights[1:]
    for n in range(count - 1):  # from each sample to the next, which a slow change does not reach
        step, a, b = later[n] - x[n], weights[n], later_weights[n]
        noise[n] = (step.real * step.real + step.imag * step.imag) * (a * a * b / (a + b + tiny))

    mean, judging, chance = np.zeros_like(x), 0, noise
    for scale in range(scales):
        span = shortest * STEP ** (scales - 1 - scale)
        change, mass = triangle(weighted, span), triangle(weights, span)
        for n in range(count):
            change[n] = change[n] * (one / (abs(mass[n]) + tiny)) - mean[n]
            surprise[n] = (
                (change[n].real * change[n].real + change[n].imag * change[n].imag) * mass[n] * mass[n]
            )
        if scale == 0:
            mean = change
            continue
        if judging != max(JUDGING * span, LEAST_JUDGING):
            judging = max(JUDGING * span, LEAST_JUDGING)
            chance = triangle(noise, judging)
        seen, doubt = triangle(surprise, judging), np.float32(DOUBT * SCATTER / span)
        for n in range(count):
            mean[n] += change[n] * max(one - doubt * abs(chance[n]) / (abs(seen[n]) + tiny * tiny), one - one)
    return mean


@summing_kernel
def adaptive_power(power: Floats, shortest: int, scales: int) -> Floats:
    """Kept near the shortest average, since a little of a far louder stretch would be much."""
    mean, nearby = adaptive_mean(power, np.ones_like(power), shortest, scales), triangle(power, shortest)
    for n in range(len(mean)):
        least = abs(nearby[n]) / np.float32(2) + np.float32(TINY)
        mean[n] = min(max(mean[n], least), np.float32(8) * least)
    return mean


@summing_kernel
def block_means(x: NDArray[Any]) -> NDArray[Any]:
    """What changes slowly is quicker to work on in blocks. The last may be short."""
    whole = len(x) // BLOCK
    means = np.zeros((len(x) + BLOCK - 1) // BLOCK, x.dtype)
    for k in range(whole):
        total = means[k]
        for n in range(BLOCK):
            total += x[k * BLOCK + n]
        means[k] = total * np.float32(1 / BLOCK)
    for n in range(whole * BLOCK, len(x)):
        means[whole] += x[n] * np.float32(1 / (len(x) - whole * BLOCK))
    return means


@summing_kernel
def each_sample(blocks: Floats, length: int) -> Floats:
    out = np.empty(len(blocks) * BLOCK, np.float32)
    for k in range(len(blocks)):
        for n in range(BLOCK):
            out[k * BLOCK + n] = blocks[k]
    return out[:length]
