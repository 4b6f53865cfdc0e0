"""Solves for the check that ends some packets. See Ewing, "Reverse-engineering a CRC algorithm" (2010).

A packet of n bytes, with its CRC, is start · x⁸ⁿ + final xor, modulo the polynomial. So the difference of two
of one size is a multiple of the polynomial, and the greatest common divisor of two differences shows it. The
other parameters then follow from linear equations.

A cost is the bits that it takes to name something: −log₂ of its prior.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, reduce
from itertools import groupby, pairwise
from operator import xor
from typing import Literal, NamedTuple

import anycrc

from pfdemod.core.coding import gf2
from pfdemod.protocols.framings.checks import Check, Crc, Sum, catalogue

WIDTHS = 8, 16, 24, 32
MULTIPLES = 6  # that are compared. Each damaged packet spoils up to three
FEWEST_BITS = 40  # of checks in all, with which one could be told from chance
RIVALS = 3  # polynomials that are kept, and sets of parameters, so that a doubt between them shows
CUT_SHORT_COST = 2
SPARE_DEGREE = 10  # of a common divisor beyond the polynomial. Chance gives more once in a thousand times
MIRRORED = bytes(int(f"{value:08b}"[::-1], 2) for value in range(256))


class Generator(NamedTuple):
    """A CRC's polynomial, or 0 for a sum."""

    width: int
    polynomial: int
    is_swapped: bool = False  # its bytes are sent in the other order than its bits


SUM = Generator(8, 0)


class Fit(NamedTuple):
    check: Check
    byte_order: Literal["big", "little"]
    holds: tuple[bool, ...]  # in each packet
    cost: float


def generators(packets: Sequence[bytes], last_bit: int) -> list[Generator]:
    """The few that would account for most of their bits."""
    distinct = list(dict.fromkeys(packets))
    bits = {
        each: each.width * max((sum(fit.holds) for fit in fits(each, distinct, last_bit)), default=0)
        for each in sorted(_suspects(distinct))
    }
    least = max([FEWEST_BITS, *(each / 2 + 1 for each in bits.values())])
    return [each for each in sorted(bits, key=lambda each: -bits[each])[:RIVALS] if bits[each] >= least]


def fits(generator: Generator, packets: Sequence[bytes], last_bit: int) -> Iterator[Fit]:
    """The parameters with which it holds in most of them. `last_bit` is the one that a byte sends last."""
    every = _crcs(generator, packets, last_bit) if generator.polynomial else _sums(packets)
    return (each for each in every if 2 * sum(each.holds) > len(packets))


def may_be_summed(packets: Sequence[bytes]) -> bool:
    """Unlike a CRC, a sum holds only in bytes that were read the right way."""
    distinct = list(dict.fromkeys(packets))
    return any(8 * sum(each.holds) >= FEWEST_BITS for each in fits(SUM, distinct, 0))


def _suspects(packets: list[bytes]) -> set[Generator]:
    """In either order of the bits."""
    widths = [each for each in WIDTHS if each * len(packets) >= FEWEST_BITS]
    found: set[Generator] = set()
    for version in packets, [each.translate(MIRRORED) for each in packets]:
        for swapped in 0, 2, 4:
            multiples = _multiples(
                [each[:-swapped] + each[-swapped:][::-1] if swapped else each for each in version]
            )
            common = [gf2.gcd(*pair) for pair in pairwise(multiples)]
            for width in (each for each in widths if swapped in (0, each // 8)):
                # A long one shows in a single difference too, even if one packet's last bit was lost.
                for multiple in common + (multiples + [each ^ 1 for each in multiples if each > 1]) * (
                    width > 8
                ):
                    found |= {Generator(width, each, swapped > 0) for each in _polynomials(multiple, width)}
    return found


def _multiples(packets: Sequence[bytes]) -> list[int]:
    """Of the polynomial. It takes two packets of one size to make one, or three of different sizes."""
    ordered = sorted(packets, key=len)
    by_size = {size: [int.from_bytes(each) for each in alike] for size, alike in groupby(ordered, len)}
    multiples = [one ^ other for words in by_size.values() for one, other in pairwise(words)]
    firsts = [(size, words[0]) for size, words in by_size.items()]
    for (size, word), (second_size, second), (third_size, third) in zip(
        firsts, firsts[1:], firsts[2:], strict=False
    ):
        if len(multiples) < MULTIPLES:
            multiples.append(
                _repeated(word ^ second, third_size - size) ^ _repeated(word ^ third, second_size - size)
            )
    return list(filter(None, multiples))[:MULTIPLES]


def _repeated(word: int, count: int) -> int:
    """Times (x⁸ⁿ + 1)/(x⁸ + 1)."""
    return reduce(xor, (word << 8 * k for k in range(count)))


def _polynomials(multiple: int, width: int) -> Iterator[int]:
    """Those that divide it, without their highest term."""
    multiple //= multiple & -multiple
    if (spare := gf2.degree(multiple) - width) >= 0:
        data = multiple.to_bytes(multiple.bit_length() // 8 + 1)
        yield from (each for each, remainder in _catalogued(width).items() if not remainder(data))
    if 0 <= spare <= SPARE_DEGREE:
        yield from (each ^ 1 << width for each in gf2.divisors(multiple, width) if not _is_a_copy(each))


def _is_a_copy(polynomial: int) -> bool:
    """A field that repeats another, k bits later, makes each difference a multiple of xᵏ + 1.

    A long CRC never has so short a period. Of one byte many have, so only whole bytes count there.
    """
    step = 8 if gf2.degree(polynomial) == 8 else 1
    return any(gf2.remainder(1 << k, polynomial) == 1 for k in range(8, 65, step))


@cache
def _catalogued(width: int) -> dict[int, Callable[[bytes], int]]:
    """Each polynomial, and a quick remainder that is 0 for its multiples."""
    known = {each.polynomial for each in (*catalogue(), Crc(8, 1)) if each.width == width}
    return {each: _Register(width, each, False).calc for each in known}


def _sums(packets: Sequence[bytes]) -> Iterator[Fit]:
    for final_xor in 0, 0xFF:
        starts = [
            ((each[-1] ^ final_xor) - sum(each[:-1])) % 256 if len(each) > 1 else -1 for each in packets
        ]
        start = Counter(starts).most_common(1)[0][0] % 256
        cost = 4 + 2 * bool(final_xor) + (1 if start in (0, final_xor) else 9)
        yield Fit(Sum(start, final_xor), "big", tuple(each == start for each in starts), cost)


def _crcs(generator: Generator, packets: Sequence[bytes], last_bit: int) -> Iterator[Fit]:
    """Some radios switch off during their last bit, so a long CRC may hold but for that."""
    width, polynomial, is_swapped = generator
    size = width // 8
    for is_reflected in False, True:
        order: Literal["big", "little"] = "little" if is_reflected != is_swapped else "big"
        register, cut_short = (
            _register(width, polynomial, is_reflected),
            int.from_bytes(last_bit.to_bytes(size), order) * (size > 1),
        )
        residues = [
            (len(each) - size, register.calc(each[:-size]) ^ int.from_bytes(each[-size:], order))
            for each in packets
        ]
        tried = []
        for start, final_xor in register.parameters(Counter(each for each in residues if each[0] > 0)):
            errors = [
                register.shifted(start, count) ^ final_xor ^ residue if count > 0 else -1
                for count, residue in residues
            ]
            holds = tuple(each in (0, cut_short) for each in errors)
            crc = Crc(width, polynomial, register.as_written(start), is_reflected, final_xor)
            cost = _cost(crc) + 3 * is_swapped + CUT_SHORT_COST * (sum(holds) - errors.count(0))
            tried.append(Fit(crc, order, holds, cost))
        yield from sorted(tried, key=lambda each: each.cost - width * sum(each.holds))[:RIVALS]


@lru_cache(maxsize=1024)
def _cost(crc: Crc) -> float:
    """Of real radios' CRCs, most have a name, and most of the rest a polynomial that has one."""
    if crc.name:
        return 1 + math.log2(len(catalogue()))
    starts, plain = _named_starts(crc.width, crc.polynomial), (0, 2**crc.width - 1)
    of_start = (
        2 if crc.start in plain else 3 + math.log2(len(starts)) if crc.start in starts else crc.width + 1
    )
    of_polynomial = 6 if starts or crc.polynomial == 1 else crc.width + 4
    return of_polynomial + of_start + (2 if crc.final_xor in plain else crc.width + 3)


@lru_cache(maxsize=64)
def _named_starts(width: int, polynomial: int) -> set[int]:
    return {each.start for each in catalogue() if (each.width, each.polynomial) == (width, polynomial)}


class _Register:
    """A CRC with no start and no final xor. Its values are reflected if it is."""

    def __init__(self, width: int, polynomial: int, is_reflected: bool) -> None:
        self._width, self._is_reflected = width, is_reflected
        self.calc = anycrc.CRC(width, polynomial, 0, is_reflected, is_reflected, 0).calc
        self._starts = sorted({0, 2**width - 1, *map(self.as_written, _named_starts(width, polynomial))})
        self.shifted = lru_cache(maxsize=1024)(self._shifted)
        self._spans: dict[tuple[int, ...], gf2.Span] = {}

    def as_written(self, start: int) -> int:
        """And back. A catalogue gives the start unreflected."""
        return int(f"{start:0{self._width}b}"[::-1], 2) if self._is_reflected else start

    def _shifted(self, start: int, count: int) -> int:
        """What it adds to the CRC of this many bytes."""
        return int(self.calc(bytes(count), start))

    def parameters(self, residues: Counter[tuple[int, int]]) -> set[tuple[int, int]]:
        """Starts and final xors that explain some of the commonest residues, each of a packet's size."""
        common = [each for each, _ in residues.most_common(4)]
        found = set()
        for count, residue in common[:2]:
            found |= {(start, residue ^ self.shifted(start, count)) for start in self._starts}
            for final_xor in 0, 2**self._width - 1:
                found.add((self._span(count).solve(residue ^ final_xor) or 0, final_xor))
        for (count, residue), (other_count, other) in pairwise(common):
            if count != other_count and (start := self._span(count, other_count).solve(residue ^ other)):
                found.add((start, residue ^ self.shifted(start, count)))
        return found

    def _span(self, *counts: int) -> gf2.Span:
        """What each bit of the start adds to packets of these sizes together."""
        if counts not in self._spans:
            effects = (
                reduce(xor, (self.shifted(1 << k, each) for each in counts)) for k in range(self._width)
            )
            self._spans[counts] = gf2.Span(effects)
        return self._spans[counts]


_register = lru_cache(maxsize=64)(_Register)
