"""Bit sequences times, and over, a polynomial modulo 2. `taps` are its powers, or delays, and include 0."""

import numpy as np

from pfdemod.core.arrays import Bits

Taps = tuple[int, ...]


def multiply(bits: Bits, taps: Taps) -> Bits:
    """y[n] = Σ x[n − tap], with zeros before the start."""
    product = bits.copy()
    for tap in filter(None, taps):
        product[tap:] ^= bits[:-tap]
    return product


def divide(bits: Bits, taps: Taps) -> Bits:
    """A feedback shift register, with no loop on bits: modulo 2, 1/p(x) = p(x) p(x²) p(x⁴)…"""
    quotient = np.array(bits, np.uint8)
    for doubling in range(len(bits).bit_length()):
        quotient = multiply(quotient, tuple(tap << doubling for tap in taps))
    return quotient


def continued(opening: Bits, bits: Bits, taps: Taps) -> Bits:
    """The sequence that starts with `opening`, and from there on gives `bits` when it is multiplied."""
    return divide(np.concatenate((multiply(opening, taps), bits)), taps)


def product(first: Taps, second: Taps) -> Taps:
    powers = [a + b for a in first for b in second]
    return tuple(sorted(power for power in set(powers) if powers.count(power) % 2))
