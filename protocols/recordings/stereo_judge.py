"""Tells from its samples what stereo holds: I and Q, one signal, or a radio on each side.

I and Q carry every signal together, whatever their gains and offsets. Two radios each have signals that the
other side lacks. Noise looks the same either way, so the verdict can change when something is first heard.
"""

from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles

ONE_SIGNAL, ROUNDING = 0.01, 1e-12  # the power that a second side adds: if it is alike; if it is a copy
ENOUGH, ENOUGH_OF_A_COPY = 1 << 14, 1 << 9  # samples; the second is less than the shortest transmission
AUDIO_RATES = 6000, 192_000

BIN_HZ, HUM_BINS = 375, 2  # the lowest hold DC and hum, which tell nothing
SPECTRA = 32  # in a slice, which is then about 85 ms
STANDS_OUT = 4  # a ratio of the eigenvalues of a bin's covariance that noise does not reach
LEAK = 0.01  # of a signal's power may show on the other side, by crosstalk or by chance
MAIN_SHARE = 0.2  # of a slice's power; a spur has less
OPPOSED = -0.1  # the correlation of I² and Q² is -1 under a steady envelope, and 0 in noise
STEADY = 1.9  # the kurtosis of a tone is 1.5, and that of noise 3
MIN_SLICES = 2  # since the edge of a burst can fall on one side

LARGEST, TINY = 1e50, 1e-100  # so that fourth powers and ratios stay finite

Flags = NDArray[np.bool_]


class Reading(Enum):
    IQ = "I and Q"
    LEFT = "one signal, which is louder on the left"
    RIGHT = "one signal, which is louder on the right"
    BOTH = "a radio on each side"


class Judge:
    def __init__(self, rate: float | None, one_signal: float = ONE_SIGNAL) -> None:
        self.heard = 0  # samples, after any opening silence
        self._one_signal = one_signal
        self._covariance = np.zeros((2, 2))
        self._size = 0  # of a spectrum; none are taken at a rate that no radio's audio has
        if rate and AUDIO_RATES[0] <= rate <= AUDIO_RATES[1]:
            self._size = 2 ** round(np.log2(rate / BIN_HZ))
        self._rest: Doubles = np.empty((2, 0))  # short of a slice
        self._own_slices, self._own_power, self._shared_power = 0, 0.0, 0.0

    def see(self, samples: NDArray[Any]) -> None:
        sides = finite_sides(samples)
        moved = sides - sides[:, :1]  # so that a constant side comes out as exactly nothing
        moved -= moved.mean(axis=1, keepdims=True)
        self._covariance += moved @ moved.T
        self.heard += len(samples) * bool(self._covariance.any())
        if self._size:
            sides = np.concatenate((self._rest, sides), axis=1)
            whole = sides.shape[1] - sides.shape[1] % (SPECTRA * self._size)
            self._rest = sides[:, whole:].copy()
            if whole:
                self._weigh(sides[:, :whole].reshape(2, -1, SPECTRA * self._size))

    @property
    def has_heard_enough(self) -> bool:
        return self.heard >= (ENOUGH_OF_A_COPY if self._adds_less_than(ROUNDING) else ENOUGH)

    @property
    def louder(self) -> Reading:
        return Reading.RIGHT if self._covariance[1, 1] > self._covariance[0, 0] else Reading.LEFT

    @property
    def verdict(self) -> Reading:
        (left, cross), (_, right) = self._covariance
        if self._adds_less_than(ROUNDING):
            return self.louder
        if self._own_slices >= MIN_SLICES and self._own_power > self._shared_power:
            return Reading.BOTH
        if not self._adds_less_than(self._one_signal):
            return Reading.IQ
        # A faint side that is no copy of the other may be a radio that is turned down.
        return self.louder if 2 * cross**2 > left * right else Reading.BOTH

    def _adds_less_than(self, share: float) -> bool:
        weak, strong = np.linalg.eigvalsh(self._covariance)
        return bool(weak < share * strong)

    def _weigh(self, slices: Doubles) -> None:
        """`slices` is (side, slice, sample). Loud ones count most, or a faint whine in both would decide."""
        slices = slices - slices.mean(axis=2, keepdims=True)
        own, shared = _by_spectra(slices.reshape(2, -1, SPECTRA, self._size))
        each_is_steady, steady_together = _by_envelopes(slices)
        shared |= steady_together
        own = (own | each_is_steady) & ~shared
        power = np.vecdot(slices, slices).sum(axis=0)
        self._own_slices += int(own.sum())
        self._own_power += power[own].sum()
        self._shared_power += power[shared].sum()


def _by_spectra(pieces: Doubles) -> tuple[Flags, Flags]:
    """For each slice: whether a signal lies on one side alone; and whether one lies on both."""
    spectra = np.fft.rfft(pieces * np.hanning(pieces.shape[-1]))[..., HUM_BINS:]
    powers = (spectra.real**2 + spectra.imag**2).mean(axis=2)
    floors = np.median(powers, axis=2, keepdims=True) + TINY  # as the unit of each side, so gains drop out
    left, right = powers / floors
    cross = np.abs((spectra[0] * spectra[1].conj()).mean(axis=1)) / np.sqrt(floors[0] * floors[1])
    signal = np.hypot(left - right, 2 * cross)  # the difference of the eigenvalues; left + right is their sum
    signal *= signal > (left + right) * (STANDS_OUT - 1) / (STANDS_OUT + 1)
    is_own = np.abs(left - right) > (1 - 2 * LEAK) * signal
    least = MAIN_SHARE * (left + right).sum(axis=1)
    return (signal * is_own).sum(axis=1) > least, (signal * ~is_own).sum(axis=1) > least


def _by_envelopes(slices: Doubles) -> tuple[Flags, Flags]:
    """For each slice: whether each side has a steady envelope; and whether they have one together.

    Spectra cannot tell FSK on the centre of I/Q from two radios that hear the same mode at once.
    """
    squares = slices**2
    powers = squares.mean(axis=2)
    swings = squares - powers[..., None]
    spreads = np.sqrt(np.vecdot(swings, swings))
    is_steady = spreads**2 < (STEADY - 1) * powers**2 * slices.shape[2]
    return is_steady[0] & is_steady[1], np.vecdot(swings[0], swings[1]) < OPPOSED * spreads[0] * spreads[1]


def finite_sides(samples: NDArray[Any]) -> Doubles:
    """(2, n), with zero in place of what is no measurement."""
    with np.errstate(invalid="ignore"):  # a signalling NaN
        sides: Doubles = samples.T.astype(np.float64, order="C")
    sides[~(np.abs(sides) < LARGEST)] = 0
    return sides
