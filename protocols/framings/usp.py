"""USP, the Unified SPUTNIX Protocol, version 1.04. Its frames are AX.25 packets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding.bits import clipped, hex_bits, signs
from pfdemod.core.coding.convolutional import K7
from pfdemod.core.coding.reed_solomon import CCSDS
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.protocols.framings.blocks import Block
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.synced import LAX, Synced

WORD = 64  # bits, in the sync word and in the size word
SIZE_WORDS = {48: hex_bits("719D83C953422DFA"), 223: hex_bits("24C8D69C061778AF")}
BLOCKS = {size: Block(size, CCSDS["dual"], "ccsds") for size in SIZE_WORDS}
INNER = K7["ccsds"]
AX25_TYPE, HEADER = b"\x08\xff", 4  # a type, and a length


@dataclass(frozen=True, kw_only=True)
class Usp(Synced):
    name: str = "usp"

    @cached_property
    def search(self) -> SyncSearch:
        return SyncSearch((0x5072F64B2D90B1F5,), WORD, LAX / 20, self.line)

    @property
    def is_coded(self) -> bool:
        return True

    @property
    def longest(self) -> int:
        return 2 * WORD + 2 * BLOCKS[max(BLOCKS)].bit_count

    def frame_bits(self, frame: bytes) -> Bits:
        data = AX25_TYPE + len(frame).to_bytes(2, "little") + frame
        size = min(BLOCKS) if len(data) <= min(BLOCKS) else max(BLOCKS)
        return np.concatenate((self.search.bits(), _sent(size, BLOCKS[size].encode(data.ljust(size, b"\0")))))

    def read(self, body: Body) -> list[Read]:
        word = body.llr(0, WORD)
        size = max(SIZE_WORDS, key=lambda size: float(signs(SIZE_WORDS[size]) @ word))
        block = BLOCKS[size]
        mended = block.decode(INNER.decode(clipped(body.llr(WORD, WORD + 2 * block.bit_count))), body)
        if not mended:
            return []
        data = block.data(mended.bits)
        length = int.from_bytes(data[2:HEADER], "little")
        if not 0 < length <= size - HEADER:
            return []
        return [Read(data[HEADER:][:length], _sent(size, mended.bits), mended.evidence)]

    def warm_up(self) -> None:
        super().warm_up()
        INNER.decode(np.zeros(2, np.float32))


def _sent(size: int, bits: Bits) -> Bits:
    return np.concatenate((SIZE_WORDS[size], INNER.encode(bits)))
