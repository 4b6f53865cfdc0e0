"""Finds the packets of one device in some bursts, and lays them under each other."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Floats, Indices
from pfdemod.core.coding.bits import hard, signs
from pfdemod.core.coding.linecode import Line

PERIODS = 2, 3, 4, 8  # of a preamble
LEAST_RUN, FULL_RUN = 10, 48  # symbols that repeat earlier ones: to be a preamble at all, and a plain one
LEAD = 64  # symbols of a row that lie before the preamble's end
TAIL = 64  # and after the longest packet's
WORD = 16  # symbols after a preamble by which two devices are told apart
LONGEST = 1 << 15  # symbols of a packet
AGREED = 0.85  # of the packets, in a symbol that does not change
LEAST_OPENING = 32  # symbols of preamble and sync word. Coded data hold shorter ones by chance
LEAST_EVIDENCE = 24.0  # bits


class Heard(NamedTuple):
    """A burst's symbols, with some of the noise around them."""

    llr: Floats
    start: int
    stop: int


class Place(NamedTuple):
    burst: int
    symbol: int  # the first after the preamble
    is_inverted: bool


@dataclass(frozen=True)
class Aligned:
    places: list[Place]
    llr: Floats  # a row for each packet, from the preamble's end, behind the line code
    ends: Indices  # where each was last heard
    idle: Bits  # the last `LEAD` symbols of a preamble that is as long; none if there is none
    preamble: int  # its usual length
    common: Bits  # what they all open with after it
    evidence: float  # in bits, that they have that in common


def after_preamble(heard: Heard) -> int:
    """Where a lone burst's preamble ends, or else where it starts."""
    runs = _preambles(hard(heard.llr), heard)
    return next((end for end, _, run in runs if run > 2 * LEAST_RUN and end < heard.stop - WORD), heard.start)


def align(bursts: Sequence[Heard], line: Line) -> Aligned | None:
    """The packets that most bursts hold: after a preamble, or else from their start."""
    bursts = list(map(_without_postamble, bursts))
    bursts = [each._replace(llr=line.soften(np.pad(each.llr, (line.memory, 0)))) for each in bursts]
    seeds, period = _seeds(bursts)
    for places, its_period in (seeds, period), (_starts(bursts), 0):
        if len(places) > 1:
            aligned = _laid_out(bursts, places, its_period)
            if its_period and len(aligned.common) and len(again := _like(aligned, bursts)) > 1:
                aligned = _laid_out(bursts, again, its_period)
            opening = aligned.preamble + len(aligned.common) if its_period else LEAST_OPENING
            if aligned.evidence > LEAST_EVIDENCE and len(aligned.common) >= 4 and opening >= LEAST_OPENING:
                return aligned
    return None


def _without_postamble(heard: Heard) -> Heard:
    """Some radios send more preamble after a packet. It would pass for orderly data."""
    runs = _preambles(hard(heard.llr), heard)[1:]
    last = (end - run for end, _, run in runs if end > heard.stop - LEAST_RUN and run > 2 * LEAST_RUN)
    return heard._replace(stop=next(last, heard.stop))


def _preambles(bits: Bits, heard: Heard) -> list[tuple[int, int, int]]:
    """Each one's end, period and run, the earliest first. A steady level is none."""
    found: dict[int, tuple[int, int, int]] = {}
    for period in PERIODS:
        repeats = np.pad(bits[period:] == bits[:-period], (period, 0))[: heard.stop]
        for start, end in (
            np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2).tolist()
        ):
            if end - max(start, heard.start) >= LEAST_RUN and np.ptp(bits[end - period : end]):
                found.setdefault(end, (end, period, end - start))
    return sorted(found.values())


def _seeds(bursts: Sequence[Heard]) -> tuple[list[Place], int]:
    """Where the likeliest preamble ends, and its period. Data repeat too, but later and not as long."""
    votes: Counter[tuple[int, bytes]] = Counter()
    seen: dict[tuple[int, bytes], list[tuple[Place, bytes]]] = defaultdict(list)
    for number, heard in enumerate(bursts):
        bits, before = hard(heard.llr), 0
        for end, period, run in _preambles(bits, heard):
            if end + WORD <= heard.stop:
                word = (bits[end - period : end + WORD] ^ bits[end]).tobytes()
                key, before = (period, word[: -WORD // 2]), before + min(run, FULL_RUN)
                votes[key] += min(run, FULL_RUN) ** 2 // before
                seen[key].append((Place(number, end, bool(bits[end])), word))
    for key, _ in votes.most_common():
        if len(seen[key]) > 1:
            word, count = Counter(word for _, word in seen[key]).most_common(1)[0]
            is_telling = count > max(len(seen[key]) / 4, 2)  # or the sync word is shorter
            return _upright([place for place, each in seen[key] if each == word or not is_telling]), key[0]
    return [], 0


def _starts(bursts: Sequence[Heard]) -> list[Place]:
    """Of the bursts that open alike."""
    words = [hard(each.llr[each.start :][: WORD // 2]).tobytes() for each in bursts]
    usual = Counter(words).most_common(1)[0][0]
    return [Place(number, each.start, False) for number, each in enumerate(bursts) if words[number] == usual]


def _upright(places: list[Place]) -> list[Place]:
    """So that most are as they were heard."""
    turn = 2 * sum(each.is_inverted for each in places) > len(places)
    return [each._replace(is_inverted=each.is_inverted != turn) for each in places]


def _like(aligned: Aligned, bursts: Sequence[Heard]) -> list[Place]:
    """Every packet that opens as these do, but for a few errors."""
    lead = min(aligned.preamble * 2 // 3, 24)
    word = np.concatenate((aligned.idle[-lead:], aligned.common[:32]))
    unlike_idle = int(np.count_nonzero(word[lead:] != np.resize(aligned.idle[-24:], len(word) - lead)))
    least = len(word) - 2 * min(len(word) // 16, (unlike_idle - 1) // 3)

    def places(number: int, heard: Heard) -> Iterator[Place]:
        scores = np.correlate(signs(hard(np.pad(heard.llr[: heard.stop], (lead, len(word))))), signs(word))
        last = -LEAD
        for index in np.flatnonzero(np.abs(scores) >= least).tolist():
            if index > last + WORD and abs(scores[index]) == np.abs(scores[index : index + WORD]).max():
                yield Place(number, last := index, bool(scores[index] < 0))

    return _upright([place for number, heard in enumerate(bursts) for place in places(number, heard)])


def _laid_out(bursts: Sequence[Heard], places: list[Place], period: int) -> Aligned:
    nexts = [*places[1:], Place(-1, 0, False)]
    rooms = [
        min((then.symbol if then.burst == each.burst else bursts[each.burst].stop) - each.symbol, LONGEST)
        for each, then in zip(places, nexts, strict=True)
    ]
    width = LEAD + max(rooms) + TAIL
    rows = np.array([_row(bursts[each.burst].llr, each, width) for each in places])
    shares = (rows > 0).mean(0)
    usual = hard(shares - 0.5)
    idle = np.resize(usual[LEAD - period : LEAD][::-1], LEAD)[::-1] if period else usual[:0]
    preambles = [_run_before(bursts[each.burst], each, idle[-period:]) if period else 0 for each in places]
    preamble = int(np.median(preambles))
    ends = np.array(
        [
            room - preamble * (then.burst == each.burst)
            for each, then, room in zip(places, nexts, rooms, strict=True)
        ]
    )
    is_agreed = np.maximum(shares, 1 - shares)[LEAD : LEAD + max(int(np.median(ends)), 0)] > AGREED
    common = usual[LEAD:][: int(np.append(is_agreed, False).argmin())]
    choices = sum(math.log2(2 * len(bursts[each.burst].llr)) for each in places) if period else 0
    choices += math.log2(math.comb(len(bursts), len({each.burst for each in places})))
    evidence = (len(places) - 1) * (min(preamble, LEAD) + len(common)) - choices
    return Aligned(places, rows[:, LEAD:], ends, idle, preamble, common, evidence)


def _row(llr: Floats, place: Place, width: int) -> Floats:
    part = np.pad(llr[max(place.symbol - LEAD, 0) :][:width], (max(LEAD - place.symbol, 0), width))[:width]
    return -part if place.is_inverted else part


def _run_before(heard: Heard, place: Place, pattern: Bits) -> int:
    backwards = hard(heard.llr[min(heard.start, place.symbol) : place.symbol])[::-1] ^ place.is_inverted
    return int(np.append(backwards == np.resize(pattern[::-1], len(backwards)), False).argmin())
