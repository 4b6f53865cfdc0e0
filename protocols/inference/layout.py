"""One way in which aligned packets may be laid out, and the bits that it saves in describing them.

This is the principle of minimum description length. A check saves its own bits in every packet, a length
field saves telling where each ends, and orderly data can be compressed. A choice costs the bits that name it.
"""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Indices
from pfdemod.protocols.inference.crc_search import Fit
from pfdemod.protocols.inference.rows import Bytes, Reading, Rows

LATEST_LENGTH = 8  # bytes, among which a length field is sought


class Length(NamedTuple):
    at: int
    offset: int  # to add to it, for the bytes that follow

    def cost(self, check_bytes: int = 2) -> float:
        """It counts the data, and perhaps itself and the check."""
        is_usual = self.offset in (check_bytes, check_bytes - 1, 0, -1)
        of_offset = 2 if is_usual else 7 if abs(self.offset) < 8 else 11
        return of_offset + (3 + self.at / 2 if self.at else 1)


class Layout(NamedTuple):
    saving: float
    rows: Rows
    reading: Reading
    length: Length | None = None
    size: int = 0  # in bytes, if it is fixed and known
    fit: Fit | None = None
    skip: int = 0  # bytes that the check leaves out

    def sizes(self, packets: Bytes) -> Indices:
        if not self.length:
            return np.full(len(packets), self.size)
        at, offset = self.length
        sizes: Indices = np.maximum(packets[:, at].astype(np.int64) + at + 1 + offset, 0)
        return sizes

    def less(self, cost: float) -> "Layout":
        return self._replace(saving=self.saving - cost)
