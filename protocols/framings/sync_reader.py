"""A stream of llr values in, and the frames that follow its sync words out."""

import heapq
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.bits import hard, signs
from pfdemod.core.coding.linecode import Line
from pfdemod.core.coding.sync import Hit, SyncSearch
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.body import Body, Read, UnfinishedError
from pfdemod.protocols.framings.framing import Due, Found, Framing, Sought
from pfdemod.protocols.framings.rivals import Judge

BEYOND_CHANCE = 1e-9  # for each symbol of noise
SLIP_SPAN = 65  # symbols over which the polarity of a differential line is judged
# Symbols. A check that holds also holds with zeros after it, so a rival may end a byte or two later.
RIVAL_REACH = 16


class AfterSync(Framing):
    """What a `SyncReader` asks of a framing."""

    @property
    @abstractmethod
    def search(self) -> SyncSearch: ...

    @abstractmethod
    def read(self, body: Body) -> list[Read]:
        """Every reading that holds. Asking for bits that have not come ends it, until they have."""

    def excludes(self, rival: "AfterSync") -> bool:
        """Whether a frame that it has read cannot be the rival's too. A word may decode under two options."""
        return self.is_coded and self.name != rival.name


class SyncPlan:
    """The searches of some framings. Those with the same sync word share one."""

    def __init__(self, sought: Sequence[Sought[AfterSync]]) -> None:
        self.sought = sought
        by_search: dict[SyncSearch, list[int]] = {}
        for number, each in enumerate(sought):
            by_search.setdefault(each.framing.search, []).append(number)
        self.searches, self.served = list(by_search), list(by_search.values())
        self.sure = [search.correlation_at(BEYOND_CHANCE) for search in by_search]
        self.memory = max(search.line.memory for search in by_search)
        self.span = max(search.span for search in by_search)
        self.longest = max(each.framing.longest for each in sought)

    def __call__(self) -> "SyncReader":
        return SyncReader(self)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Attempt(NamedTuple):
    due: int  # the symbols that must have come
    hit: Hit
    search: int  # its place in the plan
    sought: int  # likewise


class Contest(NamedTuple):
    """The readings so far of the symbols from one start."""

    closes: int
    readings: list[tuple[int, Found]]  # each with the place of what was sought


class SyncReader:
    """Each sync word is tried with each framing that has it, as soon as enough symbols have come.

    Attempts are made in the order in which they fall due, which does not depend on how the stream was cut.
    But a sure sync word of a framing that has given frames leads: what its frame would rule out waits for it.
    """

    def __init__(self, plan: SyncPlan) -> None:
        self._plan, self._judge = plan, Judge()
        self._held, self._first = np.zeros(plan.memory, np.float32), -plan.memory
        self._hits: list[list[Hit]] = [[] for _ in plan.searches]
        self._attempts: list[Attempt] = []
        self._leader: Attempt | None = None
        self._contests: dict[int, Contest] = {}  # by their start
        self._spans: list[range] = []  # of the frames that were found
        self._last_read_as: dict[int, Framing] = {}
        self.sightings = 0

    def push(self, llr: Floats) -> list[Due]:
        before = self._first + len(self._held)
        self._held, end = np.concatenate((self._held, llr), dtype=np.float32), before + len(llr)
        for number, search in enumerate(self._plan.searches):
            if end >= search.span:
                origin = max(before - search.span + 1, 0) - search.line.memory
                for hit in search.find(self._held[origin - self._first :]):
                    self._note(number, hit._replace(start=origin + hit.start))
        frames = self._attempt_until(end, end)
        self._forget(min([max(end - self._plan.span + 1, 0), *(each.hit.start for each in self._attempts)]))
        return frames

    def flush(self) -> list[Due]:
        """What never came counts as erased."""
        if not self._attempts:
            return []
        end = self._first + len(self._held)
        self._held = np.concatenate((self._held, np.zeros(self._plan.longest, np.float32)))
        frames = self._attempt_until(end + self._plan.longest, end)
        self._attempts = []
        return frames

    def _note(self, number: int, hit: Hit) -> None:
        search = self._plan.searches[number]
        self._hits[number].append(hit)
        self.sightings += self._is_sure(number, hit) and search.is_telling
        for sought in self._plan.served[number]:
            heapq.heappush(self._attempts, Attempt(hit.start + search.span, hit, number, sought))

    def _forget(self, before: int) -> None:
        self._held = self._held[before - self._plan.memory - self._first :].copy()
        self._first = before - self._plan.memory
        for hits in filter(None, self._hits):
            hits[:] = (hit for hit in hits if hit.start > before - self._plan.longest)
        self._spans = [span for span in self._spans if span.stop > before]

    def _is_sure(self, search: int, hit: Hit) -> bool:
        return abs(hit.correlation) >= self._plan.sure[search]

    def _attempt_until(self, end: int, heard: int) -> list[Due]:
        frames = []
        while self._attempts and self._attempts[0].due <= end:
            attempt = heapq.heappop(self._attempts)
            start, leader = attempt.hit.start, self._leader
            if leader and attempt.due <= leader.due and self._follows(attempt, leader):
                heapq.heappush(self._attempts, attempt._replace(due=leader.due + 1))
            elif not any(start in span for span in self._spans):
                for found in self._readings(attempt, heard):
                    contest = self._contests.setdefault(start, Contest(attempt.due + RIVAL_REACH, []))
                    contest.readings.append((attempt.sought, found))
            if start in self._contests and not self._awaits_a_rival(start):
                frames.append(Due(attempt.due, self._winner(self._contests.pop(start))))
        return frames

    def _awaits_a_rival(self, start: int) -> bool:
        closes, readings = self._contests[start]
        rivals = (each.sought for each in self._attempts if each.hit.start == start and each.due <= closes)
        return any(not any(self._excludes(read, rival) for read, _ in readings) for rival in rivals)

    def _leads(self, attempt: Attempt) -> bool:
        return attempt.sought in self._last_read_as and self._is_sure(attempt.search, attempt.hit)

    def _follows(self, attempt: Attempt, leader: Attempt) -> bool:
        if attempt.hit.start < leader.hit.start or self._leads(attempt):
            return False
        return attempt.hit.start > leader.hit.start or self._excludes(leader.sought, attempt.sought)

    def _excludes(self, proven: int, rival: int) -> bool:
        sought = self._plan.sought
        return proven in self._last_read_as and sought[proven].framing.excludes(sought[rival].framing)

    def _winner(self, contest: Contest) -> Found:
        best = self._judge.choose([found for _, found in contest.readings])
        self._spans.append(range(best.start, best.stop))
        self._last_read_as |= {n: best.framing for n, each in contest.readings if each.data == best.data}
        return best

    def _readings(self, attempt: Attempt, heard: int) -> list[Found]:
        search, sought = self._plan.searches[attempt.search], self._plan.sought[attempt.sought]
        start = attempt.hit.start + (search.span if search.stride == 1 else 0)
        try:
            reads = sought.framing.read(self._body(attempt, start))
        except UnfinishedError as unfinished:
            heapq.heappush(self._attempts, later := attempt._replace(due=start + unfinished.needed))
            self._leader = later if self._leads(later) else self._leader
            return []
        return [
            self._found(attempt.hit, read, sought, heard)
            for read in reads
            if not self._is_shifted(attempt, len(read.bits))
        ]

    def _hits_so_far(self, attempt: Attempt) -> list[Hit]:
        """Of the same search."""
        latest = attempt.due - self._plan.searches[attempt.search].span
        return [hit for hit in self._hits[attempt.search] if hit.start <= latest]

    def _body(self, attempt: Attempt, start: int) -> Body:
        due, hit, search, number = attempt
        line, sought = self._plan.searches[search].line, self._plan.sought[number]
        later = (each for each in self._hits_so_far(attempt) if each.start >= start)
        return Body(
            self._held[start - line.memory - self._first : due - self._first],
            line,
            hit,
            sought.risk,
            self._is_sure(search, hit),
            sought.is_a_guess,
            min((each.start - start for each in later if self._is_sure(search, each)), default=None),
            self._last_read_as.get(number),
        )

    def _is_shifted(self, attempt: Attempt, length: int) -> bool:
        """Reed-Solomon codes are cyclic: a false sync some whole bytes from a true one decodes too.

        It can be as far off as the parity is long, which is an eighth of the word.
        """
        hit = attempt.hit
        return not self._is_sure(attempt.search, hit) and any(
            abs(other.correlation) > abs(hit.correlation)
            and abs(other.start - hit.start) <= length // 8
            and (other.start - hit.start) % 8 == 0
            for other in self._hits_so_far(attempt)
        )

    def _found(self, hit: Hit, read: Read, sought: Sought[AfterSync], heard: int) -> Found:
        search, is_inverted = sought.framing.search, np.uint8(hit.correlation < 0)
        word, memory = search.bits(hit.word), search.line.memory
        bits = np.concatenate((word, read.bits)) if search.stride == 1 else read.bits
        bits = bits[: heard - hit.start] ^ is_inverted
        llr = self._held[hit.start - memory - self._first :][: memory + len(bits)]
        symbols = _as_sent(search.line, bits, llr)
        right = symbols == hard(llr[memory:])
        heard_word = search.line.soften(llr[: memory + search.span])[:: search.stride]
        trials = 2 * len(search.words) * sought.variants  # in either polarity
        of_sync = evidence.of_known_bits(heard_word, word ^ is_inverted) + evidence.of_trials(trials)
        return Found(
            read.data,
            hit.start,
            symbols,
            read.framing or sought.framing,
            corrected=len(right) - int(np.count_nonzero(right)),
            repaired=read.repaired,
            marks=right[: search.span : search.stride],
            evidence=of_sync + read.evidence,
        )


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
