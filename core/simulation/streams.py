"""Endless seeded streams. Any stretch can be made again, so a reader of decisions can know the truth."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.random import Generator

from pfdemod.core.arrays import Bits, Floats, Labels
from pfdemod.core.decision.settings import MAX_FRAME, Settings, require_whole
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.channels import Channel, random_bits
from pfdemod.core.simulation.memory_channels import ChannelWithMemory
from pfdemod.core.simulation.pilots import pilot_labels, with_sync

PAGE = 16_384  # symbols drawn from one seed


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which symbols are known: `train` at the start and `pilots` in each frame, or else a sync word."""

    train: int = 0
    pilots: int = 64
    frame: int = 1024
    sync: str | None = None

    def __post_init__(self) -> None:
        require_whole("frame", self.frame, 1, MAX_FRAME)
        if not self.word and self.pilots > self.frame:
            raise SettingsError(f"pilots = {self.pilots} do not fit in frame = {self.frame}")

    @cached_property
    def word(self) -> list[int]:
        return [] if self.sync is None else Settings(sync=self.sync, frame=self.frame).sync_bits

    def bits(self, start: int, n: int, rng: Generator) -> Bits:
        bits = random_bits(n, rng)
        return with_sync(bits, self.word, self.frame, start) if self.word else bits

    def labels(self, bits: Bits, start: int) -> Labels | None:
        if self.word or not (self.train or self.pilots):
            return None
        return pilot_labels(bits, train=self.train, pilots=self.pilots, frame=self.frame, start=start)


@dataclass(frozen=True, slots=True)
class Block:
    samples: Floats
    bits: Bits  # what was sent
    labels: Labels | None = None


class SymbolStream:
    """The symbols depend on channel, layout and seed alone, never on how they are read."""

    def __init__(self, channel: Channel, layout: Layout, seed: int = 0) -> None:
        self.channel, self._layout, self._seed = channel, layout, seed
        self._page = lru_cache(maxsize=1)(self._draw_page)

    def read(self, start: int, n: int) -> Block:
        first, offset = divmod(start, PAGE)
        pages = [self._page(number) for number in range(first, (start + max(n, 1) - 1) // PAGE + 1)]
        samples, bits = (
            pages[0] if len(pages) == 1 else (np.concatenate(parts) for parts in zip(*pages, strict=True))
        )
        wanted = slice(offset, offset + n)
        return Block(samples[wanted].copy(), bits[wanted].copy(), self._layout.labels(bits[wanted], start))

    def _draw_page(self, number: int) -> tuple[Floats, Bits]:
        if not isinstance(self.channel, ChannelWithMemory):
            bits, rng = self._begin_page(number)
            return self.channel.transmit(bits, rng), bits
        # The page before is made again as a run-up, so that echoes, noise and bursts cross the seam.
        pages = range(max(number - 1, 0), number + 1)
        begun = [self._begin_page(each) for each in pages]
        bits = np.concatenate([bits for bits, _ in begun])
        dice = np.concatenate([self.channel.dice(PAGE, rng) for _, rng in begun])
        return self.channel.shape(bits, dice, pages[0] * PAGE)[-PAGE:], bits[-PAGE:]

    def _begin_page(self, number: int) -> tuple[Bits, Generator]:
        rng = np.random.default_rng([self._seed, number])
        return self._layout.bits(number * PAGE, PAGE, rng), rng
