"""Numbers that are sent again and again, digit by digit, with no check but a short code on each digit."""

import numpy as np

from pfdemod.core.arrays import Doubles, Floats

BASE = 16
LEAST_CHANGE = 1e-3  # each second. So a wrong digit cannot outlast the evidence against it.
DIGITS = 8  # in a coordinate
RECKONED, LONGEST_RECKONING = (
    0.9,
    4,
)  # the share of fixes that dead reckoning foretells, and for how many seconds


def posteriors(costs: Floats, priors: Doubles | float = 1) -> Doubles:
    """`costs` has a row for each digit, with the nats against each of its values."""
    weights = np.exp(-costs.astype(np.float64)) * priors
    chances: Doubles = weights / weights.sum(1, keepdims=True)
    return chances


def likeliest(chances: Doubles) -> tuple[int, float]:
    """The number, and the probability that it is wrong."""
    return int("".join(f"{digit:x}" for digit in chances.argmax(1)), BASE), 1 - float(chances.max(1).prod())


class SlowNumber:
    """Each digit is a hidden Markov chain: the higher its place, the less often it changes."""

    def __init__(self, digits: int, step: float) -> None:
        """`step` is a large change for one second."""
        self._changes = (step / float(BASE) ** np.arange(digits)[::-1, None]).clip(LEAST_CHANGE, 1)
        self._chances, self._time = np.full((digits, BASE), 1 / BASE), 0.0

    def hear(self, costs: Floats, time: float) -> tuple[int, float]:
        self._chances = posteriors(costs, self._priors(time))
        self._time = time
        return likeliest(self._chances)

    def _priors(self, time: float) -> Doubles:
        stays = (1 - self._changes) ** max(time - self._time, 1)
        priors: Doubles = stays * self._chances + (1 - stays) / BASE
        return priors


class Coordinate(SlowNumber):
    """Most often it is also near where dead reckoning puts it."""

    def __init__(self, step: float, scatter: float) -> None:
        """`scatter` is how far from there it is, on average, after one second."""
        super().__init__(DIGITS, step)
        self._scatter, self._value, self._doubt, self._speed = scatter, 0, 1.0, 0.0

    def follow(self, costs: Floats, time: float, speed: float) -> tuple[int, float]:
        """`speed` is in its own units a second."""
        seconds, priors, likelihoods = round(time - self._time), self._priors(time), posteriors(costs)
        share = RECKONED * (1 - self._doubt) * (0 < seconds <= LONGEST_RECKONING)
        scatter = self._scatter * min(max(seconds, 1), LONGEST_RECKONING) ** 1.5
        expected = self._value + round(seconds * (speed + self._speed) / 2)
        misses = np.arange(-round(8 * scatter), round(8 * scatter))
        values = np.append(expected + misses, self.hear(costs, time)[0]) % BASE**DIGITS
        near = np.append(share * np.exp(-np.abs(misses) / scatter) / (2 * scatter), 0)
        digits = np.arange(DIGITS), values[:, None] >> 4 * np.arange(DIGITS)[::-1] & BASE - 1
        likelihood = likelihoods[digits].prod(1)
        weights = likelihood * (near + (1 - share) * priors[digits].prod(1))
        total = likelihood @ near + (1 - share) * (likelihoods * priors).sum(1).prod()
        self._value, self._doubt, self._speed = (
            int(values[weights.argmax()]),
            1 - weights.max() / total,
            speed,
        )
        return self._value, self._doubt
