"""AIS, the messages of ships (ITU-R M.1371): HDLC as in AX.25, with no addresses."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding import linecode
from pfdemod.core.coding.bits import hex_bits
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.ax25.deframer import Deframer
from pfdemod.protocols.framings.framing import RISK, Framing, Reader

TRAINING = hex_bits("555555")
BINARY_BROADCAST = bytes.fromhex("20000000040000")  # type 8 from MMSI 1, with no application's number
SLACK = 2  # bytes, by which some senders pad a message
# The fewest and the most bytes in each type of message.
SIZES = dict.fromkeys((1, 2, 3, 4, 9, 11, 18, 22, 28), (21, 21)) | {
    5: (52, 53),
    6: (11, 126),
    7: (9, 21),
    8: (7, 126),
    10: (9, 9),
    12: (9, 126),
    13: (9, 21),
    14: (5, 126),
    15: (11, 20),
    16: (12, 18),
    17: (10, 102),
    19: (39, 39),
    20: (9, 20),
    21: (34, 45),
    23: (20, 20),
    24: (20, 21),
    25: (5, 21),
    26: (7, 133),
    27: (12, 21),
}
FRAME_BYTES = range(5, 133 + SLACK + 1)


@dataclass(frozen=True, kw_only=True)
class Ais(Framing):
    name: str = "ais"

    @property
    def longest(self) -> int:
        return hdlc.most_bits(FRAME_BYTES[-1])

    def reader(self, risk: float = RISK) -> Reader:
        return Deframer(self, linecode.NRZI, risk, FRAME_BYTES, _is_a_message)

    def encode(self, frames: Iterable[bytes]) -> Bits:
        bursts = [np.concatenate((TRAINING, hdlc.encode([frame], flags=1))) for frame in frames]
        return linecode.encode(np.concatenate((TRAINING, *bursts, TRAINING)))

    def carrying(self, packet: bytes) -> bytes:
        return (BINARY_BROADCAST + packet)[: SIZES[8][1]]


def _is_a_message(frame: bytes) -> bool:
    fewest, most = SIZES.get(frame[0] >> 2, (0, -SLACK))
    return fewest <= len(frame) <= most + SLACK
