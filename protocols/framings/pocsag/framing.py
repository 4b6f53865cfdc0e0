"""A batch is a sync word and 16 codewords. An address's lowest three bits are its place in the batch."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.coding.bits import hex_bits
from pfdemod.core.coding.sync import SyncSearch
from pfdemod.protocols.framings.framing import Found, Framing
from pfdemod.protocols.framings.pocsag import codewords, text
from pfdemod.protocols.framings.pocsag.codewords import (
    IDLE,
    LENGTH,
    MESSAGE,
    SYNC,
    Word,
    bits_of_words,
    data_of,
)
from pfdemod.protocols.framings.pocsag.page import Page
from pfdemod.protocols.framings.pocsag.step import in_step
from pfdemod.protocols.framings.slotted import Follower, Slot, Slotted, Taken

WORDS = 16
BATCH = LENGTH * (1 + WORDS)
MOST_BATCHES = 32  # for one page: about 1,400 letters
A_BATCH = 40.0  # bits of evidence
GONE = -8.0  # and of a sync word that was never sent
EXAMPLE_ADDRESS = 1_234_560


@dataclass(frozen=True, kw_only=True)
class Pocsag(Slotted):
    name: str = "pocsag"

    met_on = (("fsk", 1200), ("fsk", 512), ("fsk", 2400))
    search = SyncSearch((SYNC,), LENGTH, 1e-6)
    slot_length = BATCH

    @property
    def longest(self) -> int:
        return (MOST_BATCHES + 2) * BATCH

    def unasked(self) -> Framing:
        return SealedPocsag()

    def has_mail_in(self, symbols: Bits) -> bool:
        return codewords.are_among(symbols)

    def follower(self, risk: float) -> Follower:
        return Pages(self)

    def carrying(self, packet: bytes) -> bytes:
        """The packet's text, which follows its protocol identifier."""
        return Page(EXAMPLE_ADDRESS, 3, text.chunks_of(packet.rpartition(b"\xf0")[2])).frame

    def encode(self, frames: Iterable[bytes]) -> Bits:
        words: list[int] = []
        for page in map(Page.of_frame, frames):
            words += [IDLE] * ((2 * (page.address % 8) - len(words)) % WORDS) + page.words
        words += [IDLE] * (WORDS - len(words) % WORDS)
        batches = (bits_of_words(SYNC, *words[k : k + WORDS]) for k in range(0, len(words), WORDS))
        return np.concatenate((hex_bits("AA" * 72), *batches))

    def warm_up(self) -> None:
        super().warm_up()
        codewords.decoded(np.zeros(LENGTH, np.float32))


@dataclass(frozen=True, kw_only=True)
class SealedPocsag(Pocsag):
    """Finds the batches, and tells nothing of what is in them."""

    @property
    def longest(self) -> int:
        return 2 * BATCH

    def follower(self, risk: float) -> Follower:
        return Batches()


class Batch:
    def __init__(self, slot: Slot) -> None:
        self.llr = slot.llr[LENGTH : slot.heard // LENGTH * LENGTH].reshape(-1, LENGTH)
        self.slot, self.words = slot, list(map(codewords.decoded, self.llr))
        # A transmission may end anywhere. Choosing where costs nothing (Ville's inequality).
        self.evidence = max(accumulate((word.evidence for word in self.words), initial=slot.of_sync))


class Batches(Follower):
    def hear(self, slot: Slot) -> Taken:
        if (batch := Batch(slot)).evidence < A_BATCH:
            return Taken()
        sent = bits_of_words(SYNC, *(word.value for word in batch.words))
        return Taken(BATCH, [Pocsag().found(b"", [slot], sent, batch.evidence)])


class Pages(Follower):
    """A page is given only if all of it is sure, and so is its end."""

    def __init__(self, framing: Pocsag) -> None:
        self._framing = framing
        self._words: list[Word] = []  # of the page that is open
        self._batches: list[Batch] = []  # in which those lie
        self._place = 0  # of the first in the first

    def hear(self, slot: Slot) -> Taken:
        if (batch := Batch(slot)).evidence < A_BATCH:
            # Some senders stop on a page's last word, if that ends a batch. Then only its padding tells.
            has_ended = slot.of_sync < GONE and sum(word.evidence for word in batch.words[:2]) < 0
            return Taken(0, self._close(0, is_cut=True) if has_ended else ())
        if self._words and (
            slot.start != self._batches[-1].slot.start + BATCH or len(self._batches) == MOST_BATCHES
        ):
            self.lose()
        self._batches = [*self._batches, batch] if self._words else []
        frames = []
        for place, word in enumerate(in_step(batch.words, batch.llr)):
            if data_of(word.value) & MESSAGE:
                self._words += [word] * bool(self._words)
                continue
            frames += self._close(word.goes_on)
            if word.value != IDLE:
                self._words, self._batches, self._place = [word], [batch], place
        return Taken(BATCH, frames)

    def lose(self) -> list[Found]:
        self._words = []
        return []

    def _close(self, doubt: float, is_cut: bool = False) -> list[Found]:
        words, batches, self._words = self._words, self._batches, []
        is_a_bare_carrier = [word.value for word in words] == [0]  # which is a codeword too
        if not words or is_a_bare_carrier or not (page := Page.heard(words, self._place, doubt)):
            return []
        if is_cut and not text.is_padded(page.chunks, page.function):
            return []
        sent = [page.words[0]]
        for place, word in enumerate(page.words[1:], self._place + 1):
            sent += [word] if place % WORDS else [SYNC, word]
        total, slots = sum(each.evidence for each in batches), [each.slot for each in batches]
        skipped = LENGTH * (1 + self._place)
        return [self._framing.found(page.frame, slots, bits_of_words(*sent), total, page.fields, skipped)]
