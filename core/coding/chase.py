"""Chase decoding: which symbols to flip in a frame that failed its CRC, and when to stop trying.

A plain receiver gives the CRC one chance to be fooled by each damaged frame. Repair is held to the same, on
average. The CRC catches any one or two wrong symbols, so a trial is a risk only if the truth is further away.
"""

from itertools import combinations

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.coding.popcount import popcount
from pfdemod.core.jit import inline_kernel, kernel

SUSPECTS = 12  # the least certain symbols
MAX_FLIPS = 3
MAX_TRIALS = 32
HOPELESS = 8  # expected wrong symbols, beyond which a frame is not worth repairing
SUREST_LLR = 14
UNEXPLAINED = 0.01  # the odds of damage that no llr shows, such as a collision or a slipped clock

# A bit for each suspect that is flipped.
_PATTERNS = np.array(
    [
        sum(1 << suspect for suspect in chosen)
        for flips in range(MAX_FLIPS + 1)
        for chosen in combinations(range(SUSPECTS), flips)
    ]
)
_IS_FLIPPED = _PATTERNS[:, None] >> np.arange(SUSPECTS) & 1 > 0


def likely_errors(llr: Floats, chances: float = 1) -> list[Indices]:
    """Sets of positions, likeliest first.

    `chances` are the risky checks that each damaged frame may be expected to get, the first included.
    """
    odds = np.exp(-np.abs(llr), dtype=np.float64)  # of each symbol being wrong
    suspects, trials = _trials(odds, _PATTERNS, float(chances))
    return [suspects[_IS_FLIPPED[each]] for each in trials[1:]]  # the first flips nothing, and has failed


def warm_up() -> None:
    likely_errors(np.zeros(SUSPECTS, np.float32))


@inline_kernel
def _greatest(values: Doubles, count: int) -> Indices:
    """Their places, the greatest first."""
    places = np.zeros(count + 1, np.int64)
    for n in range(len(values)):
        rank = min(n, count)
        while rank and values[places[rank - 1]] < values[n]:
            places[rank] = places[rank - 1]
            rank -= 1
        places[rank] = n
    return places[:count]


@kernel
def _trials(odds: Doubles, patterns: Indices, chances: float) -> tuple[Indices, Indices]:
    """The suspects, and the patterns that can be afforded.

    A trial's risk is the probability that it is reached and that the truth is three or more symbols away.
    A pattern's weight is the product of its symbols' odds. Flipping a symbol turns its odds over.
    """
    everything, all_odds, all_squares = 1.0, 0.0, 0.0
    for n in range(len(odds)):
        odds[n] = max(odds[n], np.exp(-SUREST_LLR))
        everything, all_odds, all_squares = (
            everything * (1 + odds[n]),
            all_odds + odds[n],
            all_squares + odds[n] ** 2,
        )
    everything += UNEXPLAINED
    suspects, weights = _greatest(odds, SUSPECTS), np.ones(len(patterns))
    if all_odds > HOPELESS:
        return suspects, suspects[:0]
    for k in range(SUSPECTS):
        for n in range(len(patterns)):
            weights[n] *= odds[suspects[k]] if patterns[n] >> k & 1 else 1.0
    order = _greatest(weights, MAX_TRIALS + 1)
    for trial in range(len(order)):
        pattern, total, squares, ruled_out = patterns[order[trial]], all_odds, all_squares, 0.0
        for k in range(SUSPECTS):
            if pattern >> k & 1:
                own = odds[suspects[k]]
                total, squares = total + 1 / own - own, squares + 1 / own**2 - own**2
        for earlier in order[:trial]:
            ruled_out += weights[earlier] * (popcount(np.uint64(pattern ^ patterns[earlier])) > 2)
        within_two = weights[order[trial]] * (1 + total + (total**2 - squares) / 2)
        chances -= (everything - within_two - ruled_out) / (everything - 1)
        if chances < 0:
            return suspects, order[:trial]
    return suspects, order
