"""What else is on the air: the kinds of trouble, their levels, and their sum at the antennas."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, SeedSequence

from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation import sources
from pfdemod.core.simulation.band import Band
from pfdemod.core.simulation.sources import Page, Source

MAX_DB = 60.0  # beyond this, 16 bits cannot hold both a trouble's peaks and the signal


class Kind(NamedTuple):
    source: Callable[[Band, Generator], Source]
    default_db: float
    phase: float  # at the second antenna, against the first. The signal's is 0.9.


KINDS = {
    "dc": Kind(sources.dc, 20, -0.2),
    "hum": Kind(sources.hum, 10, 2.0),
    "tone": Kind(sources.tone, 20, -1.8),
    "keyed-tone": Kind(sources.keyed_tone, 20, 2.7),
    "wandering-tone": Kind(sources.wandering_tone, 10, -0.8),
    "sweeping-tone": Kind(sources.sweeping_tone, 10, -2.6),
    "comb": Kind(sources.comb, 10, 2.3),
    "sparks": Kind(sources.sparks, 35, -0.5),
    "crackle": Kind(sources.crackle, 30, 3.1),
    "neighbour": Kind(sources.neighbour, 30, -2.2),
    "voice": Kind(sources.voice, 20, -1.4),
}


@dataclass(frozen=True)
class Trouble:
    """`db` is over the signal, while both are on: each line of a comb, and the median peak of sparks."""

    kind: str
    db: float

    @classmethod
    def parse(cls, text: str) -> "Trouble":
        """From `KIND` or `KIND:DB`."""
        name, colon, level = text.partition(":")
        kind = name.strip().lower()
        if kind not in KINDS:
            raise SettingsError(f"trouble = {name!r} is not one of {', '.join(KINDS)}")
        try:
            db = float(level) if colon else KINDS[kind].default_db
        except ValueError:
            db = math.nan
        if not abs(db) <= MAX_DB:
            raise SettingsError(
                f"trouble = {text!r} needs a level from {-MAX_DB:g} to {MAX_DB:g} dB, as in {kind}:20"
            )
        return cls(kind, db)


class Troubles:
    """The sum of some troubles, beside a signal of unit power. None depends on which others there are."""

    def __init__(self, troubles: Iterable[str], band: Band, antennas: int = 1, seed: int = 0) -> None:
        self._audio = band.audio
        self._sources: list[tuple[Source, Page]] = []  # each with its gain at the antennas
        self._pending: Page = np.empty((0, antennas), np.complex128)
        for trouble in _distinct([Trouble.parse(text) for text in troubles]):
            kind = KINDS[trouble.kind]
            rng = np.random.default_rng(SeedSequence(seed, spawn_key=tuple(trouble.kind.encode())))
            gains = 10 ** (trouble.db / 20) * np.exp(1j * kind.phase * np.arange(antennas))
            self._sources.append((kind.source(band, rng), gains))

    @property
    def peak(self) -> float:
        """A size that no real channel of the sum is likely to pass."""
        total = sum(source.peak * float(abs(gains[0])) for source, gains in self._sources)
        return math.sqrt(2) * total if self._audio else total

    def read(self, n: int) -> Page:
        """The next (n, antennas) samples."""
        missing = math.ceil((n - len(self._pending)) / sources.PAGE)
        if missing > 0:
            self._pending = np.concatenate([self._pending, *(self._next_page() for _ in range(missing))])
        samples, self._pending = self._pending[:n], self._pending[n:]
        return samples

    def _next_page(self) -> Page:
        page = np.zeros((sources.PAGE, self._pending.shape[1]), np.complex128)
        for source, gains in self._sources:
            page += np.outer(next(source.pages), gains)
        return page


def _distinct(troubles: Sequence[Trouble]) -> Sequence[Trouble]:
    kinds = [trouble.kind for trouble in troubles]
    for kind in kinds:
        if kinds.count(kind) > 1:
            raise SettingsError(f"trouble = {kind!r} is given twice. Give each kind once, with its level.")
    return troubles
