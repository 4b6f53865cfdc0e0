"""Framings that open with a sync word. Each says what to search for, and how to read what follows."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding import soft_reed_solomon
from pfdemod.core.coding.bits import hex_bits
from pfdemod.core.coding.linecode import NRZI, PLAIN, Line
from pfdemod.core.coding.reed_solomon import CCSDS
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.framing import RISK, Found, Framing, Reader
from pfdemod.protocols.framings.options import AUTO, flag, key_of, options_of
from pfdemod.protocols.framings.several import Readers
from pfdemod.protocols.framings.sync_reader import SyncReader

# False syncs for each symbol of noise, where a strong code follows. They cost only time.
LAX = 2e-5
LEAD, TAIL = 384, 64  # idle bits around a transmission


@dataclass(frozen=True, kw_only=True)
class Synced(Framing):
    nrzi: bool = flag()

    @property
    @abstractmethod
    def search(self) -> SyncSearch: ...

    @abstractmethod
    def read(self, body: Body) -> Read | None:
        """Asking for bits that have not come ends it, and it is called again when they have."""

    @abstractmethod
    def frame_bits(self, frame: bytes) -> Bits:
        """With its sync word."""

    @property
    def line(self) -> Line:
        return NRZI if self.nrzi else PLAIN

    @property
    def idle(self) -> Bits:
        """What the preamble repeats."""
        return hex_bits("55")

    def guesses(self) -> dict[str, Iterable[Any]]:
        """The values that are tried in turn for each option that is `auto`, the likeliest first."""
        return {}

    @cached_property
    def variants(self) -> list[Self]:
        unknown = {name: values for name, values in self.guesses().items() if getattr(self, name) == AUTO}
        return [replace(self, **dict(zip(unknown, each, strict=True))) for each in product(*unknown.values())]

    def on_dbpsk(self) -> Framing:
        return replace(self, nrzi=True)

    def reader(self, risk: float = RISK) -> Reader:
        groups: dict[SyncSearch, list[Synced]] = {}
        for variant in self.variants:
            groups.setdefault(variant.search, []).append(variant)
        is_a_guess = any(getattr(self, name) == AUTO for name in options_of(self))
        readers = [SyncReader(group, risk / len(group), is_a_guess) for group in groups.values()]
        return readers[0] if len(readers) == 1 else Readers(readers, self.longest)

    def encode(self, frames: Iterable[bytes]) -> Bits:
        for name in options_of(self):
            if getattr(self, name) == AUTO:
                raise SettingsError(f"{key_of(name)}=auto is for receiving. To send, give a value.")
        bits = [np.resize(self.idle, LEAD), *map(self.frame_bits, frames), np.resize(self.idle, TAIL)]
        return self.line.encode(self.coded(np.concatenate(bits)))

    def coded(self, bits: Bits) -> Bits:
        """Through any code that runs on from frame to frame."""
        return bits

    def with_idle(self, found: Found, count: int) -> Bits:
        line = self.line
        before, after = np.resize(self.idle[::-1], count)[::-1], np.resize(self.idle, count)
        return line.extend(found.symbols, np.concatenate((before, line.decode(found.symbols), after)), count)

    def warm_up(self) -> None:
        super().warm_up()
        soft_reed_solomon.warm_up(CCSDS["dual"])
