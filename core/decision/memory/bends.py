"""Fits the part of a response that no tap can stand for: which bits it needs, and each pattern's mean."""

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles
from pfdemod.core.decision.memory.contexts import explained
from pfdemod.core.decision.memory.model import MOST_AHEAD, MOST_IN_A_CONTEXT, Response

SLIGHT = 0.02  # of the innovations' power: a bit that explains less is not worth its place in a pattern
_SYMBOLS_PER_PATTERN = 16
_PRICE_OF_A_MEAN = 2.3  # times what it explains by chance
_PRICE_OF_WIDENING = 10.0  # times what one mean does


def amid_known(signs: Doubles) -> NDArray[np.bool_]:
    """Which symbols have no unknown bit in any context."""
    unknown = np.convolve(signs == 0, np.ones(MOST_AHEAD + MOST_IN_A_CONTEXT))
    return np.asarray(unknown[MOST_AHEAD : MOST_AHEAD + len(signs)] == 0)


def pattern_means(response: Response, signs: Doubles, weighted: Doubles, weights: Doubles) -> Doubles:
    """(channels, patterns), drawn towards 0 where a pattern is rare or they all explain little."""
    patterns = response.patterns(signs)
    sums = [np.bincount(patterns, row, 2**response.span) for row in (weights, *weighted)]
    counts, totals = sums[0], np.array(sums[1:], np.float64)
    share = np.sum(totals**2 / (counts + 1)) / (np.vdot(weighted, weighted) + 1e-30)
    means: Doubles = totals / (counts + 1 / max(share, 1 / _SYMBOLS_PER_PATTERN))
    return means


def widened(response: Response, left: Doubles, signs: Doubles) -> Response:
    """With those further bits in the pattern that explain enough of what the taps have `left`, whitened."""
    squares, patterns = explained(left, (signs > 0) - (signs == 0).view(np.int8))
    count, (ahead, behind) = np.count_nonzero(left.any(0)), np.indices(squares.shape)
    by_chance = (np.vdot(left, left) - squares) / np.maximum(count - patterns, 1) * patterns
    worth = squares - _PRICE_OF_A_MEAN * by_chance - SLIGHT * count * (ahead + behind)
    least = response.lead, response.span - 1 - response.lead
    worth[least] += _PRICE_OF_WIDENING * np.vdot(left, left) / max(count, 1)
    worth[(patterns == 0) | (ahead < least[0]) | (behind < least[1])] = -np.inf
    lead, back = divmod(int(worth.argmax()), squares.shape[1]) if patterns.any() else least
    return Response(response.taps, lead, np.zeros((len(left), 2 ** (lead + 1 + back))))


def unfiltered(seen: Doubles, predictor: Doubles) -> Doubles:
    """The bends that the predictor turns into those `seen` in the innovations.

    It takes off its share of the earlier patterns' bends, as far as this pattern tells of them.
    """
    channels, patterns = seen.shape
    bends, span = seen, patterns.bit_length() - 1
    for _ in range(span - 1):
        varying, bends = bends - bends.mean(1, keepdims=True), seen
        for lag, weights in enumerate(predictor[: span - 1], 1):
            bends = bends + weights @ varying.reshape(channels, 2**lag, -1).mean(1).repeat(2**lag, 1)
    return bends
