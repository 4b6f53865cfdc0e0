"""A train whose widths are all multiples of one symbol, as the symbols of that clock."""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.modems.pulses.rows import symbols_in
from pfdemod.core.modems.pulses.train import Train

SHORT = 5.5  # symbols: the longest pair that is counted before the clock is known well
LEAST_JITTER = 0.05  # symbols


class Clocked(NamedTuple):
    symbols: Bits
    baud: float
    doubt: float  # how many widths are expected to be wrong


def clocked(train: Train) -> Clocked:
    baud = baud_of(train)
    counts = np.diff(train.edges)[2:-2] * baud  # the ends are ragged
    errors = np.abs(counts - np.rint(train.widths[2:-2] * baud))
    variance = max(float(np.square(errors).mean()), LEAST_JITTER**2)
    miscounted = np.exp(np.minimum((2 * errors - 1) / (2 * variance), 0))
    return Clocked(symbols_in(train.widths, 1 / baud), baud, train.doubt + float(miscounted.sum()))


def baud_of(train: Train) -> float:
    """A pulse may be shorter than a gap of as many symbols, so it is timed on pairs of the two."""
    pairs = train.widths[2:-3] + train.widths[3:-2]
    shortest = float(np.quantile(pairs, 0.1))
    unit = shortest / 2 if 2 < shortest / train.unit < 2.5 else train.unit
    short = pairs[pairs < SHORT * unit]
    return float(np.rint(short / unit).sum() / short.sum()) if len(short) else 1 / unit
