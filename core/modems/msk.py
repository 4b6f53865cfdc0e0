"""Two tones half a baud apart (MSK, or fast FSK), read coherently as offset QPSK.

Squaring turns each tone into a steady line (de Buda). Between them they give the carrier and the clock, at
some tens of times the SNR of any clock that the tones' envelopes show.
"""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.clock import sample_at, ticks
from pfdemod.core.dsp.equaliser import equalise, interference, neighbours
from pfdemod.core.dsp.levels import LEVEL_SPAN, one_size
from pfdemod.core.dsp.lines import follow, turn_back
from pfdemod.core.dsp.quality import in_doubt
from pfdemod.core.dsp.smoothing import level
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum

FLAT, STOP = 0, 0.7  # bauds: near the matched filter of a half sine over two symbols
GROUP = 2  # symbols to one sample of a line
MAX_OFFSET = 0.12  # bauds, of a line
HOP, SPANS = 128, (1024, 256, 64)  # samples of a line


class Coherent(NamedTuple):
    times: Doubles  # the middle of each symbol, in nominal symbols
    higher: Floats  # near 1 for the higher tone, and -1 for the lower
    phases: Floats  # near ±1: the phase against the higher tone's, where each symbol begins


def recover(spectrum: Spectrum, middle: float) -> Coherent:
    centre = spectrum.nearest(middle)
    band = spectrum.band(centre, FLAT, STOP)
    length = GROUP * OVERSAMPLING
    squares = np.square(band[: len(band) // length * length]).reshape(-1, length)
    places = np.arange(len(squares), dtype=np.float64) * GROUP + (length - 1) / OVERSAMPLING / 2
    turns = []
    for side in -0.5, 0.5:
        line = squares @ np.exp(-2j * np.pi * side / OVERSAMPLING * np.arange(length)).astype(np.complex64)
        line *= 1 / level(
            np.abs(line) ** 2, LEVEL_SPAN // GROUP
        )  # or the loud noise beside a burst would rule
        expected = (2 * middle + side) * (1 + spectrum.true_baud) - 2 * centre - side
        turns.append(follow(line, MAX_OFFSET * GROUP, HOP, SPANS, expected * GROUP))
    low, high = turns
    starts = ticks(places, high - low)
    times = np.concatenate((starts, starts + 0.5))
    heard = turn_back(sample_at(band, times), (np.interp(times, places, high) + times / 2) / 2).reshape(2, -1)
    begun, halfway = heard * one_size(heard[0])[1]

    taps = [tap for part in (begun.real, begun.imag) for tap in neighbours(part, [-1, 1])]
    taps += [tap for part in (halfway.real, halfway.imag) for tap in neighbours(part, [-1, 0])]
    phases = equalise(begun.real.copy(), taps)
    if in_doubt(phases):
        phases = equalise(phases, taps + neighbours(begun.real, [-2, 0, 2]) + interference(phases))
    # The lower tone falls half a turn behind in a symbol. That is as sure as the less sure of its two ends.
    before, after = phases[:-1], phases[1:]
    higher = np.copysign(np.minimum(np.abs(before), np.abs(after)), before * after)
    return Coherent(starts[:-1] + 0.5, higher * (1 / level(higher * higher, 4 * LEVEL_SPAN)), before)
