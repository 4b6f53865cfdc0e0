"""Reed-Solomon codes on bytes, with errors and erasures: by Berlekamp-Massey, Chien and Forney."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Indices
from pfdemod.core.coding.bits import bits_of
from pfdemod.core.jit import inline_kernel, kernel

FULL = 255  # bytes in a word that is not shortened
NO_ERASURES = np.empty(0, np.int64)
_LOG_OF_ZERO = 2 * FULL  # so far up the table of powers that any product with it is zero

Bytes = NDArray[np.uint8]

# The field element that each bit of a byte stands for, lowest first.
CONVENTIONAL = (0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80)
DUAL = (0xCC, 0xAC, 0x79, 0xF0, 0xFD, 0x2E, 0x42, 0xC5)


@dataclass(frozen=True)
class ReedSolomon:
    """A word is its data and then its parity, as they go on the air. The roots are α^(step · (first + j))."""

    polynomial: int
    first: int
    step: int
    parity: int
    basis: tuple[int, ...] = CONVENTIONAL
    pads_after_data: bool = False  # where the unsent zeros of a shortened word lie, if not in front

    def encode(self, data: Bytes) -> Bytes:
        """The parity is what the decoder makes of it when all of it is erased."""
        blank = np.concatenate((data, np.zeros(self.parity, np.uint8)))
        word = self.correct(blank, np.arange(len(data), len(blank)))
        assert word is not None
        return word

    def correct(self, word: Bytes, erasures: Indices = NO_ERASURES) -> Bytes | None:
        """The codeword within reach, if there is one. No correction can fall in the unsent zeros."""
        elements = self._to_field[word]
        found = _correct(elements, self._powers(len(word)), erasures, self.first, self.parity, *self._tables)
        return self._from_field[elements] if found else None

    def likely_lengths(self, stream: Bytes) -> list[int]:
        """Those at which the start of `stream` seems well within reach of a codeword."""
        return _likely_lengths(self._to_field[stream[:FULL]], self.first, self.parity, *self._tables)

    def checks(self, length: int) -> NDArray[np.uint64]:
        """The parity-check matrix of a word's bits: a row for each, with the syndromes that it adds."""
        return self._all_checks[self._powers(length)].reshape(8 * length, -1)

    def _powers(self, length: int) -> Indices:
        powers = np.arange(length - 1, -1, -1)
        powers[: length - self.parity] += (FULL - length) * self.pads_after_data
        return powers

    @cached_property
    def _tables(self) -> tuple[Bytes, Indices]:
        return _field(self.polynomial, self.step)

    @cached_property
    def _to_field(self) -> Bytes:
        bits = bits_of(bytes(range(256))).reshape(-1, 8)
        elements: Bytes = np.bitwise_xor.reduce(bits * np.array(self.basis[::-1], np.uint8), axis=1)
        return elements

    @cached_property
    def _from_field(self) -> Bytes:
        return np.argsort(self._to_field).astype(np.uint8)

    @cached_property
    def _all_checks(self) -> NDArray[np.uint64]:
        exp, log = self._tables
        turns = np.outer(np.arange(FULL), self.first + np.arange(self.parity)) % FULL
        syndromes: Bytes = exp[turns[:, None, :] + log[list(self.basis[::-1])][:, None]]
        return syndromes.view(np.uint64)


CCSDS = {"conventional": ReedSolomon(0x187, 112, 11, 32), "dual": ReedSolomon(0x187, 112, 11, 32, DUAL)}


@cache
def _field(polynomial: int, step: int) -> tuple[Bytes, Indices]:
    """Powers and logarithms to the base α^step, in which the roots are consecutive."""
    powers = [1]
    while len(powers) < FULL:
        powers.append(powers[-1] << 1 ^ (polynomial if powers[-1] & 0x80 else 0))
    cycle = np.array(powers, np.uint8)[np.arange(FULL) * step % FULL]
    log = np.full(256, _LOG_OF_ZERO)
    log[cycle] = np.arange(FULL)
    return np.concatenate((cycle, cycle, np.zeros(_LOG_OF_ZERO + 1, np.uint8))), log


@inline_kernel
def _berlekamp_massey(syndromes: Bytes, locator: Bytes, erased: int, exp: Bytes, log: Indices) -> int:
    """Grows the erasures' locator into that of all wrong bytes, and returns how many those are."""
    earlier, length = locator.copy(), erased
    for n in range(erased, len(syndromes)):
        discrepancy = np.uint8(0)
        for i in range(min(length, n) + 1):
            discrepancy = np.uint8(discrepancy ^ exp[log[locator[i]] + log[syndromes[n - i]]])
        size, grows = log[discrepancy], discrepancy != 0 and 2 * length <= n + erased
        for i in range(n + 1, -1, -1):
            shifted, old = earlier[i - 1] if i else np.uint8(0), locator[i]
            locator[i] ^= exp[size + log[shifted]]
            earlier[i] = exp[log[old] + FULL - size] if grows else shifted
        if grows:
            length = n + 1 + erased - length
    return length


@inline_kernel
def _value(coefficients: Bytes, power: int, exp: Bytes, log: Indices) -> np.int64:
    """Of a polynomial, at the element with this logarithm."""
    total = np.uint8(0)
    for i in range(len(coefficients) - 1, -1, -1):
        total = np.uint8(exp[log[total] + power] ^ coefficients[i])
    return np.int64(total)


@kernel
def _correct(
    word: Bytes, powers: Indices, erasures: Indices, first: int, parity: int, exp: Bytes, log: Indices
) -> bool:
    syndromes, locator = np.zeros(parity, np.uint8), np.zeros(parity + 1, np.uint8)
    for n in range(len(word)):
        size, turn = log[word[n]], powers[n] * first % FULL
        for j in range(parity):
            syndromes[j] ^= exp[size + turn]
            turn += powers[n] - (FULL if turn + powers[n] >= FULL else 0)
    locator[0] = 1
    for n in erasures:
        for i in range(parity, 0, -1):
            locator[i] ^= exp[log[locator[i - 1]] + powers[n]]
    wrong = _berlekamp_massey(syndromes, locator, len(erasures), exp, log)
    if 2 * wrong - len(erasures) > parity:
        return False

    evaluator, derivative = np.zeros(wrong, np.uint8), np.zeros(wrong, np.uint8)
    for i in range(wrong):
        derivative[i] = 0 if i % 2 else locator[i + 1]
        for k in range(i + 1):
            evaluator[i] ^= exp[log[locator[k]] + log[syndromes[i - k]]]
    roots = 0
    for n in range(len(word) if wrong else 0):
        inverse = (FULL - powers[n]) % FULL
        if _value(locator[: wrong + 1], inverse, exp, log) == 0:
            roots += 1
            scale = (inverse * (first - 1) - log[_value(derivative, inverse, exp, log)]) % FULL
            word[n] ^= exp[log[_value(evaluator, inverse, exp, log)] + scale]
    return roots == wrong


@kernel
def _likely_lengths(stream: Bytes, first: int, parity: int, exp: Bytes, log: Indices) -> list[int]:
    syndromes, lengths = np.zeros(parity, np.uint8), [0][:0]
    for n in range(len(stream)):
        for j in range(parity):
            syndromes[j] = exp[log[syndromes[j]] + (first + j) % FULL] ^ stream[n]
        if n >= parity:
            locator = np.zeros(parity + 1, np.uint8)
            locator[0] = 1
            if 2 * _berlekamp_massey(syndromes, locator, 0, exp, log) < parity:
                lengths.append(n + 1)
    return lengths
