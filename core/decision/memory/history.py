"""The newest symbols in their order, known or not."""

from collections import deque
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats, Labels


class Record(NamedTuple):
    samples: Doubles
    labels: Labels
    field: Floats  # the field's llr, from before it learned the symbol

    @classmethod
    def unseen(cls, samples: Doubles, labels: Labels) -> "Record":
        """Of symbols that the field never met."""
        return cls(samples, labels, np.zeros(len(labels), np.float32))

    def newest(self, count: int) -> "Record":
        return Record._make(column[-count:] for column in self)


class History:
    def __init__(self, capacity: int, first: Record) -> None:
        self.capacity = capacity
        self._parts: deque[Record] = deque()
        self._count = 0
        self.extend(first)

    def __len__(self) -> int:
        return min(self._count, self.capacity)

    def extend(self, record: Record) -> None:
        self._parts.append(Record._make(column.copy() for column in record))
        self._count += len(record.labels)
        while self._count - len(self._parts[0].labels) >= self.capacity:
            self._count -= len(self._parts.popleft().labels)

    def whole(self) -> Record:
        if len(self._parts) > 1 or self._count > self.capacity:
            self.keep_newest(self.capacity)
        return self._parts[0]

    def keep_newest(self, count: int) -> None:
        kept = Record._make(map(np.concatenate, zip(*self._parts, strict=True))).newest(count)
        self._parts, self._count = deque([kept]), len(kept.labels)

    def label(self, samples: Doubles, labels: Labels) -> None:
        """These consecutive symbols have become known. Nothing happens unless they are among the newest."""
        held = self.whole()
        for start in np.flatnonzero(held.samples[:, 0] == samples[0, 0])[-1:]:
            count = min(len(samples), len(held.labels) - start)
            rows = slice(start, start + count)
            if np.array_equal(held.samples[rows], samples[:count]):
                np.copyto(held.labels[rows], labels[:count], where=labels[:count] >= 0)
