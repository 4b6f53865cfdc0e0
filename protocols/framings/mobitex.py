"""Mobitex, as TU Berlin's satellites and their kin send it: blocks of 18 bytes, each with its CRC."""

import re
from binascii import crc_hqx
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import anycrc
import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import whitening
from pfdemod.core.coding.bits import bits_of, bytes_of, clipped, hard, hex_bits, signs
from pfdemod.core.coding.short_codes import MOBITEX_HAMMING as HAMMING
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.options import AUTO, flag, option
from pfdemod.protocols.framings.synced import Synced

VARIANTS = ("classic", "nx", "beesat-1", "beesat-9")
DATA, BLOCK_BITS, MOST_BLOCKS = 18, 240, 32
CONTROL_BITS, CALLSIGN_BITS, CRC_BITS = 24, 64, 16
# Two control bytes are sent, and then their parity nibbles.
CONTROL_WORDS = np.array([[*range(8), *range(16, 20)], [*range(8, 16), *range(20, 24)]])
CERTAIN = 11.0  # nats by which a control byte, which no CRC covers, must beat any other: odds of 2¹⁶
CALLSIGN_ERRORS = 8  # bits, with which a call sign that is known is still taken to be there
FALSE_SYNCS = 2e-4  # for each symbol: the word is short


@dataclass(frozen=True, kw_only=True)
class Mobitex(Synced):
    """A frame is as gr-satellites gives it: control bytes, call sign, data, and a mask of failed blocks."""

    name: str = "mobitex"
    variant: str = option(*VARIANTS, AUTO)
    callsign: str = option("", pattern="[A-Z0-9]{6}", meaning="six letters or digits")
    partial: bool = flag()  # give a frame with failed blocks too, with zeros in their place

    def guesses(self) -> dict[str, Iterable[Any]]:
        return {"variant": VARIANTS[:3]}  # reading nx finds beesat-9

    @property
    def idle(self) -> Bits:
        return hex_bits("CC" if self.variant == "classic" else "AA")

    @cached_property
    def search(self) -> SyncSearch:
        return SyncSearch((0x5765 if self.variant == "classic" else 0x0EF0,), 16, FALSE_SYNCS, self.line)

    @property
    def longest(self) -> int:
        return 16 + CONTROL_BITS + CALLSIGN_BITS + BLOCK_BITS * (MOST_BLOCKS + 1)

    def coded(self, bits: Bits) -> Bits:
        return bits ^ np.uint8(1)  # a one is the lower frequency

    def carrying(self, packet: bytes) -> bytes:
        count = min(-(-len(packet) // DATA), MOST_BLOCKS)
        control = bytes([0x71, count] if self.variant == "classic" else [0x20 | count - 1, 0x02])
        callsign = _with_crc((self.callsign or "N0CALL").encode()) * self._has_callsign
        size = DATA * self._count(control)
        return control + callsign + packet.ljust(size, b"\0")[:size] + _trailer(0)

    def frame_bits(self, frame: bytes) -> Bits:
        start = 2 + 8 * self._has_callsign
        data = frame[start : -len(_trailer(0))]
        if not data or len(data) != DATA * self._count(frame):
            raise DataError(f"a frame of {len(frame)} bytes does not have the blocks that it announces")
        blocks = [_block_bits(data[at : at + DATA], at // DATA) for at in range(0, len(data), DATA)]
        return np.concatenate((self.search.bits(), _header_bits(frame[:start]), *blocks))

    def read(self, body: Body) -> list[Read]:
        header = self._header(body)
        if header is None or not 0 < (count := self._count(header)) <= MOST_BLOCKS:
            return []
        start = CONTROL_BITS + CALLSIGN_BITS * self._has_callsign

        def heard(first: int, stop: int) -> Floats:
            return body.llr(start + BLOCK_BITS * first, start + BLOCK_BITS * stop)

        if not (self.partial or _blocks(heard(0, 1))[0]):
            return []
        *blocks, further = _blocks(heard(0, count + 1))
        if further:  # it goes on beyond what its header says
            whole = replace(self, variant="beesat-9")
            return [read._replace(framing=whole) for read in whole.read(body)] if self.variant == "nx" else []
        if not (any(blocks) if self.partial else all(blocks)):
            return []
        sent = [_block_bits(each, n) if each else hard(heard(n, n + 1)) for n, each in enumerate(blocks)]
        failed = sum(1 << n for n, each in enumerate(blocks) if not each)
        frame = header + b"".join(each or bytes(DATA) for each in blocks) + _trailer(failed)
        of_blocks = (
            max(body.code_evidence(start + BLOCK_BITS * n, sent[n], 8 * DATA), CRC_BITS)
            for n, each in enumerate(blocks)
            if each
        )
        return [Read(frame, np.concatenate((_header_bits(header), *sent)), sum(of_blocks))]

    def _header(self, body: Body) -> bytes | None:
        llr = body.llr(0, CONTROL_BITS)[CONTROL_WORDS]
        costs = HAMMING.costs(llr)
        control = costs.argmin(1)
        was_mended = (HAMMING.words[control] != hard(llr)).sum(1)
        if was_mended.max() > 1 or (np.partition(costs, 1)[:, 1] < CERTAIN).any():
            return None
        if not self._has_callsign:
            return bytes(control.tolist())
        span = CONTROL_BITS, CONTROL_BITS + CALLSIGN_BITS
        known = _with_crc(self.callsign.encode())
        if self.callsign and np.count_nonzero(hard(body.llr(*span)) != bits_of(known)) <= CALLSIGN_ERRORS:
            return bytes(control.tolist()) + known
        for callsign in map(bytes_of, body.trials(*span, CRC_BITS)):
            # In so short a field, many sets of four wrong bits pass the CRC.
            if callsign == _with_crc(callsign[:-2]) and re.fullmatch(rb"[A-Za-z0-9 \0-]+", callsign[:-2]):
                return bytes(control.tolist()) + callsign
        return None

    def _count(self, header: bytes) -> int:
        if self.variant == "classic":
            return header[1]
        return MOST_BLOCKS if self.variant == "beesat-9" else header[0] % MOST_BLOCKS + 1

    @property
    def _has_callsign(self) -> bool:
        return self.variant in ("nx", "beesat-9")


def _with_crc(callsign: bytes) -> bytes:
    return callsign + crc_hqx(callsign, 0).to_bytes(2)


def _checked(data: bytes) -> bytes:
    return data + int(anycrc.Model("CRC16-IBM-SDLC").calc(data)).to_bytes(2)


def _trailer(failed: int) -> bytes:
    return b"\xaa" + failed.to_bytes(4, "little") + b"\xbb"


def _header_bits(header: bytes) -> Bits:
    control = np.empty(CONTROL_BITS, np.uint8)
    control[CONTROL_WORDS] = HAMMING.words[list(header[:2])]
    return np.concatenate((control, bits_of(header[2:])))


def _block_bits(data: bytes, number: int) -> Bits:
    mask = whitening.sequence("mobitex", BLOCK_BITS * (number + 1))[-BLOCK_BITS:]
    return HAMMING.words[list(_checked(data))].T.ravel() ^ mask


def _blocks(llr: Floats) -> list[bytes | None]:
    """From the first on. The code mends one bit in a word, so no symbol may count for more than most do."""
    plain = -llr * signs(whitening.sequence("mobitex", len(llr)))
    words = np.stack([clipped(block, 1) for block in plain.reshape(-1, BLOCK_BITS)]).reshape(-1, 12, DATA + 2)
    blocks = [bytes(row) for row in HAMMING.costs(words.transpose(0, 2, 1)).argmin(2).tolist()]
    return [block[:DATA] if block == _checked(block[:DATA]) else None for block in blocks]
