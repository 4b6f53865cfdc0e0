"""The pulses that symbols are sent with, and their sum at any instant."""

import math

import numpy as np
from scipy.special import ndtr

from pfdemod.core.arrays import Doubles
from pfdemod.core.jit import kernel

REACH = 8  # symbols that a pulse spreads to either side
TABLE_STEPS = 512  # points per symbol in a pulse's table

_TIMES = np.arange(-REACH * TABLE_STEPS, REACH * TABLE_STEPS + 1) / TABLE_STEPS


def root_raised_cosine(rolloff: float) -> Doubles:
    """At unit energy, in a form that has no 0/0."""
    t, beta = _TIMES, rolloff
    edges = sum(np.cos(np.pi * (t + side)) * np.sinc(beta * t + side) for side in (0.25, -0.25))
    return np.asarray((1 - beta) * np.sinc((1 - beta) * t) + beta * edges)


def blurred_rectangle(blur: float) -> Doubles:
    """One symbol wide, through a Gaussian filter whose deviation is `blur` symbols."""
    return np.asarray(ndtr((_TIMES + 0.5) / blur) - ndtr((_TIMES - 0.5) / blur))


@kernel
def shape(symbols: Doubles, first_symbol: int, times: Doubles, pulse: Doubles) -> Doubles:
    """y(t) = sum over k of a[k] p(t - k - 1/2), with t in symbols and symbols[0] = a[first_symbol]."""
    shaped = np.zeros(times.size)
    for n in range(times.size):
        since_centre = times[n] - 0.5
        before = math.floor(since_centre)
        place = (since_centre - before) * TABLE_STEPS
        entry = min(int(place), TABLE_STEPS - 1)
        weight = place - entry
        newest = before + REACH - first_symbol
        for age in range(max(0, newest + 1 - symbols.size), min(2 * REACH, newest + 1)):
            at = age * TABLE_STEPS + entry
            shaped[n] += symbols[newest - age] * (pulse[at] + weight * (pulse[at + 1] - pulse[at]))
    return shaped
