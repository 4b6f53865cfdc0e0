"""Symbol timing from the search itself, which holds where a discriminator's has long been lost."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.clock import MAX_CLOCK_ERROR
from pfdemod.core.dsp.lines import turn_back, unwrapped_turns
from pfdemod.core.dsp.smoothing import TINY, smooth
from pfdemod.core.modems.phase import trellis
from pfdemod.core.modems.phase.channel import Channel, correlated
from pfdemod.core.modems.phase.models import PhaseModel, phasor, within_a_symbol

MEMORY = 2  # symbols. A longer one gives a stronger line, but only with the carrier exactly right
# In bauds. GMSK's line all but vanishes when the carrier is 0.04 out, as a guess from the spectrum may be.
CARRIER_OFFSETS = (0, -0.035, 0.035)
USUAL_CLOCK_ERROR = 5e-4
LIKELY, BEYOND_DOUBT = 3, 25  # log odds of a line against noise
LINE_SNR = 100  # to which the line is smoothed, for a jitter of a hundredth of a symbol
SHORTEST_SPAN = 128  # symbols


class Clock(NamedTuple):
    odds: float
    times: Doubles  # the middle of each symbol
    offset: float  # of the carrier, at which it showed best


def find_clock(channel: Channel, model: PhaseModel) -> Clock | None:
    """A search gains most where its timing is right, so its gains at each step's timing beat at the baud."""
    steps, count, clocks = channel.steps, channel.length, []
    heard, rough = channel.symbols(np.arange(count + 1.0)).ravel(), model.trellis(rough=True)
    for offset in CARRIER_OFFSETS:
        phasors = model.phasors(steps, rough=True) * phasor(offset * within_a_symbol(steps))
        line = np.zeros(count, np.complex64)
        for step, beat in enumerate(phasor(-np.arange(steps) / steps)):
            symbols = heard[step:][: count * steps].reshape(count, steps)
            line += beat * trellis.gains(rough, *correlated(symbols, phasors), MEMORY)
        clocks.append(Clock(*_follow(line), offset))
        if clocks[-1].odds > BEYOND_DOUBT:
            break
    best = max(clocks, key=lambda clock: clock.odds)
    return best if best.odds > LIKELY else None


def _follow(line: IQ) -> tuple[float, Doubles]:
    """The likeliest baud, with a Cauchy prior about the nominal one. A strong line is followed closely."""
    size = 4 << (len(line) - 1).bit_length()
    reach = int(MAX_CLOCK_ERROR * size)
    bins = np.arange(-reach, reach + 1)
    power = np.square(np.abs(fft.fft(line, size)[bins])) + TINY
    power *= math.log(2) / np.partition(power, reach)[reach]  # in units of the noise's mean
    odds = power - np.log1p(np.square(bins / size / USUAL_CLOCK_ERROR))
    best, nominal = odds.argmax(), np.arange(len(line), dtype=np.float64)
    turns = bins[best] / size * nominal
    span = round(min(max(LINE_SNR * len(line) / float(power[best]), SHORTEST_SPAN), 2 * len(line)))
    count = nominal + turns + unwrapped_turns(smooth(turn_back(line, turns), span))
    return float(odds[best]), np.interp(np.arange(np.ceil(count[0]), count[-1]), count, nominal)
