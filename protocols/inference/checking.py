"""Gives layouts the checks that hold in them, and credits them with the bits that those save."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from itertools import product

import numpy as np

from pfdemod.core.arrays import Indices
from pfdemod.core.coding import gf2
from pfdemod.core.coding.bits import bytes_of
from pfdemod.protocols.inference.crc_search import SUM, Generator, fits, generators, may_be_summed
from pfdemod.protocols.inference.layout import LATEST_LENGTH, Layout, Length
from pfdemod.protocols.inference.rows import UNKNOWN, Rows, changes

LATEST_END = 24  # bits after the burst was last heard: on-off keying's last zeros are not
SHORTEST = 24  # bits of a packet
MOST_SKIPPED = 4  # bytes
PROBES = 4  # readings in which a polynomial is sought, for packets of several sizes
SUMMED = 8  # readings in which a sum is
NEGLIGIBLE = 40.0  # bits below the best reading, which not even a CRC's name would make up
MOST_STEADY = 16  # bits in all, at the ends of the packets after the first, that chance may leave unchanged
MASKED_COST = 6  # of a check under an unknown mask, beside the constant that the mask adds to it


def with_checks(sized: Iterable[Layout]) -> list[Layout]:
    """Those that end at the same places would share a polynomial."""
    by_stops: dict[Hashable, list[Layout]] = defaultdict(list)
    for each in sized:
        by_stops[_stops(each).tobytes() if each.length else each.reading.start + 8 * each.size].append(each)
    return [each for alike in by_stops.values() for each in _checked(alike, _stops(alike[0]))]


def _stops(layout: Layout) -> Indices:
    """In each row; 0 where the burst could not hold such a packet."""
    rows, start = layout.rows, layout.reading.start
    stops = start + 8 * layout.sizes(layout.reading.of(rows.bits))
    latest = np.minimum(rows.ends + LATEST_END, rows.bits.shape[1])
    return np.where((start + SHORTEST <= stops) & (stops <= latest), stops, 0)


def _cut(layout: Layout, stops: Indices) -> list[bytes]:
    packets, sizes = layout.reading.of(layout.rows.bits), (stops - layout.reading.start).clip(0) // 8
    return [row[:size].tobytes() for row, size in zip(packets, sizes, strict=True)]


def _checked(alike: list[Layout], stops: Indices) -> Iterator[Layout]:
    rows = alike[0].rows
    alike.sort(key=lambda each: _cost(each, 2) - each.saving)
    found = _generators(alike, stops) if _may_end_a_check(rows, stops) else set()
    worth = cache(lambda width, holds: _worth(rows, stops, width, holds))
    for each in (each for each in alike if found and each.saving > alike[0].saving - NEGLIGIBLE):
        packets = _cut(each, stops)
        for skip, generator in product(range(MOST_SKIPPED + 1), found):
            for fit in fits(generator, [data[skip:] for data in packets], each.reading.last_bit):
                cost = max(fit.cost, (fit.check.width + MASKED_COST) * (each.reading.scrambler == UNKNOWN))
                checked = each._replace(fit=fit, skip=skip).less(cost - worth(fit.check.width, fit.holds))
                yield from _with_lengths(checked, fit.check.width // 8, packets[fit.holds.index(True)])


def _may_end_a_check(rows: Rows, stops: Indices) -> bool:
    """A CRC still holds with a postamble's bits taken for its last. But its own change, and those don't."""
    cut = [row[:stop] for row, stop in zip(rows.bits, stops, strict=True) if stop]
    tails = list({each.tobytes(): each[-SHORTEST:] for each in cut}.values())
    if len(tails) < 2 or 2 * len(cut) <= len(stops):
        return False
    steady = int(np.append(changes(np.array(tails))[::-1], True).argmax())
    return (steady - 1) * (len(tails) - 1) < MOST_STEADY


def _generators(alike: list[Layout], stops: Indices) -> set[Generator]:
    """Whitening cancels between packets of one size, so one reading of those stands for all."""
    found = {SUM for each in alike[:SUMMED] if may_be_summed(_cut(each, stops))}
    for probe in alike[: PROBES if alike[0].length else 1]:
        cut = _cut(probe, stops)
        packets = [cut[k] for k in probe.rows.by_clarity if cut[k]]
        changing = next((k for k, each in enumerate(zip(*packets, strict=False)) if len(set(each)) > 1), 0)
        for skip in changing * bool(probe.size), changing + 1:  # the first that changes may not be covered
            found.update(generators([each[skip:] for each in packets], probe.reading.last_bit))
    return found


def _worth(rows: Rows, stops: Indices, width: int, holds: tuple[bool, ...]) -> float:
    """It is no surprise that a check holds in a sum of other packets, nor in bits that never change."""
    words = [
        int.from_bytes(bytes_of(np.pad(row[:stop], (-stop % 8, 0)))) | 1 << int(stop)
        for row, stop, is_held in zip(rows.bits, stops, holds, strict=True)
        if is_held
    ]
    steady = min([width, *(gf2.degree(change & -change) for each in words if (change := each ^ words[0]))])
    failures = math.log2((len(holds) + 1) * math.comb(len(holds), len(words))) * (not all(holds))
    return width + (gf2.Span(words).rank - 1) * (width - steady) - failures


def _with_lengths(layout: Layout, check_bytes: int, sample: bytes) -> Iterator[Layout]:
    """Packets of one size may have a length field too. It saves naming one byte."""
    yield layout.less(_cost(layout, check_bytes))
    steady = (layout.rows.steady - layout.reading.start) // 8
    if layout.size and layout.reading.scrambler != UNKNOWN:
        for at in range(min(steady, LATEST_LENGTH, len(sample) - check_bytes - 1)):
            if abs(offset := len(sample) - at - 1 - sample[at]) <= check_bytes:
                told = layout._replace(length=Length(at, offset), size=0)
                yield told.less(_cost(told, check_bytes) - 8)


def _cost(layout: Layout, check_bytes: int) -> float:
    """Of its length field, and of what its check leaves out."""
    length, skip = layout.length, layout.skip
    of_skip = 0 if not skip else 2 if length and skip == length.at + 1 else 4 + skip / 2
    return of_skip + (length.cost(check_bytes) if length else 0)
