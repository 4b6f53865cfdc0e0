"""Turns leave-one-out margins into a calibrated llr, and scores it by its log-loss.

A margin is ln(g_own / g_other) at a known symbol. Margins are binned on a logarithmic scale, so
the loss of every calibration in a fixed list is one matrix product with their histogram.
"""

import math
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.decision.rules.shape import MAX_LLR

_PER_OCTAVE, _LOWEST, _OCTAVES = 12, -9, 13
_SIDE = _PER_OCTAVE * _OCTAVES
_SIZES = 2.0 ** (_LOWEST + (np.arange(_SIDE) + 0.5) / _PER_OCTAVE)
_MARGINS = np.r_[_SIZES, -_SIZES, 0.0]
UNANSWERED = 2 * _SIDE  # the bin of a symbol at which the potential has nothing to say

# A ceiling suits wrong labels and rare impulses: errors that no margin rules out.
_CEILINGS, _SCALES = (
    values.ravel() for values in np.meshgrid([MAX_LLR, 7, 5.5, 4.3, 3.2, 2.3], 2.0 ** np.arange(-3, 8, 1 / 7))
)
_LLR = np.clip(np.outer(_SCALES, _MARGINS), -_CEILINGS[:, None], _CEILINGS[:, None])
_LOSSES = np.logaddexp(0, -_LLR).astype(np.float32)
_PRICE_OF_A_CEILING = 2.0 * (_CEILINGS < MAX_LLR)


@dataclass(frozen=True)
class Calibration:
    scale: float
    ceiling: float
    loss: float  # summed over the symbols, in nats
    llr: Doubles  # by bin, positive when right


def bin_margins(margins: Floats) -> Indices:
    steps = (np.log2(np.abs(margins) + np.float32(1e-9)) - _LOWEST) * _PER_OCTAVE
    bins: Indices = np.clip(steps, 0, _SIDE - 1).astype(np.int64)
    return bins + _SIDE * (margins < 0)


def calibrate(bins: Indices, weights: Doubles) -> Calibration:
    histogram = np.bincount(bins, weights, len(_MARGINS))
    total = histogram.sum()
    # Without a single error, any scale would be too small: a weak prior holds the llr to what
    # this many symbols can vouch for.
    typical = math.sqrt(histogram @ _MARGINS**2 / max(total, 1))
    prior = 0.5 * (_SCALES * (typical / (1 + 3 * math.log1p(total)))) ** 2
    losses = _LOSSES @ histogram.astype(np.float32) + prior + _PRICE_OF_A_CEILING
    best = int(np.argmin(losses))
    return Calibration(float(_SCALES[best]), float(_CEILINGS[best]), float(losses[best]), _LLR[best])


def offset_step(calibration: Calibration, bins: Indices, signed_weights: Doubles) -> tuple[float, float]:
    """Newton's step for an offset to ln(g_1 / g_0), and the loss it should save. Zeros weigh negative."""
    doubt = (np.abs(calibration.llr) < calibration.ceiling) / (1 + np.exp(calibration.llr))
    doubt[UNANSWERED] = 0
    slope = np.bincount(bins, signed_weights, len(doubt)) @ doubt
    curvature = np.bincount(bins, np.abs(signed_weights), len(doubt)) @ (doubt * (1 - doubt)) + 0.1
    return slope / curvature / calibration.scale, slope**2 / (2 * curvature)
