"""A stream of llr values in, and the frames that follow its sync words out."""

import heapq
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.bits import hard, signs
from pfdemod.core.coding.linecode import Line
from pfdemod.core.coding.sync import Hit
from pfdemod.protocols.framings.body import Body, Read, UnfinishedError
from pfdemod.protocols.framings.framing import Found

if TYPE_CHECKING:
    from pfdemod.protocols.framings.synced import Synced

BEYOND_CHANCE = 1e-9  # for each symbol of noise
SLIP_SPAN = 65  # symbols over which the polarity of a differential line is judged


class Attempt(NamedTuple):
    due: int  # the symbols that must have come
    hit: Hit
    rank: int
    framing: "Synced"


class SyncReader:
    """Each sync word is tried with each variant of a framing, as soon as enough symbols have come.

    Attempts are made in the order in which they fall due, which does not depend on how the stream was cut.
    """

    def __init__(self, variants: Sequence["Synced"], risk: float, is_a_guess: bool) -> None:
        self._variants, self._risk, self._is_a_guess = variants, risk, is_a_guess
        self._last_good: list[Synced] = []
        self._search, self._longest = variants[0].search, max(each.longest for each in variants)
        self._sure = self._search.correlation_at(BEYOND_CHANCE)
        self._memory = self._search.line.memory
        self._held, self._first = np.zeros(self._memory, np.float32), -self._memory
        self._searched = 0  # no hit that is still to be found starts before this
        self._hits: list[Hit] = []
        self._attempts: list[Attempt] = []
        self._spans: list[range] = []  # of the frames that were found
        self.sightings = 0

    def push(self, llr: Floats) -> list[Found]:
        self._held = np.concatenate((self._held, llr), dtype=np.float32)
        end, origin = self._first + len(self._held), self._searched - self._memory
        for hit in self._search.find(self._held[origin - self._first :]):
            self._hits.append(hit := hit._replace(start=origin + hit.start))
            self.sightings += self._is_sure(hit) and self._search.is_telling
            heapq.heappush(self._attempts, Attempt(hit.start + self._search.span, hit, -1, self._variants[0]))
        self._searched = max(self._searched, end - self._search.span + 1)
        frames = self._attempt_until(end)
        self._forget(min([self._searched, *(each.hit.start for each in self._attempts)]))
        return frames

    def flush(self) -> list[Found]:
        """What never came counts as erased."""
        if not self._attempts:
            return []
        end = self._first + len(self._held)
        self._held = np.concatenate((self._held, np.zeros(self._longest, np.float32)))
        frames = self._attempt_until(end + self._longest, end)
        self._attempts = []
        return frames

    def _forget(self, before: int) -> None:
        self._held = self._held[before - self._memory - self._first :].copy()
        self._first = before - self._memory
        self._hits = [hit for hit in self._hits if hit.start > before - self._longest]
        self._spans = [span for span in self._spans if span.stop > before]

    def _is_sure(self, hit: Hit) -> bool:
        return abs(hit.correlation) >= self._sure

    def _attempt_until(self, end: int, heard: int | None = None) -> list[Found]:
        frames = []
        while self._attempts and self._attempts[0].due <= end:
            due, hit, rank, framing = attempt = heapq.heappop(self._attempts)
            if any(hit.start in span for span in self._spans):
                continue
            if rank < 0:
                for rank, each in enumerate(dict.fromkeys([*self._last_good, *self._variants])):
                    heapq.heappush(self._attempts, Attempt(due, hit, rank, each))
                continue
            start = hit.start + (self._search.span if self._search.stride == 1 else 0)
            try:
                read = framing.read(self._body(hit, start, due))
            except UnfinishedError as unfinished:
                heapq.heappush(self._attempts, attempt._replace(due=start + unfinished.needed))
                continue
            if read and not self._is_shifted(hit, len(read.bits)):
                frames.append(found := self._found(hit, read, framing, end if heard is None else heard))
                self._spans.append(range(found.start, found.stop))
                if isinstance(found.framing, type(framing)):
                    self._last_good = [found.framing]
        return frames

    def _body(self, hit: Hit, start: int, end: int) -> Body:
        symbols = self._held[start - self._memory - self._first : end - self._first]
        later = (each.start for each in filter(self._is_sure, self._hits) if each.start >= start)
        next_sync = min((each - start for each in later if each + self._search.span <= end), default=None)
        return Body(
            symbols, self._search.line, hit, self._risk, self._is_sure(hit), self._is_a_guess, next_sync
        )

    def _is_shifted(self, hit: Hit, length: int) -> bool:
        """Reed-Solomon codes are cyclic: a false sync some whole bytes from a true one decodes too.

        It can be as far off as the parity is long, which is an eighth of the word.
        """
        return not self._is_sure(hit) and any(
            abs(other.correlation) > abs(hit.correlation)
            and abs(other.start - hit.start) <= length // 8
            and (other.start - hit.start) % 8 == 0
            for other in self._hits
        )

    def _found(self, hit: Hit, read: Read, framing: "Synced", heard: int) -> Found:
        search, place = self._search, hit.start - self._first
        bits = np.concatenate((search.bits(hit.word), read.bits)) if search.stride == 1 else read.bits
        bits = bits[: heard - hit.start] ^ np.uint8(hit.correlation < 0)
        llr = self._held[place - self._memory : place + len(bits)]
        symbols = _as_sent(search.line, bits, llr)
        right = symbols == hard(llr[self._memory :])
        corrected, marks = len(right) - int(np.count_nonzero(right)), right[: search.span : search.stride]
        return Found(read.data, hit.start, symbols, read.framing or framing, corrected, read.repaired, marks)


def _as_sent(line: Line, bits: Bits, llr: Floats) -> Bits:
    """The line symbols of these bits. `llr` is what was heard of them, and of the line's memory before."""
    symbols, memory = bits, line.memory
    if np.array_equal(line.decode(hard(llr))[memory:], bits):
        return hard(llr[memory:])
    if memory:
        llr = llr[memory:]
        surest = int(sliding_window_view(np.abs(llr), memory).min(1).argmax())
        symbols = line.extend(hard(llr[surest : surest + memory]), bits, surest)
    # Where a code bears it, the carrier may slip by half a turn within a frame.
    agreement = np.convolve(signs(symbols) * llr, np.ones(SLIP_SPAN, np.float32))
    sent: Bits = symbols ^ (agreement[SLIP_SPAN // 2 :][: len(symbols)] < 0)
    return sent
