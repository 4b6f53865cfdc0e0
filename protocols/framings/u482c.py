"""GomSpace's NanoCom U482C, whose Golay word gives a frame's length and says which codes it has."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.bits import clipped
from pfdemod.core.coding.convolutional import K7, KNOWN
from pfdemod.core.coding.reed_solomon import CCSDS, FULL
from pfdemod.core.coding.short_codes import GOLAY
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.blocks import Block
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.lengths import GOLAY_TRIALS, is_the_length, likely_values
from pfdemod.protocols.framings.options import flag
from pfdemod.protocols.framings.synced import LAX, Synced

HEADER = 24  # bits
LENGTH, CONVOLVED, WHITENED, REED_SOLOMON = 0xFF, 0x100, 0x200, 0x400  # parts of the Golay word
CODE, INNER = CCSDS["conventional"], K7["nasa-dsn-uninverted"]

_WORDS = np.arange(1 << 12)
# With the convolutional code, a zero byte follows the block, and the length counts symbols.
_BYTES = np.where(_WORDS & CONVOLVED, ((_WORDS & LENGTH) // 2 - 1) * (1 - _WORDS % 2), _WORDS & LENGTH)
_IS_CHECKED = (_WORDS & REED_SOLOMON > 0) & (CODE.parity < _BYTES)


@dataclass(frozen=True, kw_only=True)
class U482c(Synced):
    """A frame that was sent without Reed-Solomon has no check, and is never given."""

    name: str = "u482c"
    send_convolved: bool = flag()

    @cached_property
    def search(self) -> SyncSearch:
        return SyncSearch((0xC3AA6655,), 32, LAX, self.line)

    @property
    def is_coded(self) -> bool:
        return True

    @property
    def longest(self) -> int:
        return 32 + HEADER + 8 * (FULL + 1)

    def frame_bits(self, frame: bytes) -> Bits:
        size = len(frame) + CODE.parity
        length = 2 * (size + 1) if self.send_convolved else size
        if length > LENGTH:
            raise DataError(f"a frame of {len(frame)} bytes does not fit {self}")
        word = REED_SOLOMON | WHITENED | CONVOLVED * self.send_convolved | length
        return np.concatenate((self.search.bits(), _sent(word, _block(word).encode(frame))))

    def read(self, body: Body) -> list[Read]:
        costs = np.where(_IS_CHECKED, GOLAY.costs(body.llr(0, HEADER)), np.float32(np.inf))
        for trial, word in enumerate(likely_values(costs, GOLAY_TRIALS), start=1):
            heard = body.llr(HEADER, HEADER + 8 * (1 + (word & LENGTH)))
            block, step = _block(word), 2 if word & CONVOLVED else 1
            count = block.bit_count
            llr = _through_inner_code(heard[: 2 * (count + 8)]) if step == 2 else heard[: count + 8]
            causes = None if step == 2 else body.causes(HEADER, HEADER + count)
            if not (mended := block.decode(llr[:count], body, causes)):
                continue
            bits, total = mended.bits, mended.evidence + evidence.of_trials(trial)
            if is_the_length(block, bits, llr, costs[word % step :: step], word // step):
                return [Read(block.data(bits), _sent(word, bits), total)]
        return []

    def warm_up(self) -> None:
        super().warm_up()
        _through_inner_code(np.zeros(16, np.float32))


def _block(word: int) -> Block:
    return Block(int(_BYTES[word]) - CODE.parity, CODE, "ccsds" if word & WHITENED else "none")


def _sent(word: int, bits: Bits) -> Bits:
    return np.concatenate(
        (GOLAY.words[word], INNER.encode(np.pad(bits, (0, 8))) if word & CONVOLVED else bits)
    )


def _through_inner_code(llr: Floats) -> Floats:
    prior = np.zeros(len(llr) // 2, np.float32)
    prior[-8:] = -KNOWN
    return INNER.decode(clipped(llr), prior)
