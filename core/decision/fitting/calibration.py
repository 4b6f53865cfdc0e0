"""Turns leave-one-out margins into a calibrated llr, and scores it by its log-loss.

A margin is ln(g_own / g_other) at a known symbol. Margins are binned on a logarithmic scale, so
the loss of every calibration in a fixed list follows from running sums over their histogram.
"""

import math
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.decision.rules.shape import MAX_LLR
from pfdemod.core.jit import kernel, summing_kernel

# A float's exponent and the top four bits of its mantissa number the bins: 16 to an octave.
_DROPPED_BITS = 19
_FIRST, _END = (int(np.float32(size).view(np.int32)) >> _DROPPED_BITS for size in (2**-9, 2**4))
_SIDE = _END - _FIRST
_SIZES = ((2 * np.arange(_FIRST, _END, dtype=np.int32) + 1) << (_DROPPED_BITS - 1)).view(np.float32)
_MARGINS = np.r_[_SIZES, -_SIZES, 0.0].astype(np.float64)
UNANSWERED = 2 * _SIDE  # the bin of a symbol at which the potential has nothing to say

# A ceiling suits wrong labels and rare impulses: errors that no margin rules out.
_CEILINGS, _SCALES = np.array([MAX_LLR, 7, 5.5, 4.3, 3.2, 2.3]), 2.0 ** np.arange(-3, 8, 1 / 7)
_LLR = np.outer(_SIZES, _SCALES)
_IF_RIGHT = np.logaddexp(0, -np.minimum(_LLR, MAX_LLR))
_LOSSES = np.array([_IF_RIGHT, _IF_RIGHT + _LLR], np.float32)  # (right or wrong, sizes, scales)
_UNDER = (_LLR[:, :, None] < _CEILINGS).sum(0).astype(np.uint64)  # (scales, ceilings): sizes that it spares
_AT_CEILING = np.logaddexp(0, -_CEILINGS)  # the loss of a right symbol there
_PRICE_OF_A_CEILING = 2.0


class Calibration(NamedTuple):
    scale: float
    ceiling: float
    loss: float  # summed over the symbols, in nats


@kernel
def bin_margins(margins: Floats, signs: Floats, offset: float) -> tuple[Indices, Doubles]:
    """Each symbol's bin once ln(g_1 / g_0) has this offset, and the (2, bins) counts of zeros and of ones.

    `signs` are -1 for a zero and 1 for a one. A margin of NaN is UNANSWERED.
    """
    shifted, bins = np.empty(len(margins), np.float32), np.empty(len(margins), np.int64)
    for i in range(len(bins)):
        shifted[i] = margins[i] + np.float32(offset) * signs[i]
    patterns = shifted.view(np.int32)
    for i in range(len(bins)):
        size = min(max(((patterns[i] & 0x7FFFFFFF) >> _DROPPED_BITS) - _FIRST, 0), _SIDE - 1)
        bins[i] = size + _SIDE * (shifted[i] < 0) if shifted[i] == shifted[i] else UNANSWERED
    counts = np.zeros((2, UNANSWERED + 1))
    for i in range(len(bins)):
        counts[np.uint64(signs[i] > 0), np.uint64(bins[i])] += 1
    return bins, counts


@kernel
def histogram_of(rows: Indices, bins: Indices, weights: Doubles) -> Doubles:
    histogram = np.zeros(UNANSWERED + 1)
    for row in rows:
        histogram[np.uint64(bins[np.uint64(row)])] += weights[np.uint64(row)]
    return histogram


def calibrate(histogram: Doubles) -> Calibration:
    """The one with the least loss."""
    return Calibration(*_least_loss(histogram, _LOSSES))


@summing_kernel
def _least_loss(histogram: Doubles, table: Floats) -> tuple[float, float, float]:
    # Row k of each holds the sum over the k smallest sizes.
    losses, counts = np.empty((_SIDE + 1, len(_SCALES)), np.float32), np.zeros((2, _SIDE + 1))
    losses[0], power = 0, 0.0
    for size in range(_SIDE):
        right, wrong = histogram[size], histogram[_SIDE + size]
        counts[0, size + 1], counts[1, size + 1] = counts[0, size] + right, counts[1, size] + wrong
        power += (right + wrong) * _MARGINS[size] ** 2
        before, after, if_right, if_wrong = losses[size], losses[size + 1], table[0, size], table[1, size]
        for i in range(len(_SCALES)):
            after[i] = before[i] + np.float32(right) * if_right[i] + np.float32(wrong) * if_wrong[i]
    # Without a single error, any scale would be too small: a weak prior holds the llr to what
    # this many symbols can vouch for.
    total = counts[0, _SIDE] + counts[1, _SIDE] + histogram[UNANSWERED]
    prior = 0.5 * power / max(total, 1.0) / (1 + 3 * math.log1p(total)) ** 2
    scale, ceiling, least = 0.0, 0.0, np.inf
    for i in range(len(_SCALES)):
        for j in range(len(_CEILINGS)):
            under = _UNDER[i, j]
            right, wrong = counts[0, _SIDE] - counts[0, under], counts[1, _SIDE] - counts[1, under]
            loss = losses[under, i] + (right + wrong) * _AT_CEILING[j] + wrong * _CEILINGS[j]
            loss += prior * _SCALES[i] ** 2 + _PRICE_OF_A_CEILING * (j > 0)
            if loss < least:
                scale, ceiling, least = _SCALES[i], _CEILINGS[j], loss
    return scale, ceiling, least + math.log(2) * histogram[UNANSWERED]


@kernel
def offset_step(scale: float, ceiling: float, histograms: Doubles) -> tuple[float, float]:
    """Newton's step for an offset to ln(g_1 / g_0), and the loss it should save, from (2, bins) weights."""
    slope, curvature = 0.0, 0.1
    for row in range(UNANSWERED):
        zeros, ones, llr = histograms[0, row], histograms[1, row], scale * _MARGINS[row]
        if zeros + ones and abs(llr) < ceiling:
            doubt = 1 / (1 + math.exp(llr))
            slope += (ones - zeros) * doubt
            curvature += (ones + zeros) * doubt * (1 - doubt)
    return slope / curvature / scale, slope**2 / (2 * curvature)
