"""Known bits that come in a file of their own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pfdemod.core.arrays import Labels
from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings.recording import Block, Recording, Samples


def attach_labels(recording: Recording, labels: Recording) -> Recording:
    if labels.channels != 1:
        raise DataError(f"its labels have {labels.channels} columns, and need one")
    return replace(recording, blocks=_side_by_side(recording.blocks, labels.blocks), labelled=True)


def as_labels(values: Samples) -> Labels:
    """NaN, as an empty cell is read, means unknown."""
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), -1, values)
    wrong = (values != -1) & (values != 0) & (values != 1)
    if wrong.any():
        raise DataError(f"a label is {values[wrong][0]:g}; labels are 0 or 1, or -1 for an unknown bit")
    return values.astype(np.int8)


def _side_by_side(blocks: Iterator[Block], label_blocks: Iterator[Block]) -> Iterator[Block]:
    """A short list of labels is refused: it may be for other symbols than the first ones."""
    waiting = np.empty(0, np.int8)
    count = 0
    for block in blocks:
        n = len(block.samples)
        while len(waiting) < n:
            if (more := next(label_blocks, None)) is None:
                raise DataError(
                    f"its labels end after {count + len(waiting):,} symbols. "
                    "Give one for each symbol, with -1 for an unknown bit."
                )
            waiting = np.concatenate((waiting, as_labels(more.samples[:, 0])))
        yield replace(block, labels=waiting[:n])
        waiting, count = waiting[n:], count + n
    if len(waiting) or next(label_blocks, None):
        raise DataError(f"it has more labels than its {count:,} symbols. Check --dtype and --channels.")
