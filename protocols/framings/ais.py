"""AIS, the messages of ships (ITU-R M.1371): HDLC as in AX.25, with no addresses."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import linecode
from pfdemod.core.coding.bits import hex_bits
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.ax25.deframer import BetweenFlags

TRAINING = hex_bits("555555")
BINARY_BROADCAST = bytes.fromhex("20000000040000")  # type 8 from MMSI 1, with no application's number
SLACK = 2  # bytes, by which some senders pad a message
TRAINED = 10.0  # the evidence of a training sequence that vouches for a message of any greater length
UNTRAINED = 1 / 32  # the share of messages whose training sequence is lost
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
class Ais(BetweenFlags):
    name: str = "ais"

    @property
    def line(self) -> linecode.Line:
        return linecode.NRZI

    @property
    def sizes(self) -> range:
        return FRAME_BYTES

    def structure(self, frame: bytes, lead_in: Floats) -> float | None:
        fewest, most = SIZES.get(frame[0] >> 2, (math.inf, 0))
        if len(frame) < fewest:
            return None
        training = evidence.of_lead_in(lead_in[-len(TRAINING) :], TRAINING, 1 - TRAINING)
        if len(frame) > most + SLACK:
            return training if training > TRAINED else None
        of_size = math.log2(len(FRAME_BYTES) / (most + SLACK + 1 - fewest))
        return evidence.if_usual(training, UNTRAINED) + math.log2(64 / len(SIZES)) + of_size

    def encode(self, frames: Iterable[bytes]) -> Bits:
        bursts = [np.concatenate((TRAINING, hdlc.encode([frame], flags=1))) for frame in frames]
        return linecode.encode(np.concatenate((TRAINING, *bursts, TRAINING)))

    def carrying(self, packet: bytes) -> bytes:
        return (BINARY_BROADCAST + packet)[: SIZES[8][1]]
