"""NRZI as the inner code of an iterative decoder: what is known of some bits makes their neighbours surer."""

import math

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.jit import inline_kernel, kernel


@inline_kernel
def _alike(a: float, b: float) -> float:
    """The llr that two bits are alike."""
    return max(a + b, 0) - max(a, b) + math.log((1 + math.exp(-abs(a + b))) / (1 + math.exp(-abs(a - b))))


@kernel
def nrzi_llr(symbols: Floats, prior: Floats) -> Floats:
    """Each bit's llr from all else (BCJR on two states). Bit n is 1 if symbols n and n + 1 are alike."""
    forward, found = symbols.copy(), np.empty(len(prior), np.float32)
    for n in range(len(prior)):
        forward[n + 1] += _alike(forward[n], prior[n])
    backward = float(symbols[len(prior)])
    for n in range(len(prior) - 1, -1, -1):
        found[n] = _alike(forward[n], backward)
        backward = symbols[n] + _alike(backward, prior[n])
    return found
