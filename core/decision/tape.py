"""The newest symbols, with what was decided and what is known of each."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Doubles, Floats, Labels
from pfdemod.core.decision.inputs import next_known, usable
from pfdemod.core.decision.window import Known
from pfdemod.core.jit import kernel

LENGTH = 8192  # so also the longest that a label waits to be learned


class Stretch(NamedTuple):
    """Consecutive symbols, valid until the tape moves on."""

    position: int  # of the first, in the stream
    samples: Doubles
    labels: Labels
    llr: Floats

    def known(self) -> Known:
        return Known(*_labelled(self.samples, self.labels))


class Tape:
    """A loop that is written in order and read in stretches, none of which spans the join."""

    def __init__(self, channels: int) -> None:
        self.samples = np.zeros((LENGTH, channels))
        self.labels = np.zeros(LENGTH, np.int8)
        self.llr = np.zeros(LENGTH, np.float32)
        self.head = 0  # where the next symbol goes
        self.position = 0  # its place in the stream, lost symbols included
        self._read = 0
        self._looped = False

    def advance(self, count: int) -> None:
        self.head += count
        self.position += count

    def unread(self) -> Stretch:
        """What was written since the last `take`."""
        rows, position = slice(self._read, self.head), self.position - (self.head - self._read)
        return Stretch(position, self.samples[rows], self.labels[rows], self.llr[rows])

    def take(self) -> Stretch:
        stretch = self.unread()
        self._looped |= self.head == LENGTH
        self._read = self.head = self.head % LENGTH
        return stretch

    def recent(self, count: int) -> tuple[Doubles, Floats]:
        """The usable ones among the last `count` samples, and their llr values."""
        samples, llr = self._newest(self.samples, count), self._newest(self.llr, count)
        good = usable(samples)
        return (samples, llr) if good.all() else (samples[good], llr[good])

    def newest(self, count: int) -> tuple[Doubles, Labels, Floats]:
        return (
            self._newest(self.samples, count),
            self._newest(self.labels, count),
            self._newest(self.llr, count),
        )

    def _newest(self, loop: NDArray[Any], count: int) -> NDArray[Any]:
        wrapped = max(min(count, LENGTH) - self.head, 0) * self._looped
        return np.concatenate((loop[LENGTH - wrapped :], loop[max(self.head - count, 0) : self.head]))


@kernel
def up_to_quota(labels: Labels, quota: int) -> tuple[int, int]:
    """How many symbols it takes to bring `quota` known ones, or all there are; and how many they bring."""
    known = 0
    for i in range(len(labels)):
        known += labels[i] >= 0
    if known < quota:
        return len(labels), known
    symbols: int = np.int64(0)  # type: ignore[assignment]
    for _ in range(quota):
        symbols = next_known(labels, symbols) + 1
    return symbols, quota


@kernel
def _labelled(samples: Doubles, labels: Labels) -> tuple[Doubles, Bits]:
    count = up_to_quota(labels, len(labels) + 1)[1]
    chosen, bits = np.empty((count, samples.shape[1])), np.empty(count, np.uint8)
    i: int = np.int64(0)  # type: ignore[assignment]
    for row in range(count):
        i = next_known(labels, i)
        for c in range(samples.shape[1]):
            chosen[row, c] = samples[np.uint64(i), c]
        bits[row] = labels[np.uint64(i)]
        i += 1
    return chosen, bits
