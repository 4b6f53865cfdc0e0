"""A filter for each of two tones: AFSK, FSK heard on an SSB receiver, or FSK of a wide deviation."""

import math

import numpy as np

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.clock import clock_line, sample_at, symbol_times
from pfdemod.core.dsp.equaliser import equalise
from pfdemod.core.dsp.eye import find_eye
from pfdemod.core.dsp.levels import LEVEL_SPAN, two_levels
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.quality import EYE_SPAN, SIGNAL_CLOSURE, closure, trust
from pfdemod.core.dsp.smoothing import level, local_power, smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.dsp.verdict import judge
from pfdemod.core.modems.modem import Symbols, symbols_of
from pfdemod.core.modems.tone_sequence import sequence_evidence

LEAST_APART = 0.8  # bauds between the filters, or they would hear the same
TONE_WIDTH = 0.9  # bauds
WORTH_A_TRY = 0.04  # how much less closed one tone's eye must be


def recover(spectrum: Spectrum, zero: float, one: float) -> Symbols:
    """Gives one tone against the other for each symbol: judged with its neighbours, and what they changed."""
    middle, apart = (zero + one) / 2, math.copysign(max(abs(one - zero), LEAST_APART), one - zero)
    centres = [spectrum.nearest(middle + side * apart / 2) for side in (-1, 1)]
    bands = np.stack([spectrum.band(centre, 0, TONE_WIDTH) for centre in centres])
    bands *= 1 / _loudness(bands)  # with which an envelope's midpoint would rise and fall
    space, mark = np.abs(bands)

    def refined(times: Doubles, alone: Floats) -> Symbols:
        tones = [turn_back(sample_at(z, times), -f * times) for z, f in zip(bands, centres, strict=True)]
        return symbols_of(times * spectrum.samples_per_symbol, _refine(np.stack(tones), alone), middle)

    times, both = _slice(mark - space)
    best = refined(times, both)
    if judge(best.soft).is_beyond_doubt:
        return best
    # Steep emphasis or a harmonic can leave one tone useless, so each is also tried alone.
    for envelope in mark, -space:
        times, alone = _slice(envelope)
        if _clearer_somewhere(alone, both):
            best = max(best, refined(times, alone), key=_clear_data)
    return best


def _loudness(bands: IQ) -> Floats:
    """Silence has no say, or the last symbols of a burst would swell."""
    span = LEVEL_SPAN * OVERSAMPLING
    power = (np.abs(bands) ** 2).sum(0)
    sounding = power / (power + local_power(power, span))
    loudness: Floats = np.sqrt(local_power(power * sounding, span) / local_power(sounding, span))
    return loudness


def _slice(envelope: Floats) -> tuple[Doubles, Floats]:
    spectrum = Spectrum(envelope, OVERSAMPLING)
    times = symbol_times(clock_line(spectrum)) * (spectrum.samples_per_symbol / OVERSAMPLING)
    eye = find_eye(envelope, times, two_levels)
    return eye.times, eye.middles


def _refine(tones: IQ, alone: Floats) -> list[Floats]:
    taps = [*np.abs(tones), np.ones_like(alone)]
    alone = equalise(alone, taps)
    evidence = sequence_evidence(tones, alone)
    together = equalise(evidence / level(evidence * evidence, LEVEL_SPAN), taps)
    return [together, (alone - together) / 2]


def _clear_data(symbols: Symbols) -> float:
    """An open eye counts as far as it changes at every other symbol, as data does.

    A harmonic can give one that is wide open but drops lone symbols, and a stray tone one that alternates.
    """
    soft = symbols.soft
    changes = smooth((soft[1:] * soft[:-1] < 0).astype(np.float32), EYE_SPAN)
    return float(trust(soft)[1:] @ np.minimum(changes, 1 - changes))


def _clearer_somewhere(soft: Floats, than: Floats) -> bool:
    ours = closure(soft)
    theirs = np.interp(np.linspace(0, len(than), len(ours)), np.arange(len(than)), closure(than))
    return int(np.count_nonzero(ours < np.minimum(theirs - WORTH_A_TRY, SIGNAL_CLOSURE))) > EYE_SPAN
