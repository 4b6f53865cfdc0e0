"""What every reader returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from pfdemod.core.arrays import Labels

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
