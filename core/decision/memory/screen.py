"""A quick look for memory, so that a channel without any pays next to nothing.

A portmanteau test finds correlation, in the samples or in their power. What shows none may still depend on
the pattern of bits, or hold a neighbour that turns.
"""

import math

import numpy as np

from pfdemod.core.arrays import Bits, Doubles
from pfdemod.core.decision.fitting import metrics
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.memory.contexts import explained
from pfdemod.core.decision.memory.history import Record
from pfdemod.core.decision.memory.model import MOST_BEHIND
from pfdemod.core.decision.memory.neighbour import Sighting, is_flat, is_oval, sight
from pfdemod.core.decision.memory.regression import lagged_products
from pfdemod.core.decision.teachers.clusters import whitened

_ALL_TOGETHER = 6.0  # deviations of the sum of the squared correlations
_ONE_ALONE = 30.0  # a squared correlation, in its own variance, that chance gives once in 10^7
_POWER_LAGS = 8
_SEARCHED = 1024  # symbols, for a neighbour
_BLOCK, _STEADY = 256, 1.3  # symbols, and the most by which their mean sizes may differ
_TURNED = 0.25  # deviations of the noise


class Screen:
    def __init__(self) -> None:
        self._first: Sighting | None = None  # of the present neighbour
        self.neighbour_turns = False  # at the last thorough look

    @property
    def sees_a_neighbour(self) -> bool:
        return self._first is not None

    def shows_memory(self, recent: Record, skilled: bool, thorough: bool) -> bool:
        """Unless the field is `skilled` on known symbols, a neighbour could as well be the signal.

        A look that is not `thorough` is for correlation alone.
        """
        rows = whitened(recent.samples)
        uncorrelated = thorough and self._shows_other_memory(recent, rows, skilled)
        return uncorrelated or _correlated(rows, MOST_BEHIND) or _correlated(_power(rows), _POWER_LAGS)

    def _shows_other_memory(self, recent: Record, rows: Doubles, skilled: bool) -> bool:
        bits = np.where(recent.labels < 0, recent.field > 0, recent.labels > 0).view(np.uint8)
        scatter = metrics.pooled(rows, bits)
        noise = scatter.whitener @ scatter.residuals(rows, bits)
        self.neighbour_turns = skilled and len(rows) == 2 and self._has_turned(recent.samples, bits, noise)
        return self.neighbour_turns or _depends_on_others(noise, bits)

    def _has_turned(self, samples: Doubles, bits: Bits, noise: Doubles) -> bool:
        """A neighbour that stands still is the field's to read. Two cheap signs come before the search."""
        samples, bits = samples[-_SEARCHED:], bits[-_SEARCHED:]
        good = usable(samples)
        rows = np.where(good, samples.T, 0)
        scatter = metrics.pooled(rows, bits, good.astype(np.float64))
        if not (is_oval(scatter.covariance) or is_flat(noise)):
            return False
        seen = sight(scatter.residuals(rows, bits) * good) if _is_steady(rows) else None
        if not (seen and self._first and seen.resembles(self._first)):
            self._first = seen
        return bool(seen and self._first and seen.distance_from(self._first) > _TURNED)


def _is_steady(rows: Doubles) -> bool:
    """Turning leaves the level as it is. A signal that comes or goes would pass for a neighbour itself."""
    blocks = rows[:, rows.shape[1] % _BLOCK :].reshape(len(rows), -1, _BLOCK)
    levels = np.hypot(*(blocks - blocks.mean((1, 2), keepdims=True))).mean(1)
    return bool(levels.max() < _STEADY * levels.min())


def _power(rows: Doubles) -> Doubles:
    power: Doubles = np.abs(np.einsum("ij,ij->j", rows, rows)[None] - len(rows))
    power -= power.mean()
    return power / (math.sqrt(np.vdot(power, power) / power.size) + 1e-9)


def _depends_on_others(noise: Doubles, bits: Bits) -> bool:
    """Whether the bits about a sample say anything of its white noise."""
    squares, patterns = explained(noise, bits.view(np.int8))
    freedom = len(noise) * patterns
    return bool((squares - freedom > _ALL_TOGETHER * np.sqrt(2 * freedom) + _ONE_ALONE).any())


def _correlated(rows: Doubles, lags: int) -> bool:
    squares = lagged_products(rows, rows, lags)[1:] ** 2 / rows.shape[1]
    excess = (squares.sum() - squares.size) / math.sqrt(2 * squares.size)
    return bool(excess > _ALL_TOGETHER or squares.max() > _ONE_ALONE)
