"""The exact posterior of a bit in a hidden Markov model: forward-backward (BCJR) with a fixed lag.

A state is a pattern of the newest bits, with the newest as its lowest, and a mood of the interference.
"""

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.jit import kernel

_FLOOR = 1e-100  # of a likelihood over the symbol's largest, so that no sum is ever zero


def posterior_llr(log_likelihoods: Doubles, moods: Doubles, first: Doubles, lookahead: int) -> Doubles:
    """ln P(1)/P(0) of each bit, given the samples up to `lookahead` after its own. Zeros came before.

    log_likelihoods: (n, patterns, moods)
    moods:           (moods, moods), the chance that the row's is followed by the column's
    first:           (moods,), their chances before the first symbol
    """
    count, patterns, kinds = log_likelihoods.shape
    logs = log_likelihoods.reshape(count, patterns * kinds)
    likelihoods = np.exp(logs - logs.max(1, keepdims=True)) + _FLOOR
    pattern, mood = np.divmod(np.arange(patterns * kinds), kinds)
    successors = (2 * pattern % patterns * kinds)[:, None] + np.arange(2 * kinds)
    chances = np.tile(moods[mood], 2) / 2
    return _smooth(likelihoods, successors, chances, first[mood] * (pattern == 0), pattern & 1, lookahead)


@kernel
def _smooth(
    likelihoods: Doubles, successors: Indices, chances: Doubles, forward: Doubles, bits: Indices, lag: int
) -> Doubles:
    count, states = likelihoods.shape
    llr, backward, spare = np.empty(count), np.empty(states), np.empty(states)
    for n in range(count):
        spare[:] = 0
        for state in range(states):
            for way, after in enumerate(successors[state]):
                spare[after] += forward[state] * chances[state, way] * likelihoods[n, after]
        forward = spare / spare.sum()

        backward[:] = 1
        for later in range(min(n + lag, count - 1), n, -1):
            scale = 1 / backward.sum()
            for state in range(states):
                spare[state] = backward[state] * likelihoods[later, state] * scale
            for state in range(states):
                backward[state] = 0
                for way in range(successors.shape[1]):
                    backward[state] += chances[state, way] * spare[successors[state, way]]
        both = forward * backward
        llr[n] = np.log((both * bits).sum() / (both * (1 - bits)).sum())
    return llr
