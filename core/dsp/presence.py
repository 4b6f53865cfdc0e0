"""Whether soft values hold data at the rate at which they were sampled. No labels are needed.

An open eye is no proof: a carrier or hum opens one, and so does any two-level signal at a wrong baud.
"""

from collections.abc import Iterator
from enum import Enum, auto

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.quality import EYE_SPAN, closure
from pfdemod.core.dsp.verdict import BLOCK, LAGS, LIKE_A_SIGNAL, judge

SPAN = 3  # blocks over which the clock is tested
# In symbols, off a straight line. Transmitters stay under 0.02 down to an SNR of 2 dB, and a clock that
# has nothing to follow strays by 0.1 to 0.8.
STEADY = 0.03
FEWEST_LONE = 0.2  # of the runs. In data, as in flags, half are one symbol long.
MOST_LONE = 0.75  # more are those of a keyed tone at half the baud
ALL_LONE = 0.97  # in a short burst, which may be mostly preamble
OPEN = 0.13  # a closure that four levels do not reach


class Presence(Enum):
    NOTHING = auto()
    OTHER_RATE = auto()
    SIGNAL = auto()


def presence(times: Doubles, soft: Floats) -> Presence:
    if len(soft) < SPAN * BLOCK:
        return Presence.NOTHING
    verdict = judge(soft)
    starts = np.flatnonzero(sliding_window_view(verdict.heard, SPAN).all(1))
    if len(starts) < (1 if verdict.clear[starts + 1].any() else 2):  # noise gives a single one now and then
        return Presence.NOTHING
    rows = BLOCK * starts[:, None] + np.arange(SPAN * BLOCK)
    if (lone := lone_share(soft[rows])) > MOST_LONE:
        return Presence.NOTHING
    on_the_clock = np.median(_straying(times[rows])) < STEADY and lone > FEWEST_LONE
    return Presence.SIGNAL if on_the_clock else Presence.OTHER_RATE


def open_eyes(times: Doubles, soft: Floats) -> Iterator[slice]:
    """The runs of symbols in which data is plain to see, however short their burst."""
    edges = np.flatnonzero(np.diff(closure(soft) < OPEN, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        if stop - start >= EYE_SPAN + LAGS and _is_random(soft[start:stop]):
            length = min(stop - start, SPAN * BLOCK)
            rows = np.arange(start, stop - length + 1, length)[:, None] + np.arange(length)
            if FEWEST_LONE < lone_share(soft[rows]) < ALL_LONE and np.median(_straying(times[rows])) < STEADY:
                yield slice(start, stop)


def _is_random(soft: Floats) -> bool:
    """Somewhere. Tones, their beats and preambles repeat throughout."""
    windows = sliding_window_view(np.sign(soft), EYE_SPAN + LAGS)[:: max(len(soft) // 8, LAGS)]
    correlations = np.einsum(
        "wn,wln->wl", windows[:, :EYE_SPAN], sliding_window_view(windows, EYE_SPAN, 1)[:, 1:]
    )
    return bool(np.abs(correlations).max(1).min() < LIKE_A_SIGNAL * EYE_SPAN)


def _straying(times: Doubles) -> Doubles:
    count = np.arange(times.shape[1]) - (times.shape[1] - 1) / 2
    periods = times @ count / (count @ count)
    straying: Doubles = (times - np.outer(periods, count)).std(1) / periods
    return straying


def lone_share(soft: Floats) -> float:
    """At a multiple of its baud a signal has a steady clock too, but every symbol comes twice or more."""
    changes = np.diff(soft > 0)
    return int(np.count_nonzero(changes[..., 1:] & changes[..., :-1])) / max(
        int(np.count_nonzero(changes)), 1
    )
