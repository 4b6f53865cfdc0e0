"""A codeword: 21 bits, the 10 checks of a BCH code, and even parity.

Nothing else checks a page. So each word comes with the probabilities of its values.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.bits import bits_of, hard
from pfdemod.core.coding.sync import word_of
from pfdemod.core.coding.syndrome_trellis import Likeliest, likeliest

LENGTH, DATA = 32, 21
MESSAGE = 1 << DATA - 1  # the bit that tells such a word from an address
GENERATOR = 0b11101101001
SYNC, IDLE = 0x7CD215D8, 0x7A89C197
IDLE_SHARE = 0.3  # of all words
SUREST = 9.0  # nats. A click can turn any bit.
LISTED, FAINTEST = 12, 1e-4  # the most values of one word that are weighed, and their least likelihood


class Word(NamedTuple):
    chances: dict[int, float]  # of the likeliest values of its 32 bits, the best first
    evidence: float

    @property
    def value(self) -> int:
        return next(iter(self.chances))

    @property
    def doubt(self) -> float:
        return 1 - self.chances[self.value]

    @property
    def goes_on(self) -> float:
        """The most probability that it is more of a message."""
        return 1 - sum(chance for value, chance in self.chances.items() if not data_of(value) & MESSAGE)


def data_of(word: int) -> int:
    return word >> LENGTH - DATA


def encoded(data: int) -> int:
    word = data << 10 | _remainder(data << 10)
    return word << 1 | word.bit_count() & 1


def bits_of_words(*words: int) -> Bits:
    return bits_of(b"".join(word.to_bytes(4) for word in words))


def decoded(llr: Floats, most: int = LISTED) -> Word:
    """With `most` at 0 it gives only the evidence."""
    llr = llr.clip(-SUREST, SUREST)
    sizes, bits = np.abs(llr), hard(llr)
    value = word_of(bits)
    is_plain = sizes.min() == SUREST and is_codeword(value)
    words, of_all = Likeliest({value: 1}, 1) if is_plain else likeliest(_CHECKS, llr, most, FAINTEST)
    # Each is a likelihood times its prior.
    each = (1 - IDLE_SHARE) / 2**DATA
    idle = IDLE_SHARE * math.exp(-float(sizes @ (bits != IDLE_BITS)))
    total = each * of_all + idle
    weights = {value: each * likelihood for value, likelihood in words.items()}
    if idle > FAINTEST * total:
        weights[IDLE] = weights.get(IDLE, 0) + idle
    chances = {value: weights[value] / total for value in sorted(weights, key=lambda value: -weights[value])}
    return Word(chances, math.log2(total / of_random_bits(llr)))


def is_codeword(value: int) -> bool:
    return encoded(data_of(value)) == value


def of_random_bits(llr: Floats) -> float:
    """Their likelihood, over that of the bits as they were heard."""
    return float(np.prod((1 + np.exp(-np.abs(llr), dtype=np.float64)) / 2))


def are_among(bits: Bits) -> bool:
    """Three in a row, anywhere and either way up, that are no idle pattern. Chance gives that once in 2³³."""
    if len(bits) < 3 * LENGTH:
        return False
    windows = sliding_window_view(bits, LENGTH)
    is_word = np.bitwise_xor.reduce(windows * _CHECKS.astype(np.uint16), axis=1) == 0
    starts = np.flatnonzero(is_word[: -2 * LENGTH] & is_word[LENGTH:-LENGTH] & is_word[2 * LENGTH :])
    return bool((windows[starts] != windows[starts + LENGTH // 2]).any())


def _remainder(bits: int) -> int:
    while (shift := bits.bit_length() - GENERATOR.bit_length()) >= 0:
        bits ^= GENERATOR << shift
    return bits


_CHECKS = np.array([_remainder(1 << power) << 1 | 1 for power in range(30, -1, -1)] + [1])
IDLE_BITS = bits_of_words(IDLE)
