"""A block of Reed-Solomon words, interleaved and then whitened, and the guards against its being fooled."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import soft_reed_solomon, whitening
from pfdemod.core.coding.bits import bytes_of, hard, signs
from pfdemod.core.coding.convolutional import KNOWN
from pfdemod.core.coding.reed_solomon import FULL, Bytes, ReedSolomon
from pfdemod.core.coding.soft_reed_solomon import Causes
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.body import Body

STRICTER = 2.0**-10  # than the risk that a framing is allowed: a long check can afford it
PERIODS = (15, 17)  # bytes. The short cycles that fit a full word all divide one of these.
SYNC_BYTES = 4  # a false sync word that is whole lies at least so far before the true one

Again = Callable[[Floats], Floats]  # runs an inner decoder once more, given what is known of its bits


class Mended(NamedTuple):
    bits: Bits  # as they were sent
    evidence: float


@dataclass(frozen=True)
class Block:
    size: int  # data bytes in all of its words
    code: ReedSolomon
    scrambler: str = "none"
    depth: int = 1
    whitened_before: int = 0  # bits, where the sequence starts before the block

    @property
    def bit_count(self) -> int:
        return 8 * (self.size + self.depth * self.code.parity)

    @cached_property
    def mask(self) -> Bits:
        return whitening.sequence(self.scrambler, self.whitened_before + self.bit_count)[
            self.whitened_before :
        ]

    def encode(self, data: bytes) -> Bits:
        if len(data) != self.size or not 0 < self.size <= self.depth * (FULL - self.code.parity):
            raise DataError(f"a frame of {len(data)} bytes does not fit this framing")
        columns = np.frombuffer(data, np.uint8).reshape(-1, self.depth).T
        return np.unpackbits(np.stack([self.code.encode(each) for each in columns], axis=1)) ^ self.mask

    def plain(self, bits: Bits) -> bytes:
        """Data and parity."""
        return bytes_of(bits ^ self.mask)

    def data(self, bits: Bits) -> bytes:
        return self.plain(bits)[: self.size]

    def decode(
        self, llr: Floats, body: Body, causes: Causes | None = None, again: Again | None = None
    ) -> Mended | None:
        """With `again`, the words that decode help those that did not."""
        risk, read = body.risk * STRICTER, np.packbits(hard(llr)).reshape(-1, self.depth)
        known = np.zeros((len(read), self.depth, 8), np.float32)
        turned = -signs(self.mask).reshape(known.shape)
        waiting, evidence = list(range(self.depth)), 0.0
        while True:
            plain, failed = llr.reshape(known.shape) * turned, []
            for k in waiting:
                decoded = soft_reed_solomon.decode(
                    self.code, plain[:, k].ravel(), risk, causes if self.depth == 1 else None
                )
                if decoded:
                    known[:, k] = signs(np.unpackbits(decoded.word)).reshape(-1, 8) * turned[:, k]
                    evidence -= math.log2(decoded.chance)
                elif again:
                    failed.append(k)
                else:
                    return None
            if not failed:
                break
            if failed == waiting or not again:
                return None
            waiting, llr = failed, again(KNOWN * known.ravel())
        bits = hard(known.ravel())
        is_fooled = self._is_fooled(np.packbits(bits).reshape(read.shape), read, body)
        return None if is_fooled else Mended(bits, evidence)

    def _is_fooled(self, sent: Bytes, read: Bytes, body: Body) -> bool:
        """Each has a column for each word, as on the air."""
        plain, mended = sent ^ np.packbits(self.mask).reshape(sent.shape), sent != read
        # An idle pattern is a codeword at full length, whitened or not, and zeros are one at any length.
        if any(len(sent) > period and np.array_equal(sent[period:], sent[:-period]) for period in PERIODS):
            return True
        # A shorter word with zeros after it is a codeword too, and those zeros were never heard.
        if not plain[-1].any() and mended[-1].any():
            return True
        if len(sent) < FULL:
            return False
        # A full word that is shifted by some bytes differs from a codeword only at one end.
        if mended.flat[:SYNC_BYTES].all() or (
            not body.is_sure and (mended.flat[:2].all() or mended.flat[-2:].all())
        ):
            return True
        # CCSDS's sequence is itself a full codeword: that of scrambled zeros.
        is_the_sequence = sent.tobytes() == bytes_of(whitening.sequence("ccsds", self.bit_count))
        return body.is_a_guess and self.scrambler != "ccsds" and is_the_sequence
