"""Several framings, sought in the same symbols."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.framing import (
    RISK,
    Due,
    Finder,
    Found,
    Framing,
    Marker,
    Marks,
    Reader,
    Sought,
)
from pfdemod.protocols.framings.rivals import CLEARLY


class Readers:
    """All the finders that a framing needs, as one reader.

    Rivals that start at one place meet in one finder, which chooses. Other readings overlap only by chance,
    or as FX.25 holds AX.25. So no frame waits for those, and a later one is dropped if it adds nothing.
    """

    def __init__(self, framing: Framing, risk: float) -> None:
        makers, self._longest = _planned(framing, risk)
        self._finders = [make() for make in makers]
        self._given: list[Found] = []
        self._count = 0

    @property
    def sightings(self) -> int:
        return sum(finder.sightings for finder in self._finders)

    def push(self, llr: Floats) -> list[Found]:
        fresh = self._fresh([each for finder in self._finders for each in finder.push(llr)])
        self._count += len(llr)
        self._given = [each for each in self._given if each.stop > self._count - self._longest]
        return fresh

    def flush(self) -> list[Found]:
        return self._fresh([each for finder in self._finders for each in finder.flush()])

    def _fresh(self, frames: list[Due]) -> list[Found]:
        known = len(self._given)
        for _, found in sorted(frames, key=lambda due: (due.at, -due.found.evidence)):
            if not any(_rules_out(given, found) for given in self._given):
                self._given.append(found)
        return self._given[known:]


def _rules_out(given: Found, later: Found) -> bool:
    shared = min(given.stop, later.stop) - max(given.start, later.start)
    if shared <= 0:
        return False
    is_beaten = 2 * shared > len(later.symbols) and given.evidence > later.evidence + CLEARLY
    return is_beaten or given.data == later.data


@lru_cache(maxsize=256)
def _planned(framing: Framing, risk: float) -> tuple[list[Callable[[], Finder]], int]:
    """And its `longest`. A search makes a reader for every burst."""
    groups: dict[Hashable, dict[Framing, Sought[Framing]]] = {}
    for each in sorted(framing.sought(risk), key=lambda each: (str(each.framing), each.variants)):
        groups.setdefault((each.plan, each.group), {}).setdefault(each.framing, each)
    shared = [list(group.values()) for group in groups.values()]
    return [sought[0].plan(sought) for sought in shared], framing.longest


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

    def sought(self, risk: float) -> Iterator[Sought[Framing]]:
        return (sought for each in self.members for sought in each.sought(risk / len(self.members)))

    def reader(self, risk: float = RISK) -> Reader:
        return Readers(self, risk)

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
