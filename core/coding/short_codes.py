"""Codes with so few words that the likeliest is found by trying them all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.bits import signs


@dataclass(frozen=True)
class ShortCode:
    """Each parity bit is the sum of the data bits under a mask."""

    data_bits: int
    masks: tuple[int, ...] = ()
    parity_first: bool = False

    @cached_property
    def words(self) -> Bits:
        """A row for each value."""
        values = np.arange(1 << self.data_bits)[:, None]
        data = values >> np.arange(self.data_bits)[::-1] & 1
        parity = np.bitwise_count(values & np.array(self.masks, np.int64)) & 1
        return np.hstack((parity, data) if self.parity_first else (data, parity)).astype(np.uint8)

    @cached_property
    def _half_signs(self) -> Floats:
        return np.ascontiguousarray(signs(self.words).T / 2)

    def costs(self, llr: Floats) -> Floats:
        """For each value, by how many nats it is less likely than the likeliest. A word is a row."""
        scores = llr @ self._half_signs
        costs: Floats = scores.max(-1, keepdims=True) - scores
        return costs


BYTE = ShortCode(8)
GOLAY = ShortCode(
    12,
    (0x8ED, 0x1DB, 0x3B5, 0x769, 0xED1, 0xDA3, 0xB47, 0x68F, 0xD1D, 0xA3B, 0x477, 0xFFE),
    parity_first=True,
)
MOBITEX_HAMMING = ShortCode(8, (0xEC, 0xD3, 0xBA, 0x75))
