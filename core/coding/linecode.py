"""Bits to line symbols and back: NRZI, and the G3RUH scrambler (1 + x¹² + x¹⁷)."""

import numpy as np

from pfdemod.core.arrays import Bits

NEAR_TAP, FAR_TAP = 12, 17
MEMORY = FAR_TAP + 1  # a decoded bit depends on its own symbol and on at most this many before it


def encode(bits: Bits, scrambled: bool = False) -> Bits:
    """A zero changes the level and a one keeps it. The line was low before."""
    levels = np.bitwise_xor.accumulate(np.asarray(bits, np.uint8) ^ 1)
    return _scramble(levels) if scrambled else levels


def decode(symbols: Bits, scrambled: bool = False) -> Bits:
    """One bit for each symbol, of either polarity. The first `MEMORY` take the line to have been low."""
    levels = symbols.copy()
    if scrambled:
        levels[NEAR_TAP:] ^= symbols[:-NEAR_TAP]
        levels[FAR_TAP:] ^= symbols[:-FAR_TAP]
    bits = levels ^ np.uint8(1)
    bits[1:] ^= levels[:-1]
    return bits


def extend(symbols: Bits, bits: Bits, first: int, scrambled: bool = False) -> Bits:
    """The symbols of all these bits, given at least `MEMORY` of them from bit `first` on."""
    line = np.zeros(len(bits), np.uint8)
    line[first : first + len(symbols)] = symbols
    levels = encode(bits)
    anchor = first + FAR_TAP
    levels ^= levels[anchor] ^ line[anchor] ^ (line[anchor - NEAR_TAP] ^ line[first] if scrambled else 0)
    if not scrambled:
        return levels
    sent, plain = line.tolist(), levels.tolist()
    for n in range(first + len(symbols), len(bits)):
        sent[n] = plain[n] ^ sent[n - NEAR_TAP] ^ sent[n - FAR_TAP]
    for n in range(anchor - 1, FAR_TAP - 1, -1):
        sent[n - FAR_TAP] = plain[n] ^ sent[n - NEAR_TAP] ^ sent[n]
    return np.array(sent, np.uint8)


def _scramble(levels: Bits) -> Bits:
    line = [0] * FAR_TAP
    for level in levels.tolist():
        line.append(level ^ line[-NEAR_TAP] ^ line[-FAR_TAP])
    return np.array(line[FAR_TAP:], np.uint8)
