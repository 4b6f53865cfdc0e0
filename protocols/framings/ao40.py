"""AO-40 FEC (Karn, "Proposed Coded AO-40 Telemetry Format"), and its short form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import anycrc
import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import whitening
from pfdemod.core.coding.bits import clipped, expected_errors, signs
from pfdemod.core.coding.convolutional import K7, KNOWN
from pfdemod.core.coding.differential import nrzi_llr
from pfdemod.core.coding.interleaving import transposed
from pfdemod.core.coding.reed_solomon import CCSDS
from pfdemod.core.coding.sync import MAX_BITS, SyncSearch, word_of
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.blocks import Block
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.options import flag
from pfdemod.protocols.framings.synced import LAX, Synced

INNER, TAIL = K7["ccsds"], 6
ROUNDS = 12  # between the differential code and the convolutional one
EXTRINSIC = 0.75  # the usual discount on what max-log decoding passes on
MOST_PRIOR = 8.0  # so that a slip of the carrier spoils only the bits beside it
PROGRESS = 0.97  # of the expected errors, that a round must get below


class Layout(NamedTuple):
    columns: int
    rows: int
    sync_bits: int
    words: int  # of Reed-Solomon


@dataclass(frozen=True, kw_only=True)
class Ao40(Synced):
    """Sync bits, then the coded block, are written in rows and sent by columns."""

    name: str = "ao40"
    crc: bool = flag()  # the frame ends in a CRC-16/ARC, which stays in it
    _layout: ClassVar = Layout(columns=65, rows=80, sync_bits=65, words=2)

    @cached_property
    def search(self) -> SyncSearch:
        columns, rows, _, _ = self._layout
        first_row = self._sync[: min(columns, MAX_BITS)]
        return SyncSearch((word_of(first_row),), len(first_row), LAX / 4, self.line, stride=rows)

    @property
    def is_coded(self) -> bool:
        return True

    @property
    def longest(self) -> int:
        return self._layout.columns * self._layout.rows

    def carrying(self, packet: bytes) -> bytes:
        frame = packet.ljust(self._block.size, b"\0")[: self._block.size]
        return frame[:-2] + _crc(frame[:-2]).to_bytes(2, "little") if self.crc else frame

    def frame_bits(self, frame: bytes) -> Bits:
        return self._sent(self._block.encode(frame))

    def read(self, body: Body) -> list[Read]:
        block = self._block
        for trial, symbols in enumerate(self._readings(body), start=1):

            def decoded(known: Floats, symbols: Floats = symbols) -> Floats:
                return INNER.decode(symbols, _with_tail(known))[:-TAIL]

            if mended := block.decode(decoded(np.zeros(block.bit_count, np.float32)), body, again=decoded):
                data, total = block.data(mended.bits), mended.evidence + evidence.of_trials(trial)
                return [] if self.crc and _crc(data) else [Read(data, self._sent(mended.bits), total)]
        return []

    def warm_up(self) -> None:
        super().warm_up()
        INNER.decode(np.zeros(2, np.float32))
        if self.nrzi:
            nrzi_llr(np.zeros(2, np.float32), np.zeros(1, np.float32))

    def _readings(self, body: Body) -> Iterator[Floats]:
        """Of the coded symbols. Under DBPSK the two codes and their interleaver make a turbo code."""
        columns, rows, syncs, _ = self._layout
        coded = slice(syncs, syncs + 2 * (self._block.bit_count + TAIL))
        yield (symbols := clipped(transposed(body.llr(0, self.longest), rows)[coded]))
        if not self.nrzi:
            return
        line, sign = clipped(body.line_llr(0, self.longest)), np.float32(np.sign(body.hit.correlation))
        prior = np.zeros(self.longest, np.float32)
        tail = _with_tail(np.zeros(self._block.bit_count, np.float32))
        prior[:syncs], doubt = MOST_PRIOR * signs(self._sync), np.inf
        for _ in range(ROUNDS):
            bits, extrinsic = INNER.decode_with_symbols(symbols, tail)
            doubt, before = expected_errors(bits), doubt
            if not 1 < doubt < PROGRESS * before:
                break
            prior[coded] = (EXTRINSIC * extrinsic).clip(-MOST_PRIOR, MOST_PRIOR)
            symbols = sign * transposed(nrzi_llr(line, sign * transposed(prior, columns)), rows)[coded]
        yield symbols

    def _sent(self, bits: Bits) -> Bits:
        listed = np.concatenate((self._sync, INNER.encode(np.pad(bits, (0, TAIL)))))
        return transposed(np.pad(listed, (0, self.longest - len(listed))), self._layout.columns)

    @property
    def _sync(self) -> Bits:
        return whitening.sequence("ao40-sync", self._layout.sync_bits)

    @cached_property
    def _block(self) -> Block:
        words = self._layout.words
        return Block(128 * words, CCSDS["conventional"], "ccsds", words)


@dataclass(frozen=True, kw_only=True)
class Ao40Short(Ao40):
    name: str = "ao40-short"
    _layout: ClassVar = Layout(columns=52, rows=51, sync_bits=80, words=1)


def _with_tail(known: Floats) -> Floats:
    return np.pad(known, (0, TAIL), constant_values=-KNOWN)


def _crc(data: bytes) -> int:
    return int(anycrc.Model("CRC16-ARC").calc(data))
