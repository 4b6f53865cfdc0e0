"""Convolutional codes of rate 1/2, decoded to llr values by max-log BCJR.

Its decisions are those of the Viterbi algorithm. It also says how sure each is, and takes known bits.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import polynomials
from pfdemod.core.coding.bits import bits_of
from pfdemod.core.jit import kernel

KNOWN = 1000.0  # the llr of a bit that is certain
_STEPS = 32  # to a nat. Whole numbers let the search for the best path vectorise.
_BARRED = np.int32(-(2**29))

Metrics = NDArray[np.int32]


@dataclass(frozen=True)
class Convolutional:
    """Each bit gives two symbols, each the sum of the bits at some delays, or its inverse."""

    taps: tuple[polynomials.Taps, polynomials.Taps]
    inverts: tuple[bool, bool] = (False, False)

    @property
    def memory(self) -> int:
        return max(map(max, self.taps))

    def encode(self, bits: Bits) -> Bits:
        """From a register of zeros, with no tail."""
        sums = np.stack([polynomials.multiply(bits, taps) for taps in self.taps], axis=1)
        return (sums ^ np.array(self.inverts, np.uint8)).ravel()

    def decode(self, llr: Floats, prior: Floats | None = None, before: Bits | None = None) -> Floats:
        """An llr for each bit. `prior` is what was known of them, and `before` the bits that came earlier."""
        return self._run(llr, prior, before, False)[0]

    def decode_with_symbols(self, llr: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """And what the code says of each symbol, beyond that symbol's own llr."""
        bits, symbols = self._run(llr, prior, None, True)
        return bits, symbols - llr

    def _run(
        self, llr: Floats, prior: Floats | None, before: Bits | None, with_symbols: bool
    ) -> tuple[Floats, Floats]:
        given = np.zeros((len(llr) // 2, 3), np.float32)
        given[:, :2], given[:, 2] = llr.reshape(-1, 2), 0 if prior is None else prior
        state = 0 if before is None else int(before[-self.memory :] @ (1 << np.arange(self.memory)))
        metrics = np.rint(given.clip(-KNOWN, KNOWN) * _STEPS).astype(np.int32)
        found = (_max_log_bcjr(metrics, self._branches, state, with_symbols) / _STEPS).astype(np.float32)
        return found[:, 2].copy(), found[:, :2].ravel()

    @cached_property
    def _branches(self) -> Metrics:
        """For each content of the register, newest bit highest: both symbols and that bit, as 0 or −1."""
        registers = bits_of(bytes(range(2 << self.memory))).reshape(-1, 8)[:, -self.memory - 1 :]
        sums = [registers[:, taps].sum(1) + flip for taps, flip in zip(self.taps, self.inverts, strict=True)]
        return -(np.array([*sums, registers[:, 0]], np.int32) & 1)


_A, _B = (0, 1, 2, 3, 6), (0, 2, 3, 5, 6)  # octal 171 and 133
K7 = {
    "ccsds": Convolutional((_A, _B), (False, True)),
    "nasa-dsn": Convolutional((_B, _A), (True, False)),
    "ccsds-uninverted": Convolutional((_A, _B)),
    "nasa-dsn-uninverted": Convolutional((_B, _A)),
}
CC11XX = Convolutional(((0, 2, 3), (0, 1, 2, 3)))  # TI's note DN504


@kernel
def _max_log_bcjr(given: Metrics, branches: Metrics, start: int, with_symbols: bool) -> Metrics:
    """`given` and the result have a row for each bit: the llr of its two symbols, and its own."""
    count, states = len(given), branches.shape[1] // 2
    first, second, bit = branches[0], branches[1], branches[2]
    forward, found = np.empty((count + 1, states), np.int32), np.zeros((count, 3), np.int32)
    forward[0] = _BARRED
    forward[0, start] = 0
    gains, backward = np.empty(2 * states, np.int32), np.zeros(states, np.int32)
    zeros, ones = gains[:states], gains[states:]
    for step in range(2 * count):
        t = step if step < count else 2 * count - 1 - step
        x, y, z, here = given[t, 0], given[t, 1], given[t, 2], forward[t]
        # A path only ever loses, by what it contradicts, so no sum can overflow.
        best = np.int32(max(x, 0) + max(y, 0) + max(z, 0))
        for r in range(2 * states):
            gains[r] = (first[r] & x) + (second[r] & y) + (bit[r] & z) - best
        if step < count:
            for s in range(states):
                zeros[s] += here[s]
                ones[s] += here[s]
            after = forward[t + 1]
            for s in range(states):
                after[s] = max(gains[2 * s], gains[2 * s + 1])
            continue
        for s in range(states):
            gains[2 * s] += backward[s]
            gains[2 * s + 1] += backward[s]
        for s in range(states):
            backward[s] = max(zeros[s], ones[s])
            zeros[s] += here[s]
            ones[s] += here[s]
        for column in range(0 if with_symbols else 2, 3):
            is_one, best_one, best_zero = branches[column], _BARRED, _BARRED
            for r in range(2 * states):
                best_one = max(best_one, gains[r] if is_one[r] else _BARRED)
                best_zero = max(best_zero, _BARRED if is_one[r] else gains[r])
            found[t, column] = best_one - best_zero
    return found
