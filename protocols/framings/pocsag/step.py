"""Whether a batch's words are still in step. The code is cyclic, so one that has slipped often passes.

A hidden Markov model: a word is in step, has slipped by a bit or two, or is wrecked by a fade or a station.
"""

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.coding.bits import hard
from pfdemod.core.coding.sync import word_of
from pfdemod.protocols.framings.pocsag import codewords
from pfdemod.protocols.framings.pocsag.codewords import IDLE_BITS, LENGTH, SUREST, SYNC, Word

SLIPS = (-2, -1, 1, 2)
SLIPPING, WRECKING, MENDING = 5e-4, 2e-3, 0.1  # chances for each word; the first for each of the slips
SLIPPED_SHARE = 1 / 16  # of wrecks, which are the words of some station at another place

_STEPS = np.eye(len(SLIPS) + 2)
_STEPS[0, 1:] = *[SLIPPING] * len(SLIPS), WRECKING
_STEPS[-1, 0] = MENDING
_STEPS[1:-1, -1] = WRECKING
_STEPS -= np.diag(_STEPS.sum(1) - 1)
_ROLLED_IDLE = np.array([np.roll(IDLE_BITS, shift) for shift in range(1, LENGTH)])


def in_step(words: list[Word], llr: Floats) -> list[Word]:
    """Their chances, times that of being in step, by the forward-backward algorithm. `llr` has their rows."""
    if all(word.value == word_of(hard(row)) != SYNC for word, row in zip(words, llr, strict=True)):
        return words
    llr = llr.clip(-SUREST, SUREST)
    padded, reach = np.pad(llr.ravel(), max(SLIPS)), max(SLIPS)
    slipped = (padded[reach + slip :][: llr.size].reshape(llr.shape) for slip in SLIPS)
    own = np.exp2([word.evidence for word in words])
    odds = np.column_stack(
        (
            own * [word.value != SYNC for word in words],
            *([2 ** codewords.decoded(row, 0).evidence for row in rows] for rows in slipped),
            _as_wrecks(llr, own),
        )
    )
    forward, backward = [np.eye(len(_STEPS))[0]], [np.ones(len(_STEPS))]
    for first, last in zip(odds, odds[::-1], strict=True):
        forward.append(forward[-1] @ _STEPS * first)
        backward.append(_STEPS @ (last * backward[-1]))
    both = np.array(forward)[1:] * backward[-2::-1]
    return [
        word._replace(chances={value: chance * share for value, chance in word.chances.items()})
        for word, share in zip(words, (both[:, 0] / both.sum(1)).tolist(), strict=True)
    ]


def _as_wrecks(llr: Floats, own: Doubles) -> Doubles:
    """How much likelier each is than random bits. `own` is the same for being in step."""
    idle = np.exp(-((hard(llr)[:, None] != _ROLLED_IDLE) * np.abs(llr)[:, None]).sum(2, np.float64)).mean(1)
    random = np.array([codewords.of_random_bits(row) for row in llr])
    odds: Doubles = 1 + SLIPPED_SHARE * (np.minimum(own, 2 ** (LENGTH - codewords.DATA)) + idle / random)
    return odds
