"""A header and payload blocks, each scrambled and with its own parity, and perhaps a CRC."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import anycrc
import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import polynomials
from pfdemod.core.coding.bits import bits_of, bytes_of, hard, hex_bits
from pfdemod.core.coding.reed_solomon import FULL, ReedSolomon
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.ax25.monitor import callsign_evidence
from pfdemod.protocols.framings.blocks import Block, Mended
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.il2p import header as headers
from pfdemod.protocols.framings.options import flag
from pfdemod.protocols.framings.synced import LAX, Synced

HEADER_PARITY, STRONG_PARITY, MOST_WEAK_PARITY = 2, 16, 8
HEADER_BITS, CRC_BITS = 8 * (headers.SIZE + HEADER_PARITY), 32
SCRAMBLER, ONES = (0, 4, 9), np.ones(9, np.uint8)
NIBBLES = bytes.fromhex("00 71 62 13 54 25 36 47 38 49 5A 2B 6C 1D 0E 7F")  # in a Hamming code
# Some senders stop before the CRC's last byte, so three nibbles have to do.
VOUCHING = 3
IMPLIED_BITS = 24  # of two call signs, whose letters the header sends in six bits each


@dataclass(frozen=True, kw_only=True)
class Il2p(Synced):
    """The CRC is demanded only for a header whose two parity bytes had to mend a whole byte."""

    name: str = "il2p"
    send_crc: bool = flag(True)

    @property
    def idle(self) -> Bits:
        return hex_bits("00" if self.nrzi else "55")

    @cached_property
    def search(self) -> SyncSearch:
        return SyncSearch((0xF15E48,), 24, LAX, self.line)

    @property
    def longest(self) -> int:
        payload = sum(block.bit_count for block in _blocks(headers.MAX_PAYLOAD, strong=True))
        return 24 + HEADER_BITS + payload + CRC_BITS

    def frame_bits(self, frame: bytes) -> Bits:
        if not 0 < len(frame) <= headers.MAX_PAYLOAD:
            raise DataError(f"a frame of {len(frame)} bytes does not fit {self}")
        bits, rest = [self.search.bits()], headers.transparent(len(frame)) + frame
        for block in Block(headers.SIZE, _code(HEADER_PARITY)), *_blocks(len(frame), strong=True):
            scrambled = polynomials.continued(ONES, bits_of(rest[: block.size]), SCRAMBLER)[len(ONES) :]
            bits, rest = [*bits, block.encode(bytes_of(scrambled))], rest[block.size :]
        return np.concatenate((*bits, bits_of(_crc(frame) * self.send_crc)))

    def read(self, body: Body) -> list[Read]:
        for bits, trials, is_likely in _headers(body):
            was_mended = trials > 1
            header = headers.parse(_descrambled(bits[: 8 * headers.SIZE]))
            if not header or not bits.any():  # zeros are a codeword
                continue
            # Version 0.6 leaves the flag clear, and yet has the strong parity.
            layouts = [_blocks(header.payload, strong) for strong in dict.fromkeys((True, header.strong))]
            body.line_llr(0, HEADER_BITS + sum(block.bit_count for block in layouts[0]) + CRC_BITS)
            for blocks in layouts:
                if (parts := _payload(body, blocks)) is None:
                    continue
                data = (
                    _descrambled(part.bits[: 8 * block.size])
                    for part, block in zip(parts, blocks, strict=True)
                )
                frame = header.ax25 + b"".join(data)
                sent = np.concatenate((bits, *(part.bits for part in parts)))
                crc = body.llr(len(sent), len(sent) + CRC_BITS)[: 8 * VOUCHING]
                has_crc, crc_holds = _judge_crc(crc, frame)
                stands_alone = is_likely and (bool(blocks) or body.hit.errors <= 1)
                if crc_holds or (stands_alone and not (was_mended and has_crc)):
                    total = _header_evidence(header, trials) + sum(part.evidence for part in parts)
                    total += evidence.if_usual(
                        evidence.of_known_bits(crc, bits_of(_crc(frame)[:VOUCHING])), 0.5
                    )
                    return [Read(frame, sent, total, repaired=was_mended and not crc_holds)]
        return []


@cache
def _code(parity: int) -> ReedSolomon:
    return ReedSolomon(0x11D, 0, 1, parity)


def _blocks(payload: int, strong: bool) -> list[Block]:
    """As equal in size as can be, the larger first."""
    if not payload:
        return []
    count = -(-payload // (FULL - (STRONG_PARITY if strong else MOST_WEAK_PARITY)))
    small, larger = divmod(payload, count)
    parity = STRONG_PARITY if strong else 2 * (small // 62 + 1)
    return [Block(small + (n < larger), _code(parity)) for n in range(count)]


def _headers(body: Body) -> Iterator[tuple[Bits, int, bool]]:
    """Codewords; the trials that each took; and whether it is as likely as a frame that a CRC-16 passes."""
    code = _code(HEADER_PARITY)
    for number, bits in enumerate(body.trials(0, HEADER_BITS, 8 * HEADER_PARITY)):
        if (word := code.correct(np.packbits(bits))) is not None and word.tobytes() == bytes_of(bits):
            yield bits, number + 1, True
            return
    if (
        body.hit.errors <= 1
        and (word := code.correct(np.packbits(hard(body.llr(0, HEADER_BITS))))) is not None
    ):
        yield np.unpackbits(word), FULL * len(word), False  # any value of any byte


def _header_evidence(header: headers.Header, trials: int) -> float:
    of_letters = callsign_evidence(header.ax25) - IMPLIED_BITS
    return 8 * HEADER_PARITY + evidence.of_trials(trials) + evidence.if_usual(of_letters, 0.5)


def _payload(body: Body, blocks: list[Block]) -> list[Mended] | None:
    parts, start = [], HEADER_BITS
    for block in blocks:
        span = start, start + block.bit_count
        if not (mended := block.decode(body.llr(*span), body, body.causes(*span))):
            return None
        parts.append(mended)
        start += block.bit_count
    return parts


def _descrambled(bits: Bits) -> bytes:
    return bytes_of(polynomials.multiply(np.concatenate((ONES, bits)), SCRAMBLER)[len(ONES) :])


def _crc(frame: bytes) -> bytes:
    crc = int(anycrc.Model("CRC16-IBM-SDLC").calc(frame))
    return bytes(NIBBLES[crc >> shift & 15] for shift in (12, 8, 4, 0))


def _judge_crc(llr: Floats, frame: bytes) -> tuple[bool, bool]:
    """Whether a CRC seems to have been sent, and whether it is this frame's."""
    heard = hard(llr).reshape(-1, 1, 8)
    distances = (heard != bits_of(NIBBLES).reshape(-1, 8)).sum(2)
    ours = distances[range(VOUCHING), list(map(NIBBLES.index, _crc(frame)[:VOUCHING]))]
    return bool(distances.min(1).sum() <= 1), bool(ours.max() <= 1 and ours.sum() <= 2)
