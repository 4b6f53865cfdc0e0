"""Bytes, bits and llr values, one into another. The most significant bit of a byte goes first."""

import numpy as np

from pfdemod.core.arrays import Bits, Floats

CLIP = 2.0  # times the median size


def bits_of(data: bytes) -> Bits:
    return np.unpackbits(np.frombuffer(data, np.uint8))


def bytes_of(bits: Bits) -> bytes:
    return np.packbits(bits).tobytes()


def hex_bits(digits: str) -> Bits:
    return np.array([int(bit) for digit in digits for bit in f"{int(digit, 16):04b}"], np.uint8)


def hard(llr: Floats) -> Bits:
    return (llr > 0).view(np.uint8)


def signs(bits: Bits) -> Floats:
    """+1 for a one, and −1 for a zero."""
    return 2 * bits.astype(np.float32) - 1


def clipped(llr: Floats, limit: float = CLIP) -> Floats:
    """So that a click, or the noise after a burst, cannot outvote its neighbours."""
    sizes = np.abs(llr[llr != 0])
    most = limit * float(np.partition(sizes, len(sizes) // 2)[len(sizes) // 2]) if len(sizes) else 0
    return llr.clip(-most, most)


def surprise(agreement: Floats) -> float:
    """−ln of the probability of some bits, given their llr values times their signs."""
    return float(np.log1p(np.exp(-np.abs(agreement))).sum() - np.minimum(agreement, 0).sum())


def expected_errors(llr: Floats) -> float:
    odds = np.exp(-np.abs(llr))
    return float((odds / (1 + odds)).sum())
