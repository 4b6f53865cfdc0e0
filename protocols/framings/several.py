"""Several framings, sought in the same symbols."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.framing import RISK, Found, Framing, Marker, Marks, Reader


class Readers:
    """Gives a frame once, though two of them find it."""

    def __init__(self, readers: Sequence[Reader], longest: int) -> None:
        self._readers, self._longest = readers, longest
        self._given: list[tuple[bytes, int, int]] = []
        self._count = 0

    @property
    def sightings(self) -> int:
        return sum(reader.sightings for reader in self._readers)

    def push(self, llr: Floats) -> list[Found]:
        fresh = self._fresh([found for reader in self._readers for found in reader.push(llr)])
        self._count += len(llr)
        self._given = [each for each in self._given if each[2] > self._count - self._longest]
        return fresh

    def flush(self) -> list[Found]:
        return self._fresh([found for reader in self._readers for found in reader.flush()])

    def _fresh(self, frames: list[Found]) -> list[Found]:
        fresh = []
        for found in sorted(frames, key=lambda found: found.stop):
            if not any(
                data == found.data and a < found.stop and found.start < b for data, a, b in self._given
            ):
                self._given.append((found.data, found.start, found.stop))
                fresh.append(found)
        return fresh


class Markers(Marker):
    def __init__(self, markers: Sequence[Marker]) -> None:
        self._markers = markers

    def push(self, symbols: Bits) -> Marks:
        return np.concatenate([marker.push(symbols) for marker in self._markers])


@dataclass(frozen=True, kw_only=True)
class Several(Framing):
    """They share the risk of a false frame equally."""

    name: str = "several"
    members: tuple[Framing, ...]

    def __str__(self) -> str:
        return "+".join(map(str, self.members))

    @property
    def longest(self) -> int:
        return max(each.longest for each in self.members)

    def reader(self, risk: float = RISK) -> Reader:
        return Readers([each.reader(risk / len(self.members)) for each in self.members], self.longest)

    def marker(self) -> Marker:
        return Markers([each.marker() for each in self.members])

    def encode(self, frames: Iterable[bytes]) -> Bits:
        raise SettingsError(f"{self} is several framings, and a frame is sent in one")

    def warm_up(self) -> None:
        for each in self.members:
            each.warm_up()


def any_of(framings: Iterable[Framing]) -> Framing:
    members = tuple(dict.fromkeys(framings))
    return members[0] if len(members) == 1 else Several(members=members)
