"""Framings whose sender keeps a rhythm: a sync word opens each slot, and slots make sense only together.

Where a `Synced` framing reads each frame by itself, these have a `Follower`, which remembers the stream.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.bits import hard
from pfdemod.core.coding.sync import Hit, SyncSearch
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.framing import RISK, Due, Found, Framing, Reader, Sought
from pfdemod.protocols.framings.several import Readers

SLIP = 8  # symbols, by which a sync word may be early or late
UNSEEN = 1e-9  # the correlation of one that is only expected


class Slot(NamedTuple):
    start: int  # the index of its first symbol
    llr: Floats  # from the sync word on, the right way up. What never came is 0.
    is_inverted: bool  # as it was heard
    heard: int  # the symbols that did come
    of_sync: float  # the evidence of its sync word


class Taken(NamedTuple):
    """What a follower makes of a slot."""

    length: int = 0  # the symbols in it that are surely this framing's
    frames: Sequence[Found] = ()


class Follower(ABC):
    @abstractmethod
    def hear(self, slot: Slot) -> Taken:
        """If it takes the whole slot, it is next shown the one that follows, sync word or not."""

    def lose(self) -> list[Found]:
        """The next slot will not follow on from the last that it took."""
        return []


@dataclass(frozen=True, kw_only=True)
class Slotted(Framing):
    @property
    @abstractmethod
    def search(self) -> SyncSearch: ...

    @property
    @abstractmethod
    def slot_length(self) -> int:
        """In symbols, with the sync word."""

    @abstractmethod
    def follower(self, risk: float) -> Follower: ...

    def sought(self, risk: float) -> Iterator[Sought[Framing]]:
        yield Sought(self, risk, _plan, self)

    def reader(self, risk: float = RISK) -> Reader:
        return Readers(self, risk)

    def warm_up(self) -> None:
        self.search.find(np.zeros(1, np.float32))

    def found(
        self,
        data: bytes,
        slots: Sequence[Slot],
        sent: Bits,
        total: float,
        fields: Mapping[str, Any] | None = None,
        skipped: int = 0,
    ) -> Found:
        """`sent` begins so many `skipped` symbols into these slots, which follow each other."""
        first, last = slots[0], slots[-1]
        llr = np.concatenate([each.llr for each in slots])[skipped:]
        count = min(len(sent), last.start + last.heard - first.start - skipped)
        marks = hard(last.llr[: self.search.length]) == self.search.bits()
        wrong = int(np.count_nonzero(sent[:count] != hard(llr[:count])))
        symbols = sent[:count] ^ np.uint8(first.is_inverted)
        return Found(
            data, first.start + skipped, symbols, self, wrong, marks=marks, evidence=total, fields=fields
        )


def _plan(sought: Sequence[Sought[Slotted]]) -> "partial[SlotReader]":
    return partial(SlotReader, sought[0].framing, sought[0].risk)


class SlotReader:
    """Frame synchronisation with a flywheel. A slot is read once it is whole, however the stream was cut."""

    def __init__(self, framing: Slotted, risk: float) -> None:
        self._search, self._length, self._follower = (
            framing.search,
            framing.slot_length,
            framing.follower(risk),
        )
        self._held, self._first = np.empty(0, np.float32), 0
        self._hits: list[Hit] = []
        self._expected: Hit | None = None
        self.sightings = 0

    def push(self, llr: Floats) -> list[Due]:
        searched = max(len(self._held) - self._search.span + 1, 0)
        self._held = np.concatenate((self._held, llr), dtype=np.float32)
        origin, end = self._first + searched, self._first + len(self._held)
        hits = self._search.find(self._held[searched:])
        self._hits += (hit._replace(start=origin + hit.start) for hit in hits)
        frames = self._read(end - self._length - SLIP)
        keep = max(end - self._length - 2 * SLIP, self._first)
        self._held, self._first = self._held[keep - self._first :].copy(), keep
        return frames

    def flush(self) -> list[Due]:
        end = self._first + len(self._held)
        frames = self._read(end - self._search.span)
        self._hits, self._expected = [], None
        return frames + [Due(end + self._length, found) for found in self._follower.lose()]

    def _read(self, latest: int) -> list[Due]:
        """The slots that start by `latest`."""
        frames: list[Due] = []
        while (first := self._expected or next(iter(self._hits), None)) and first.start <= latest:
            hit, is_locked = self._best_near(first), self._expected is not None
            length, found = self._follower.hear(self._slot(hit))
            self.sightings += length > 0
            self._expected = None
            if length == self._length:
                self._expected = Hit(hit.start + length, 0, math.copysign(UNSEEN, hit.correlation), 0)
            elif is_locked:
                found = [*found, *self._follower.lose()]
            self._hits = [each for each in self._hits if each.start > hit.start + max(length - SLIP - 1, 0)]
            frames += (Due(hit.start + self._length, each) for each in found)
        return frames

    def _best_near(self, first: Hit) -> Hit:
        near = (each for each in self._hits if abs(each.start - first.start) <= SLIP)
        return max((first, *near), key=lambda each: abs(each.correlation))

    def _slot(self, hit: Hit) -> Slot:
        llr = np.zeros(self._length, np.float32)
        heard = self._held[hit.start - self._first :][: self._length]
        llr[: len(heard)] = heard if hit.correlation > 0 else -heard
        of_sync = evidence.of_known_bits(llr[: self._search.length], self._search.bits())
        return Slot(hit.start, llr, hit.correlation < 0, len(heard), of_sync + evidence.of_trials(2))
