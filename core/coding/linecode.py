"""Bits to line symbols and back: NRZI, differential precoding, and the G3RUH scrambler (1 + x¹² + x¹⁷)."""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import polynomials
from pfdemod.core.coding.bits import hard, signs


@dataclass(frozen=True)
class Line:
    """A bit is the sum of the symbols at these delays, or its inverse. `a * b` is a, and then b."""

    taps: polynomials.Taps = (0,)
    inverts: bool = False

    def __mul__(self, outer: "Line") -> "Line":
        inverts = self.inverts ^ (outer.inverts and not self.is_differential)
        return Line(polynomials.product(self.taps, outer.taps), inverts)

    @property
    def memory(self) -> int:
        return self.taps[-1]

    @property
    def is_differential(self) -> bool:
        """Whether symbols of either polarity give the same bits."""
        return len(self.taps) % 2 == 0

    def encode(self, bits: Bits) -> Bits:
        """The line was low before."""
        return polynomials.divide(np.asarray(bits, np.uint8) ^ np.uint8(self.inverts), self.taps)

    def decode(self, symbols: Bits) -> Bits:
        """One bit for each symbol. The first `memory` take the line to have been low."""
        return polynomials.multiply(symbols, self.taps) ^ np.uint8(self.inverts)

    def soften(self, llr: Floats) -> Floats:
        """The llr of each bit after the first `memory`. It is as sure as the least sure of its symbols."""
        if self == PLAIN:
            return llr
        sizes = np.abs(llr)
        least = np.minimum.reduce([sizes[self.memory - tap : len(llr) - tap] for tap in self.taps])
        soft: Floats = least * signs(self.decode(hard(llr))[self.memory :])
        return soft

    def extend(self, symbols: Bits, bits: Bits, first: int) -> Bits:
        """The symbols of all these bits, given at least `memory` of them from bit `first` on."""
        sums, memory = bits ^ np.uint8(self.inverts), self.memory
        later = polynomials.continued(symbols, sums[first + len(symbols) :], self.taps)
        backwards = tuple(memory - tap for tap in reversed(self.taps))
        earlier = polynomials.continued(
            symbols[:memory][::-1], sums[memory : first + memory][::-1], backwards
        )
        return np.concatenate((earlier[memory:][::-1], later))


PLAIN = Line()
NRZI = Line((0, 1), inverts=True)  # a zero changes the level. On BPSK this makes DBPSK.
DIFFERENTIAL = Line((0, 1))  # a one changes it
G3RUH = Line((0, 12, 17))

_SCRAMBLED_NRZI = NRZI * G3RUH
MEMORY = _SCRAMBLED_NRZI.memory


def packet_line(scrambled: bool) -> Line:
    """That of amateur packet radio."""
    return _SCRAMBLED_NRZI if scrambled else NRZI


def encode(bits: Bits, scrambled: bool = False) -> Bits:
    return packet_line(scrambled).encode(bits)


def decode(symbols: Bits, scrambled: bool = False) -> Bits:
    return packet_line(scrambled).decode(symbols)
