"""What a demodulator gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits, Floats, Indices
from pfdemod.core.decision.rules.rule import NO_ROWS


@dataclass(slots=True)
class Decisions:
    bits: Bits
    llr: Floats  # ln P(1)/P(0); the bit is llr > 0
    frame_starts: Indices  # where in this call each sync word begins, while locked


NOTHING = Decisions(np.empty(0, np.uint8), np.empty(0, np.float32), NO_ROWS)


def end_to_end(parts: Sequence[Decisions]) -> Decisions:
    offsets = np.cumsum([0] + [len(part.bits) for part in parts[:-1]])
    return Decisions(
        np.concatenate([part.bits for part in parts]),
        np.concatenate([part.llr for part in parts]),
        np.concatenate([part.frame_starts + offset for part, offset in zip(parts, offsets, strict=True)]),
    )
