"""Known symbols in a simulated stream. `start` is the stream index of `bits[0]`."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Labels

Item = TypeVar("Item", bound=np.generic)


def pilot_labels(
    bits: Bits, *, train: int = 0, pilots: int = 64, frame: int = 1024, start: int = 0
) -> Labels:
    """Label the stream's first `train` symbols, and `pilots` at the head of every frame; -1 elsewhere."""
    known = _per_frame(np.arange(frame) < pilots, start, len(bits))
    known[: max(train - start, 0)] = True
    return np.where(known, bits.astype(np.int8), np.int8(-1))


def with_sync(bits: Bits, word: Sequence[int], frame: int, start: int = 0) -> Bits:
    """The same bits, with the word written over the head of every frame."""
    template = np.full(frame, -1, np.int8)
    template[: len(word)] = word
    fixed = _per_frame(template, start, len(bits))
    return np.where(fixed < 0, bits, fixed.view(np.uint8))


def _per_frame(template: NDArray[Item], start: int, n: int) -> NDArray[Item]:
    offset = start % len(template)
    return np.tile(template, (offset + n) // len(template) + 1)[offset : offset + n]
