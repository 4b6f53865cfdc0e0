"""Aligned packets as rows of bits, and as bytes under each way of reading them."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.coding.bits import bytes_of, expected_errors, hard
from pfdemod.core.coding.linecode import Line
from pfdemod.protocols.framings.packet import mask
from pfdemod.protocols.inference.alignment import AGREED, Aligned
from pfdemod.protocols.inference.line_code import line_code

STUDIED = 32  # packets, which are enough to settle all that can be
CLEAN = 0.05  # wrong symbols that are expected in a packet
LONGEST_SYNC = 64  # bits
UNKNOWN = "one that is not known"  # a whitening, under which the bytes are left as they are
# Each with its cost in bits.
BIT_ORDERS: dict[Literal["big", "little"], float] = {"big": 0.3, "little": 2.3}
SCRAMBLERS = {"none": 0.7, "pn9": 2.0, "pn9-reversed": 3.5, "ccsds": 4.5, UNKNOWN: 4.0}
SYNC_BYTES = {0: 1.0, 1: 3.5, 2: 1.5, 3: 3.0, 4: 1.5}
ODD_SYNC = 6.0

Bytes = NDArray[np.uint8]


class Reading(NamedTuple):
    """A way from a row's bits to bytes."""

    start: int  # the first bit after the sync word
    is_inverted: bool
    bit_order: Literal["big", "little"]
    scrambler: str

    @property
    def sync_bytes(self) -> int:
        return -(-self.start // 8)

    @property
    def cost(self) -> float:
        """Each bit with which a sync word carries its preamble on halves its chance."""
        of_sync = SYNC_BYTES.get(self.sync_bytes, ODD_SYNC) + 1 + -self.start % 8
        return (
            of_sync
            + (2 if self.is_inverted else 0.4)
            + BIT_ORDERS[self.bit_order]
            + SCRAMBLERS[self.scrambler]
        )

    @property
    def last_bit(self) -> int:
        """Of a byte, on the air."""
        return 1 if self.bit_order == "big" else 0x80

    def of(self, bits: NDArray[np.uint8]) -> Bytes:
        """Along the last axis."""
        packed = np.packbits(bits[..., self.start :] ^ self.is_inverted, axis=-1, bitorder=self.bit_order)
        plain: Bytes = packed ^ _mask(self.scrambler, packed.shape[-1])
        return plain


class Rows:
    """Places count bits from the first whole one after the preamble."""

    def __init__(self, aligned: Aligned, line: Line) -> None:
        self.aligned, self.line = aligned, line
        self.chips, self.phase, ends = line_code(hard(aligned.llr), aligned.ends, len(aligned.common))
        llr = self.chips.soften(aligned.llr[:, self.phase :])
        self.all_bits, self.all_ends = hard(llr), (ends - self.phase) // len(self.chips)
        self.steady = (len(aligned.common) - self.phase) // len(self.chips)  # bits that never change
        doubts, ranks, seen = [], [], set[bytes]()
        for row, end in zip(llr, self.all_ends, strict=True):
            body = row[: max(end - 8, 0)]
            doubts.append(expected_errors(body))
            ranks.append((hard(body).tobytes() in seen, doubts[-1] > CLEAN))
            seen.add(hard(body).tobytes())
        studied = sorted(sorted(range(len(ranks)), key=ranks.__getitem__)[:STUDIED])
        self.bits, self.ends = self.all_bits[studied], self.all_ends[studied]
        self.by_clarity = np.argsort(np.take(doubts, studied), kind="stable").tolist()

    def readings(self) -> Iterator[Reading]:
        starts = range(4 if self.aligned.preamble else 0, max(min(self.steady, LONGEST_SYNC), 4) + 1)
        return map(Reading._make, product(starts, (False, True), BIT_ORDERS, SCRAMBLERS))


def changes(bits: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """For each column, whether it does so more than errors would."""
    is_changing: NDArray[np.bool_] = np.abs(bits.mean(0) - 0.5) <= AGREED - 0.5
    return is_changing


@cache
def _mask(scrambler: str, size: int) -> Bytes:
    return np.frombuffer(bytes_of(mask("none" if scrambler == UNKNOWN else scrambler, 8 * size)), np.uint8)
