"""The search for sync words in llr values: a count of wrong bits first, and a correlation where that is low.

The correlation is normalised, so it does not matter how well the llr values are scaled.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Floats, Indices
from pfdemod.core.coding.linecode import PLAIN, Line
from pfdemod.core.coding.popcount import popcount
from pfdemod.core.jit import inline_kernel, kernel

MAX_BITS = 64
TELLING = 32  # bits
_BATCH = 1024  # symbols whose registers stay in the cache


class Hit(NamedTuple):
    start: int  # the symbol that gives the word's first bit
    word: int  # which of them
    correlation: float  # from −1 to 1; negative where the bits are inverted
    errors: int


@dataclass(frozen=True)
class SyncSearch:
    """For any of some words of one length, whose bits lie `stride` apart, behind a line code.

    `false_rate` is how often Gaussian noise may pass for each word, at each symbol.
    """

    words: tuple[int, ...]
    length: int
    false_rate: float
    line: Line = PLAIN
    stride: int = 1
    most_errors: int = MAX_BITS

    @property
    def span(self) -> int:
        return self.stride * (self.length - 1) + 1

    @cached_property
    def is_telling(self) -> bool:
        """Whether neither other stations' data nor their preambles hold it by chance."""
        distance = min(distance_from_preamble(word, self.length) for word in self.words)
        return self.length >= TELLING and distance >= TELLING // 4

    def bits(self, word: int = 0) -> Bits:
        return np.unpackbits(np.frombuffer(self.words[word].to_bytes(8), np.uint8))[-self.length :]

    def correlation_at(self, false_rate: float) -> float:
        """Noise exceeds ρ with a probability of about (1 − ρ²)^((n − 1)/2) / √n: a cap of the sphere."""
        return math.sqrt(1 - (false_rate * math.sqrt(self.length)) ** (2 / (self.length - 1)))

    def find(self, llr: Floats) -> list[Hit]:
        """Every word that lies, with the line code's memory before it, wholly in these symbols."""
        return [Hit(*hit) for hit in _find(llr, *self._arguments)]

    @cached_property
    def _arguments(self) -> tuple[NDArray[np.uint64], int, int, Indices, bool, int, float]:
        least = self.correlation_at(self.false_rate)
        # Wrong bits are mostly weak ones, so more may be wrong than the correlation alone would allow.
        # But no more than one place in a hundred is to be worth correlating.
        errors = min(0.75 * self.length * (1 - least), self.length / 2 - 1.35 * math.sqrt(self.length))
        words, taps = np.array(self.words, np.uint64), np.array(self.line.taps, np.int64)
        return (
            words,
            self.length,
            self.stride,
            taps,
            self.line.inverts,
            min(int(errors), self.most_errors),
            least,
        )


def distance_from_preamble(word: int, length: int) -> int:
    """The fewest bits in which it differs from alternating ones, which a tone gives too."""
    unlike = (word ^ (1 << length) // 3).bit_count()
    return min(unlike, length - unlike)


def word_of(bits: Bits) -> int:
    return int("".join(map(str, bits.tolist())), 2)


@inline_kernel
def _least(llr: Floats, place: int, taps: Indices) -> np.float32:
    """A bit is as sure as the least sure of its symbols."""
    size = np.float32(np.inf)
    for tap in taps:
        size = min(size, abs(llr[place - tap]))
    return size


@kernel
def _find(
    llr: Floats,
    words: NDArray[np.uint64],
    length: int,
    stride: int,
    taps: Indices,
    inverts: bool,
    most_errors: int,
    least: float,
) -> list[tuple[int, int, float, int]]:
    one, hits = np.uint64(1), [(0, 0, 0.0, 0)][:0]
    mask, reach = ~np.uint64(0) >> np.uint64(MAX_BITS - length), stride * (length - 1)
    tapped = symbols = np.uint64(0)
    for tap in taps:
        tapped |= one << np.uint64(tap)
    registers = np.zeros(stride + _BATCH, np.uint64)  # at each symbol, the bits that end there
    newest = registers[stride:]
    for first in range(0, len(llr), _BATCH):
        batch = llr[first : first + _BATCH]
        for n in range(len(batch)):
            symbols = symbols << one | np.uint64(batch[n] > 0)
            bit = np.uint64(popcount(symbols & tapped) + inverts) & one
            newest[n] = (registers[n] << one | bit) & mask
        for which in range(len(words)):
            word, near = words[which], np.int64(0)
            for n in range(len(batch)):
                near += np.uint64(popcount(newest[n] ^ word) - most_errors - 1) >= np.uint64(
                    length - 2 * most_errors - 1
                )
            for n in range(len(batch) if near else 0):
                errors, start = popcount(newest[n] ^ word), first + n - reach
                if most_errors < errors < length - most_errors or start < taps[-1]:
                    continue
                total, energy, wrong = 0.0, 1e-30, newest[n] ^ word
                for k in range(length):
                    size = float(_least(llr, first + n - k * stride, taps))
                    total += size * (1 - 2 * float(wrong >> np.uint64(k) & one))
                    energy += size * size
                correlation = total / np.sqrt(length * energy)
                if abs(correlation) >= least:
                    hits.append((start, which, correlation, int(errors if total > 0 else length - errors)))
        for n in range(stride):
            registers[n] = registers[_BATCH + n]
    return hits
