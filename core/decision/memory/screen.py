"""A quick look for memory, so that a channel without any pays next to nothing: a portmanteau test."""

import math

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.decision.memory.model import MOST_BEHIND
from pfdemod.core.decision.memory.regression import lagged_products
from pfdemod.core.decision.teachers.clusters import whitened

_ALL_TOGETHER = 6.0  # deviations of the sum of the squared correlations
_ONE_ALONE = 30.0  # a squared correlation, in its own variance, that chance gives once in 10^7
_POWER_LAGS = 8


def shows_memory(samples: Doubles) -> bool:
    """Whether the samples, or their powers, are correlated with earlier ones."""
    rows = whitened(samples)
    power = np.abs(np.einsum("ij,ij->j", rows, rows)[None] - len(rows))
    power -= power.mean()
    power /= math.sqrt(np.vdot(power, power) / power.size) + 1e-9
    return _correlated(rows, MOST_BEHIND) or _correlated(power, _POWER_LAGS)


def _correlated(rows: Doubles, lags: int) -> bool:
    squares = lagged_products(rows, rows, lags)[1:] ** 2 / rows.shape[1]
    excess = (squares.sum() - squares.size) / math.sqrt(2 * squares.size)
    return bool(excess > _ALL_TOGETHER or squares.max() > _ONE_ALONE)
