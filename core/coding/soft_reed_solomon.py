"""Reed-Solomon decoding from llr values, held to a stated risk of a wrong word.

The syndrome of a word that is beyond repair is as good as random. So if a search accepts only corrections
from a set of S patterns, it is fooled with a probability of S / 2^checks at most, however long it goes on.
No more than 1/P patterns can have a probability of P or more, whether or not the llr values are true.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Floats, Indices
from pfdemod.core.coding import polynomials
from pfdemod.core.coding.bits import expected_errors, hard, signs, surprise
from pfdemod.core.coding.ordered_statistics import FEWEST_CHECKS, likeliest_flips
from pfdemod.core.coding.reed_solomon import NO_ERASURES, Bytes, ReedSolomon

SCALES = (0.25, 0.5, 1, 2)  # by which the llr values may be out
ERASED_SHARES = (0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875)  # of the parity
# The wrong bits that the llr values lead one to expect. With fewer, no doubt can explain the failure. With
# more for each check, the doubt outweighs what the checks can tell.
FEWEST_ERRORS, MOST_ERRORS = 0.5, 0.3


class Causes(NamedTuple):
    """The line symbols behind some bits, and those before them. A wrong one spoils a bit for each tap."""

    sureness: Floats
    taps: polynomials.Taps = (0,)


class Decoded(NamedTuple):
    word: Bytes
    chance: float  # that random bits would have been accepted as readily


def decode(code: ReedSolomon, llr: Floats, risk: float, causes: Causes | None = None) -> Decoded | None:
    """Errors alone; then ordered statistics; then more and more erasures (Forney's GMD decoding)."""
    word = np.packbits(hard(llr))
    if (found := code.correct(word)) is not None:
        chance = _by_count(code, word, found)
        if chance <= risk or np.array_equal(found, word):
            return Decoded(found, chance)
    causes = causes or Causes(np.abs(llr))
    if not FEWEST_ERRORS < expected_errors(causes.sureness) < MOST_ERRORS * 8 * code.parity:
        return None
    for found, chance in _soft_trials(code, llr, causes):
        if (chance := chance * (1 + len(ERASED_SHARES))) <= risk:
            return Decoded(found, chance)
    return None


def _soft_trials(code: ReedSolomon, llr: Floats, causes: Causes) -> Iterator[Decoded]:
    if 8 * code.parity >= FEWEST_CHECKS and (decoded := _by_ordered_statistics(code, hard(llr), causes)):
        yield decoded
    word, least_sure = np.packbits(hard(llr)), np.argsort(np.abs(llr).reshape(-1, 8).min(1), kind="stable")
    for share in ERASED_SHARES:
        erasures = least_sure[: int(share * code.parity)]
        if (found := code.correct(word, erasures)) is not None:
            yield Decoded(found, _by_count(code, word, found, erasures))


def warm_up(code: ReedSolomon) -> None:
    decode(code, np.random.default_rng(0).normal(0, 8, 8 * (code.parity + 9)).astype(np.float32), 0)
    code.likely_lengths(np.zeros(1, np.uint8))


def _by_count(code: ReedSolomon, word: Bytes, found: Bytes, erasures: Indices = NO_ERASURES) -> float:
    """The risk of accepting so many wrong bytes, beside those that were erased."""
    wrong = word != found
    wrong[erasures] = False
    errors = int(np.count_nonzero(wrong))
    return float(math.comb(len(word) - len(erasures), errors) / 256 ** (code.parity - len(erasures) - errors))


def _by_ordered_statistics(code: ReedSolomon, bits: Bits, causes: Causes) -> Decoded | None:
    checks, memory = code.checks(len(bits) // 8), causes.taps[-1]
    of_symbols = np.zeros((len(bits) + memory, checks.shape[1]), np.uint64)
    for tap in causes.taps:
        of_symbols[memory - tap : len(of_symbols) - tap] ^= checks
    flips = likeliest_flips(of_symbols, np.bitwise_xor.reduce(checks[bits > 0]), causes.sureness)
    if flips is None:
        return None
    agreement = -signs(flips) * causes.sureness
    patterns = math.log(len(SCALES)) + min(surprise(agreement * np.float32(scale)) for scale in SCALES)
    chance = math.exp(min(patterns - 8 * code.parity * math.log(2), 0))
    return Decoded(np.packbits(bits ^ polynomials.multiply(flips, causes.taps)[memory:]), chance)
