"""List decoding of a block code with few checks, on its syndrome trellis (Wolf, 1978)."""

import heapq
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.coding.bits import hard
from pfdemod.core.coding.sync import word_of
from pfdemod.core.jit import kernel


class Likeliest(NamedTuple):
    """Likelihoods are over that of the bits as they were heard."""

    words: dict[int, float]  # the likeliest first
    of_all_words: float  # the sum over the whole code


def likeliest(checks: Indices, llr: Floats, most: int, least: float) -> Likeliest:
    """`checks` has for each bit the syndrome that it adds. No word is listed below `least` times the best.

    The list comes from a best-first search backwards, which the forward pass guides (Soong and Huang, 1991).
    """
    bits, odds = hard(llr), np.exp(-np.abs(llr), dtype=np.float64)
    syndrome = int(np.bitwise_xor.reduce(checks[bits > 0]))
    best, totals = _forward(checks, odds, 1 << int(checks.max()).bit_length())
    words: dict[int, float] = {}
    floor, adds, length = least * best[-1, syndrome], checks.tolist(), len(bits)
    paths: list[tuple[float, int, int, int, float]] = [
        (-best[-1, syndrome], length, syndrome, word_of(bits), 1.0)
    ]
    while paths and len(words) < most:
        _, place, state, word, likelihood = heapq.heappop(paths)
        for n in range(place - 1, -1, -1):
            ways = (
                (state, word, likelihood),
                (state ^ adds[n], word ^ 1 << length - 1 - n, likelihood * odds[n]),
            )
            (_, taken), (promise, other) = sorted(
                ((best[n, way[0]] * way[2], way) for way in ways), reverse=True
            )
            if promise > floor:
                heapq.heappush(paths, (-float(promise), n, other[0], other[1], other[2]))
            state, word, likelihood = taken
        words[word] = float(likelihood)
    return Likeliest(words, float(totals[syndrome]))


@kernel
def _forward(checks: Indices, odds: Doubles, states: int) -> tuple[Doubles, Doubles]:
    """Viterbi's metrics before each bit, and the sums of all paths. A state is the syndrome of the flips."""
    best, total = np.zeros((len(checks) + 1, states)), np.zeros((2, states))
    best[0, 0] = total[0, 0] = 1
    for n in range(len(checks)):
        before, after, summed, sums = best[n], best[n + 1], total[n % 2], total[1 - n % 2]
        for state in range(states):
            other = np.uint64(state ^ checks[n])
            after[state] = max(before[state], before[other] * odds[n])
            sums[state] = summed[state] + summed[other] * odds[n]
    return best, total[len(checks) % 2]
