"""Polynomials and vectors modulo 2, as Python's whole numbers: bit k is the coefficient of xᵏ."""

from collections.abc import Iterable, Iterator


def degree(polynomial: int) -> int:
    return polynomial.bit_length() - 1


def remainder(dividend: int, divisor: int) -> int:
    size = divisor.bit_length()
    while (shift := dividend.bit_length() - size) >= 0:
        dividend ^= divisor << shift
    return dividend


def quotient(dividend: int, divisor: int) -> int:
    result = 0
    while (shift := dividend.bit_length() - divisor.bit_length()) >= 0:
        dividend, result = dividend ^ divisor << shift, result | 1 << shift
    return result


def gcd(one: int, other: int) -> int:
    while other:
        one, other = other, remainder(one, other)
    return one


def divisors(polynomial: int, of_degree: int) -> Iterator[int]:
    """By trying each cofactor, so it must not be much longer than they. It must not be a multiple of x."""
    rest = degree(polynomial) - of_degree
    cofactors = range(1 << rest | 1, 2 << rest, 2) if rest >= 0 else ()
    return (quotient(polynomial, each) for each in cofactors if not remainder(polynomial, each))


class Span:
    """Of some vectors, by Gaussian elimination."""

    def __init__(self, vectors: Iterable[int]) -> None:
        self._pivots: dict[int, tuple[int, int]] = {}  # by length: a vector, and which were added for it
        for number, vector in enumerate(vectors):
            rest, added = self._reduced(vector)
            if rest:
                self._pivots[rest.bit_length()] = rest, added | 1 << number

    @property
    def rank(self) -> int:
        return len(self._pivots)

    def solve(self, target: int) -> int | None:
        """Which of the vectors add up to it: bit k stands for the kth."""
        rest, added = self._reduced(target)
        return None if rest else added

    def _reduced(self, vector: int) -> tuple[int, int]:
        added = 0
        while pivot := self._pivots.get(vector.bit_length()):
            vector, added = vector ^ pivot[0], added ^ pivot[1]
        return vector, added
