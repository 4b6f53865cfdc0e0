"""What every reader returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Labels
from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings.sides import Part, Sides
from pfdemod.protocols.timeline import Mark

BLOCK_BYTES = 1 << 19  # large enough to hide Python's cost per block, small enough to stay in the cache

Samples = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Block:
    samples: Samples  # (n, channels) of uint8, int8, int16, float32 or float64
    labels: Labels | None = None
    lost: int = 0  # samples that the recorder missed just before these


@dataclass(frozen=True)
class Recording:
    blocks: Iterator[Block]  # read on demand, so memory does not grow with the length
    channels: int
    sample_rate: float | None = None
    length: int | None = None  # in samples, where it is known; good enough for a progress bar
    labelled: bool = False
    live: bool = False  # a pipe or a radio, which sets its own pace
    marks: tuple[Mark, ...] = ()  # its UTC and frequency, as far as they are known
    zone_is_known: bool = True  # or the marks may hold a recorder's local time
    sides: Sides | None = None  # of stereo that need not be I/Q

    def split(self, index: int, samples: Samples) -> list[Part]:
        """What receivers should take of the next block, which starts at this sample."""
        return self.sides.split(index, samples) if self.sides else [Part(index, samples)]


def gathered(blocks: Iterator[Block]) -> Iterator[Block]:
    """The same samples, with small blocks joined up to about BLOCK_BYTES. They must have no labels."""
    held: list[Block] = []
    size = 0

    def joined() -> Iterator[Block]:
        if len(held) > 1:
            yield Block(np.concatenate([block.samples for block in held]), lost=held[0].lost)
        else:
            yield from held
        held.clear()

    try:
        for block in blocks:
            if block.lost or size + block.samples.nbytes > BLOCK_BYTES:
                yield from joined()
                size = 0
            held.append(block)
            size += block.samples.nbytes
    except DataError:
        yield from joined()
        raise
    yield from joined()
