"""The number of ones in a word, for kernels."""

import numpy as np

from pfdemod.core.jit import inline_kernel

_PAIRS, _NIBBLES, _BYTES, _ONES = (np.uint64(0x0101010101010101 * byte) for byte in (0x55, 0x33, 0x0F, 0x01))


@inline_kernel
def popcount(word: np.uint64) -> np.int64:
    """The compiler knows this idiom, and makes one instruction of it."""
    word = word - (word >> np.uint64(1) & _PAIRS)
    word = (word & _NIBBLES) + (word >> np.uint64(2) & _NIBBLES)
    return np.int64(((word + (word >> np.uint64(4))) & _BYTES) * _ONES >> np.uint64(56))
