"""Moving averages that look as far ahead as behind, so that no estimate lags or needs time to lock."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.jit import kernel

Signal = TypeVar("Signal", Floats, Doubles, IQ)

TINY = 1e-10  # keeps silence from dividing by zero; segments are scaled to about 1
NORMAL_MEDIAN, RAYLEIGH_MEDIAN = 0.6745, 1.1774  # of the size of real and of complex noise, in deviations


def smooth(x: Signal, span: int) -> Signal:
    """The mean under a triangle that reaches `span` samples each way. Beyond the ends x counts as zero."""
    return triangle(x, span)


def smooth_others(x: Signal, span: int) -> Signal:
    """The same without each sample's own share, so that it cannot vouch for itself."""
    smoothed = smooth(x, span)
    smoothed -= x * (1 / span)
    return smoothed


def unit(z: IQ) -> IQ:
    """The phase alone."""
    return z * (1 / (np.abs(z) + TINY))


def local_mean(x: Signal, weights: Floats, span: int) -> Signal:
    mean = smooth(x * weights, span)
    mean *= 1 / local_power(weights, span)
    return mean


def local_power(power: Floats, span: int) -> Floats:
    """`smooth`, kept above zero so that it can divide."""
    smoothed = np.abs(smooth(power, span))
    smoothed += TINY
    return smoothed


def level(power: Floats, span: int) -> Floats:
    """The local root mean square."""
    return np.sqrt(local_power(power, span))


def deviations(x: NDArray[Any], span: int) -> Floats:
    """The deviation near each sample, from medians, which impulses spare. At a step, the louder holds."""
    span = min(span, len(x))
    blocks = np.abs(x[: len(x) // span * span].reshape(-1, span)[:, :: span // 128 | 1])
    middle = blocks.shape[1] // 2
    medians = np.partition(blocks, middle)[:, middle] / (
        RAYLEIGH_MEDIAN if x.dtype.kind == "c" else NORMAL_MEDIAN
    )
    return (running_max(np.append(medians, medians[-1]), 1) + np.float32(1e-6)).repeat(span)[: len(x)]


def fade(length: int, ramp: int) -> Floats:
    """Ones that rise and fall as a raised cosine at the ends (Tukey's window)."""
    window = np.ones(length, np.float32)
    window[:ramp] = np.sin(np.pi / 2 * (np.arange(ramp, dtype=np.float32) + 0.5) / max(ramp, 1)) ** 2
    window[length - ramp :] = window[:ramp][::-1]
    return window


def running_max(x: Floats, reach: int) -> Floats:
    highest, covered = x.copy(), 0
    while covered < reach:
        step, before = min(covered + 1, reach - covered), highest.copy()
        np.maximum(highest[step:], before[:-step], out=highest[step:])
        np.maximum(highest[:-step], before[step:], out=highest[:-step])
        covered += step
    return highest


@kernel
def triangle(x: NDArray[Any], span: int) -> NDArray[Any]:
    """A triangle is the double sum of its second difference, which has three terms."""
    padded = np.zeros(len(x) + 3 * span, x.dtype)
    oldest, middle, newest = padded[:], padded[span:], padded[2 * span :]
    for n in range(len(x)):
        newest[n] = x[n]
    one = np.float64(1)  # sums in single precision would drift
    sums = np.empty(len(x) + span - 1, type(x[0] * one))
    # The loops are apart so that the first and the last vectorise.
    for n in range(len(sums)):
        sums[n] = (newest[n] * one + oldest[n]) - (middle[n] * one + middle[n])
    slope = total = padded[0] * one
    for n in range(len(sums)):
        slope += sums[n]
        total += slope
        sums[n] = total
    out, centred, scale = np.empty_like(x), sums[span - 1 :], one / span**2
    for n in range(len(out)):
        out[n] = centred[n] * scale
    return out
