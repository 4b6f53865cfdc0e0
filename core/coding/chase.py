"""Chase decoding: which symbols to flip in a frame that failed its CRC, and when to stop trying.

A plain receiver gives the CRC one chance to be fooled by each damaged frame. Repair is held to the same, on
average. The CRC catches any one or two wrong symbols, so a trial is a risk only if the truth is further away.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats, Indices

SUSPECTS = 12  # the least certain symbols
MAX_FLIPS = 3
MAX_TRIALS = 32
HOPELESS = 8  # expected wrong symbols, beyond which a frame is not worth repairing
SUREST_LLR = 14
UNEXPLAINED = 0.01  # the odds of damage that no llr shows, such as a collision or a slipped clock

_PATTERNS = np.array(
    [
        [suspect in chosen for suspect in range(SUSPECTS)]
        for flips in range(MAX_FLIPS + 1)
        for chosen in combinations(range(SUSPECTS), flips)
    ]
)


def likely_errors(llr: Floats, chances: float = 1) -> Iterator[Indices]:
    """Sets of positions, likeliest first.

    `chances` are the risky checks that each damaged frame may be expected to get, the first included.
    """
    if np.exp(-np.abs(llr)).sum() > HOPELESS:
        return
    odds = np.exp(-np.minimum(np.abs(llr), SUREST_LLR, dtype=np.float64))  # of each symbol being wrong
    suspects = np.argpartition(odds, -SUSPECTS)[-SUSPECTS:]
    weights = np.exp(_PATTERNS @ np.log(odds[suspects]))
    order = np.argsort(-weights, kind="stable")[: MAX_TRIALS + 1]  # the first flips nothing, and has failed
    patterns = _PATTERNS[order]
    affordable = np.cumsum(_risks(odds, odds[suspects], patterns, weights[order])) <= chances
    for pattern in patterns[affordable][1:]:
        yield suspects[pattern]


def _risks(odds: Doubles, suspect_odds: Doubles, patterns: NDArray[np.bool_], weights: Doubles) -> Doubles:
    """For each trial, the probability that it is reached and that the truth is three or more symbols away.

    A pattern's weight is the product of its symbols' odds. Flipping a symbol turns its odds over.
    """
    everything = np.prod(1 + odds) + UNEXPLAINED
    total = odds.sum() + patterns @ (1 / suspect_odds - suspect_odds)
    squares = odds @ odds + patterns @ (suspect_odds**-2 - suspect_odds**2)
    within_two = weights * (1 + total + (total**2 - squares) / 2)
    far_apart = (patterns[:, None] != patterns).sum(2) > 2
    ruled_out = np.tril(far_apart) @ weights
    risks: Doubles = (everything - within_two - ruled_out) / (everything - 1)
    return risks
