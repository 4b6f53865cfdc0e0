"""A second transmitter, keyed in two or four phases, whose carrier turns against ours.

Raised to the power of its phases it loses its keying, and leaves a spectral line. That gives its frequency,
and then its phase at each symbol (Viterbi and Viterbi, 1983).
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles

Complexes = NDArray[np.complex128]

_TWO_PHASES = 0.8  # of its size: one with four has at most 0.71 along any line
_FLATTER = 3.0  # deviations by which the kurtosis must be less than that of Gaussian noise
_OVAL = 0.1, 0.6  # its share of the power: less does no harm, and more shows in the kurtosis
_SAME_SIZE = 0.25
_SEGMENT = 1024  # symbols over which the frequency must hold
_LINE = 5.0  # deviations of the root of a periodogram, which chance gives less than once in 10^6 bins
_AVERAGED = 127  # symbols, for each phase
_OUTLYING = 4.0  # times the median power
_MOST_LOSS = 0.01  # nats a symbol: a weak neighbour that hardly turns is all but Gaussian noise


class Neighbour(NamedTuple):
    phases: int
    size: float  # in the input's units
    turn: float  # radians a symbol


class Sighting(NamedTuple):
    neighbour: Neighbour
    carrier: Complexes  # of unit size, at each symbol, but for a whole step of its keying
    variance: float  # of the complex noise beside it
    gain: float  # nats a symbol, over Gaussian noise of any covariance

    @property
    def bearing(self) -> complex:
        """The mean carrier without its keying: of unit size only if it stands still."""
        return complex(np.mean(self.carrier**self.neighbour.phases))

    def resembles(self, other: "Sighting") -> bool:
        ours, theirs = self.neighbour, other.neighbour
        return ours.phases == theirs.phases and math.isclose(ours.size, theirs.size, rel_tol=_SAME_SIZE)

    def distance_from(self, first: "Sighting") -> float:
        """By how many deviations of the noise its symbols lie off where they would, had it stood still."""
        phases, size, _ = self.neighbour
        away = abs(self.bearing - cmath.rect(1, cmath.phase(first.bearing)))
        return away * size / phases / math.sqrt(self.variance / 2)

    def draw(self, residuals: Doubles, rng: np.random.Generator) -> Doubles:
        """Its part of the (2, n) residuals, with each symbol as likely as it is given them."""
        points = _points(self.neighbour, self.carrier)
        logs = -(np.abs(residuals[0] + 1j * residuals[1] - points) ** 2) / self.variance
        drawn = np.choose((logs + rng.gumbel(size=logs.shape)).argmax(0), points)
        return np.stack((drawn.real, drawn.imag))


def is_oval(covariance: Doubles) -> bool:
    """Whether I and Q of the noise are a little unlike, as a weak neighbour makes them."""
    (xx, xy), (_, yy) = covariance.tolist()
    return bool(_OVAL[0] * (xx + yy) < math.hypot(xx - yy, 2 * xy) < _OVAL[1] * (xx + yy))


def is_flat(white: Doubles) -> bool:
    """Whether whitened I and Q are flatter than Gaussian noise, as under a strong one (Mardia's kurtosis)."""
    powers = np.einsum("ij,ij->j", white, white)
    is_plane = powers.mean() > 1.5
    return bool(is_plane and powers @ powers / len(powers) < 8 - _FLATTER * 8 / math.sqrt(len(powers)))


def sight(residuals: Doubles) -> Sighting | None:
    """The neighbour in (2, n) residuals of I and Q, if one explains them as well as Gaussian noise does.

    A residual of 0 says nothing.
    """
    heard = np.compress(residuals.any(0), residuals, 1)
    if heard.shape[1] < 2 * _AVERAGED:
        return None
    values, powers = residuals[0] + 1j * residuals[1], residuals[0] ** 2 + residuals[1] ** 2
    usual = float(np.median((heard[:, ::7] ** 2).sum(0)))
    if not usual:
        return None
    values = values * ((powers < _OUTLYING * usual) / math.sqrt(usual))
    two, four = (_follow(values, phases, math.sqrt(usual)) for phases in (2, 4))
    # The likelihood would not tell: with four phases, a wrong bit of ours may pass for a symbol of theirs.
    return four if four and not (two and two.neighbour.size > _TWO_PHASES * four.neighbour.size) else two


def _follow(values: Complexes, phases: int, unit: float) -> Sighting | None:
    unkeyed = values * values if phases == 2 else np.square(values * values)
    if (turn := _line(unkeyed)) is None:
        return None
    time = np.arange(len(values))
    sums = np.cumsum(np.pad(unkeyed * np.exp(-1j * turn * time), (_AVERAGED // 2 + 1, _AVERAGED // 2)))
    sums = sums[_AVERAGED:] - sums[:-_AVERAGED]
    carrier = np.exp(1j / phases * (np.angle(sums) + turn * time))
    turn = (turn + float(np.angle(np.vdot(sums[:-_AVERAGED], sums[_AVERAGED:]))) / _AVERAGED) / phases

    heard = values != 0
    size, variance, likelihood = _fit_keying((values * carrier.conj())[heard], phases)
    spread = np.linalg.det(np.cov(values[heard].real, values[heard].imag))
    gain = likelihood + math.log(2 * math.pi * math.e) + math.log(max(spread, 1e-300)) / 2
    neighbour = Neighbour(phases, size * unit, turn)
    return Sighting(neighbour, carrier, variance * unit**2, gain) if gain > -_MOST_LOSS else None


def _line(values: Complexes) -> float | None:
    """Radians a symbol at the peak of Bartlett's periodogram, if it stands out."""
    length = min(_SEGMENT, 1 << len(values).bit_length() - 1)
    segments = values[len(values) % length :].reshape(-1, length)
    spectrum = (np.abs(np.fft.fft(segments)) ** 2).sum(0)
    peak = int(spectrum.argmax())
    excess = 2 * math.sqrt(len(segments)) * (math.sqrt(spectrum[peak] / spectrum.mean()) - 1)
    return 2 * math.pi * peak / length if excess > _LINE else None


def _fit_keying(still: Complexes, phases: int) -> tuple[float, float, float]:
    """The size, the noise's variance and the mean log likelihood, by EM, once the carrier stands still."""
    # Four phases are two along each diagonal.
    axes = (
        still.real if phases == 2 else np.r_[still.real + still.imag, still.real - still.imag] / math.sqrt(2)
    )
    axes, keyed, power = np.abs(axes), phases // 2, float(np.vdot(still, still).real) / len(still)
    level = float(axes.mean())
    for _ in range(3):
        variance = max(power - keyed * level**2, 1e-4 * power)
        level = float(np.tanh(2 * level / variance * axes) @ axes) / len(axes)
    variance = max(power - keyed * level**2, 1e-4 * power)
    margins = 2 * level / variance * axes
    log_cosh = float(np.mean(margins + np.log1p(np.exp(-2 * np.minimum(margins, 20))))) - math.log(2)
    likelihood = keyed * log_cosh - (power + keyed * level**2) / variance - math.log(math.pi * variance)
    return level * math.sqrt(keyed), variance, likelihood


def _points(neighbour: Neighbour, carrier: Complexes) -> Complexes:
    keys = np.exp(2j * np.pi * np.arange(neighbour.phases) / neighbour.phases)
    return np.outer(neighbour.size * keys, carrier)
