"""Framings that open with a sync word. Each says what to search for, and how to read what follows."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding import chase, soft_reed_solomon
from pfdemod.core.coding.bits import hex_bits
from pfdemod.core.coding.linecode import NRZI, PLAIN, Line
from pfdemod.core.coding.reed_solomon import CCSDS
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.framing import RISK, Found, Framing, Reader, Sought
from pfdemod.protocols.framings.options import AUTO, flag, key_of, options_of
from pfdemod.protocols.framings.several import Readers
from pfdemod.protocols.framings.sync_reader import AfterSync, SyncPlan

# False syncs for each symbol of noise, where a strong code follows. They cost only time.
LAX = 2e-5
LEAD, TAIL = 384, 64  # idle bits around a transmission


@dataclass(frozen=True, kw_only=True)
class Synced(AfterSync):
    nrzi: bool = flag()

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
        """The values that are tried for each option that is `auto`."""
        return {}

    @cached_property
    def variants(self) -> list[Self]:
        unknown = {name: values for name, values in self.guesses().items() if getattr(self, name) == AUTO}
        return [replace(self, **dict(zip(unknown, each, strict=True))) for each in product(*unknown.values())]

    def on_dbpsk(self) -> Framing:
        return replace(self, nrzi=True)

    def sought(self, risk: float) -> Iterator[Sought[Framing]]:
        sharing = Counter(each.search for each in self.variants)
        is_a_guess = any(getattr(self, name) == AUTO for name in options_of(self))
        for each in self.variants:
            yield Sought(each, risk / sharing[each.search], SyncPlan, None, len(self.variants), is_a_guess)

    def reader(self, risk: float = RISK) -> Reader:
        return Readers(self, risk)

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
        self.variants[0].search.find(np.zeros(1, np.float32))
        chase.warm_up()
        soft_reed_solomon.warm_up(CCSDS["dual"])
