"""Which symbols to flip in a frame that failed its CRC, and when to stop trying.

A plain receiver gives the CRC one chance to be fooled by each damaged frame. Repair is held to the same. The
CRC catches any one or two wrong symbols, so a trial is a risk only if the truth is three or more away.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from pfdemod.core.arrays import Floats, Indices

SUSPECTS = 12  # the least certain symbols
MAX_FLIPS = 3
MAX_TRIALS = 32
CHANCES = 1.0  # expected risky trials for each damaged frame

_PATTERNS = np.array(
    [
        np.isin(range(SUSPECTS), chosen)
        for flips in range(1, MAX_FLIPS + 1)
        for chosen in combinations(range(SUSPECTS), flips)
    ]
)
_IS_SINGLE = _PATTERNS.sum(1) == 1


def likely_errors(llr: Floats) -> Iterator[Indices]:
    """Sets of positions, likeliest first, given that at least one symbol is wrong."""
    odds = np.exp(-np.minimum(np.abs(llr), 50, dtype=np.float64))  # of each symbol being wrong
    any_error = np.expm1(np.log1p(odds).sum())
    suspects = np.argpartition(odds, -SUSPECTS)[-SUSPECTS:]
    chance = np.exp(_PATTERNS @ np.log(odds[suspects])) / any_error
    order = np.argsort(-chance)[:MAX_TRIALS]
    still_wrong = 1 - np.cumsum(chance[order])
    two_or_more = 1 - odds.sum() / any_error
    three_or_more = (
        two_or_more - (odds.sum() ** 2 - odds @ odds) / 2 / any_error
    )  # the first check's own risk
    risk = np.where(_IS_SINGLE[order], np.minimum(still_wrong, two_or_more), still_wrong)
    for pattern in order[three_or_more + np.cumsum(risk) <= CHANCES]:
        yield suspects[_PATTERNS[pattern]]
