"""What a receiver gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits, Floats, Indices


@dataclass(frozen=True, slots=True)
class Packet:
    frame: bytes  # CRC-valid, without its FCS
    input_index: int  # the input sample where it starts
    repaired: bool


@dataclass(frozen=True, slots=True)
class Reception:
    index: int  # of the first symbol
    input_index: int  # the input sample where that symbol starts
    bits: Bits
    llr: Floats
    frame_starts: Indices  # offsets into `bits`
    packets: list[Packet]


def nothing(index: int, input_index: int) -> Reception:
    return Reception(
        index, input_index, np.empty(0, np.uint8), np.empty(0, np.float32), np.empty(0, np.int64), []
    )


def joined(parts: Sequence[Reception]) -> Reception:
    offsets = np.cumsum([0] + [len(part.bits) for part in parts[:-1]])
    return Reception(
        parts[0].index,
        parts[0].input_index,
        np.concatenate([part.bits for part in parts]),
        np.concatenate([part.llr for part in parts]),
        np.concatenate([part.frame_starts + offset for part, offset in zip(parts, offsets, strict=True)]),
        [packet for part in parts for packet in part.packets],
    )
