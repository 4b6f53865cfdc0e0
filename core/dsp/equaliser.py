"""Opening a two-level eye without labels: an equaliser fitted to its own decisions."""

from collections.abc import Iterable, Sequence

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.averaging import BLOCK, block_means
from pfdemod.core.dsp.quality import Quality
from pfdemod.core.dsp.smoothing import TINY, smooth
from pfdemod.core.jit import inline_kernel, summing_kernel

IDLE_SPAN = 24  # symbols
IDLE_WEIGHT = 0.05
ENOUGH_TO_FIT = 3000  # symbols
RIDGE = 0.003
SURE = 20  # an SNR above which decisions are as good as hard
LEAST_SHOWN = 0.4


def decide(soft: Floats) -> Floats:
    return np.copysign(np.float32(1), soft)


def neighbours(x: Floats, offsets: Iterable[int]) -> list[Floats]:
    """For each offset of at most 8, x[n + offset], with zeros beyond the ends."""
    padded = np.zeros(len(x) + 16, np.float32)
    padded[8:-8] = x
    return [padded[8 + offset : 8 + offset + len(x)] for offset in offsets]


def interference(soft: Floats) -> list[Floats]:
    """The symbols before and after, as far as they are sure. Unlike samples, these taps add no noise."""
    return neighbours(np.tanh(4 * soft), [-1, 1])


def equalise(soft: Floats, taps: Sequence[Floats], quality: Quality | None = None) -> Floats:
    """`soft` plus the mix of `taps` that makes it likeliest as two levels in Gaussian noise.

    This is one of Newton's steps, as in FastICA. In a strong signal it is the least squares fit to the
    decisions. In a weak one each symbol is only as decided as it deserves, and the taps move only as far as
    all of them together give cause.
    """
    quality = quality or Quality(soft)
    rows = np.array([soft, *taps])
    snr = np.minimum(quality.snr, SURE)
    products, shown, count = _fit(rows, quality.trust * _variety(soft), snr, quality.power)

    covariance, wanted, error = products[1:-2, 1:-2], products[1:-2, -2], products[-2, -2]
    step = np.linalg.solve(covariance, wanted)
    # Chance alone would explain this much of the error, so only the rest is believed (James and Stein).
    step *= max(1 - len(taps) * error / count / (step @ wanted + TINY), 0) / shown
    power, along, hard = products[0, 0], products[0, 1:-2], products[:-2, -1]
    mix = np.concatenate(([1 - step @ along / power], step))
    mix *= mix @ hard / (power + step @ covariance @ step)  # as near to the decisions as can be
    equalised: Floats = mix.astype(np.float32) @ rows
    return equalised


@summing_kernel
def _fit(rows: Floats, weights: Floats, snr: Floats, power: Floats) -> tuple[Doubles, float, float]:
    """The weighted products of the rows, the error and the decisions, in blocks that are worth it.

    Among the taps and the error, what merely repeats the first row is taken out. Also gives how much of a
    fault in the taps shows in the error, rather than being followed by the decisions, and the symbols' count.
    """
    blocks = np.flatnonzero(weights[: rows.shape[1] // BLOCK] >= weights.max() / 16)
    blocks = blocks[:: int(min(4 * snr[blocks].sum() / SURE, len(blocks))) * BLOCK // ENOUGH_TO_FIT + 1]
    count, one = len(rows), np.float32(1)
    taken = np.empty((count + 2, len(blocks) * BLOCK), np.float32)
    for row in range(count):
        source, out = rows[row], taken[row]
        for k, block in enumerate(blocks):
            gain = np.sqrt(weights[block])
            for n in range(BLOCK):
                out[k * BLOCK + n] = source[block * BLOCK + n] * gain
    shown = signal = total = squares = TINY
    for k, block in enumerate(blocks):
        s, weight, size, undecided = snr[block], weights[block], np.sqrt(power[block]), one - one
        share, gain, steepness = s / (one + s), np.sqrt(weight), np.sqrt(s * (one + s)) / size
        for n in range(BLOCK):
            soft = rows[0, block * BLOCK + n]
            decision = _tanh(soft * steepness)
            undecided += one - decision * decision
            taken[count, k * BLOCK + n] = (decision * np.sqrt(share) * size - share * soft) * gain
            taken[count + 1, k * BLOCK + n] = np.copysign(gain, soft)
        shown, signal = shown + weight * (share - s * undecided / BLOCK), signal + weight * share
        total, squares = total + weight, squares + weight * weight

    products = np.empty((count + 2, count + 2))
    for a in range(count + 2):  # BLAS is slow for so few and such long rows
        for b in range(a + 1):
            product = np.float32(0)
            for n in range(taken.shape[1]):
                product += taken[a, n] * taken[b, n]
            products[a, b] = products[b, a] = product
    products[0, 0] += TINY
    for a in range(1, count + 1):
        for b in range(1, count + 1):
            products[a, b] -= products[0, a] * products[0, b] / products[0, 0]
        products[a, a] = (1 + RIDGE) * abs(products[a, a]) + TINY
    return products, max(shown / total, LEAST_SHOWN * (signal / total) ** 3), BLOCK * total * total / squares


@inline_kernel
def _tanh(x: np.float32) -> np.float32:
    """Padé's, good to 0.002, and many times quicker."""
    x = min(max(x, np.float32(-3.6)), np.float32(3.6))
    y, first = x * x, np.float32(945)
    return x * (first + y * (np.float32(105) + y)) / (first + y * (np.float32(420) + y * np.float32(15)))


def _variety(soft: Floats) -> Floats:
    """Little weight for an idle pattern, or the fit would learn to foretell it and then fail on data."""
    (byte_before,) = neighbours(soft, [-8])
    repeats = smooth(block_means(decide(soft * byte_before)), IDLE_SPAN // BLOCK)
    weights: Floats = np.maximum(1 - 1.5 * repeats * repeats, IDLE_WEIGHT)
    return weights
