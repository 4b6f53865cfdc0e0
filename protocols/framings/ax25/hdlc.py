"""HDLC as AX.25 uses it: flags, bit stuffing and the 16-bit frame check. Bits are one to a byte."""

from binascii import crc_hqx
from collections.abc import Iterable

import numpy as np

from pfdemod.core.arrays import Bits, Indices

FLAG = np.array([0, 1, 1, 1, 1, 1, 1, 0], np.uint8)
MIN_BYTES = 15  # two addresses and a control byte
MAX_BYTES = 4096
CRC_BITS = 16

_FIVE_ONES = b"\1" * 5
_GOOD_RESIDUE = 0x1D0F  # what the CRC of any frame together with its check comes to


def fewest_bits(size: int) -> int:
    """Between the flags of a frame of so many bytes."""
    return 8 * (size + 2)


def most_bits(size: int) -> int:
    return fewest_bits(size) * 6 // 5


MAX_BITS = most_bits(MAX_BYTES)


def encode(frames: Iterable[bytes], flags: int = 16) -> Bits:
    """The frames, with this many flags before, between and after them."""
    idle = np.tile(FLAG, flags)
    return np.concatenate([idle, *(part for frame in frames for part in (stuff(frame), idle))])


def stuff(frame: bytes) -> Bits:
    """What goes between two flags: the frame and its check, with a zero after every five ones."""
    bits = np.unpackbits(np.frombuffer(frame, np.uint8), bitorder="little")
    check = np.unpackbits(np.frombuffer((_crc(bits) ^ 0xFFFF).to_bytes(2), np.uint8))
    stuffed = (bits.tobytes() + check.tobytes()).replace(_FIVE_ONES, _FIVE_ONES + b"\0")
    return np.frombuffer(stuffed, np.uint8)


def unstuff(between_flags: Bits, fewest_bytes: int = MIN_BYTES) -> bytes | None:
    """The frame without its check, or None unless it is whole and its CRC holds."""
    stuffed = between_flags.tobytes()
    if _FIVE_ONES + b"\1" in stuffed:
        return None
    bits = np.frombuffer(stuffed.replace(_FIVE_ONES + b"\0", _FIVE_ONES), np.uint8)
    if len(bits) % 8 or len(bits) < fewest_bits(fewest_bytes) or _crc(bits) != _GOOD_RESIDUE:
        return None
    return np.packbits(bits[:-CRC_BITS], bitorder="little").tobytes()


def find_flags(bits: Bits) -> Indices:
    """Where each flag starts."""
    two_ones = bits[:-1] & bits[1:]
    six_ones = two_ones[1:-5] & two_ones[3:-3] & two_ones[5:-1]
    return np.flatnonzero(six_ones > (bits[:-7] | bits[7:]))


def _crc(bits: Bits) -> int:
    # Packed in the order of the line, HDLC's reflected CRC is the plain CCITT one.
    return crc_hqx(np.packbits(bits).tobytes(), 0xFFFF)
