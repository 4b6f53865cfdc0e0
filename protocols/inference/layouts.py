"""Every layout that is worth weighing: each reading of the bits, with each place where packets may end."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.protocols.inference.checking import LATEST_END, NEGLIGIBLE, with_checks
from pfdemod.protocols.inference.layout import LATEST_LENGTH, Layout, Length
from pfdemod.protocols.inference.orderliness import orderliness, orderliness_under_any_mask
from pfdemod.protocols.inference.rows import UNKNOWN, Bytes, Rows, changes

JITTER = 3.0  # bits by which a burst's end is misjudged. Its errors have Cauchy's long tails
TAILS = range(-LATEST_END, 57)  # bits from a check's end to the burst's
GUESSES = 12  # readings that are tried with a length that the bursts' ends do not show
WIDEST_OFFSET = 56


def layouts(rows: Rows) -> list[Layout]:
    """With a check and without."""
    bare = list(_without_checks(rows))
    checked = with_checks(_near_the_ends(rows, bare)) or with_checks(_by_the_first_byte(bare))
    return [each.less(each.length.cost() if each.length else 0) for each in bare] + checked


def _without_checks(rows: Rows) -> Iterator[Layout]:
    """What a length field costs depends on the check, so that is left for later."""
    usual, masked = _usual_end(rows.ends), dict[tuple[int, str], float]()
    for reading in rows.readings():
        packets = reading.of(rows.bits)
        heard = packets[:, : max((usual - reading.start) // 8, 0)]
        if reading.scrambler == UNKNOWN:
            if (key := (reading.start % 8, reading.bit_order)) not in masked:
                masked[key] = orderliness_under_any_mask(heard)
            yield Layout(masked[key] - reading.cost, rows, reading)
        else:
            yield (plain := Layout(orderliness(heard) - reading.cost, rows, reading))
            yield from _with_lengths(plain, packets)


def _usual_end(ends: Indices) -> int:
    return int(ends[_likelihoods(ends[:, None] - ends).sum(1).argmax()])


def _likelihoods(errors: NDArray[np.number]) -> Doubles:
    logs: Doubles = -np.log2(np.pi * JITTER * (1 + (errors / JITTER) ** 2))
    return logs


def _with_lengths(layout: Layout, packets: Bytes) -> Iterator[Layout]:
    """By each byte that foretells where the bursts end."""
    ends = layout.rows.ends
    if np.ptp(ends) < 8:
        return
    otherwise = max(_likelihoods(ends - _usual_end(ends)).sum(), -len(ends) * math.log2(np.ptp(ends) + 8))
    rests = ends[:, None] - 8 * packets[:, :LATEST_LENGTH].astype(np.int64)
    middles = np.sort(rests, axis=0)[len(ends) // 2]
    gains = _likelihoods(rests - middles).sum(0) - otherwise
    for at in np.flatnonzero(gains > 1).tolist():
        if abs(offset := int(middles[at] - layout.reading.start + 2) // 8 - at - 1) < WIDEST_OFFSET:
            yield layout._replace(saving=layout.saving + gains[at], length=Length(at, offset))


def _near_the_ends(rows: Rows, bare: list[Layout]) -> Iterator[Layout]:
    usual, best = _usual_end(rows.ends), max(each.saving for each in bare)
    # A postamble does not change, so a check may also end where the changes do.
    last = np.flatnonzero(changes(rows.bits[:, : max(usual - 8, 0)]))[-1:].tolist()
    stops = sorted({usual - each for each in TAILS} | {end + each for end in last for each in range(1, 9)})
    for each in (layout.less(math.log2(len(TAILS))) for layout in bare):
        if not each.length:
            sizes = (divmod(stop - each.reading.start, 8) for stop in stops)
            yield from (each._replace(size=size) for size, rest in sizes if size > 0 and not rest)
        elif each.saving > best - NEGLIGIBLE:
            for tail in range(TAILS.start // 8, TAILS.stop // 8):
                yield each._replace(length=each.length._replace(offset=each.length.offset - tail))


def _by_the_first_byte(bare: list[Layout]) -> Iterator[Layout]:
    """Where the transmitter stays on after a packet, the bursts' ends say nothing."""
    known = (each for each in bare if not each.length and each.reading.scrambler != UNKNOWN)
    likeliest = sorted(known, key=lambda each: -each.saving)[:GUESSES]
    return (each._replace(length=Length(0, offset)) for each in likeliest for offset in range(-1, 5))
