"""A filter for each of two tones: AFSK, FSK heard on an SSB receiver, or FSK of a wide deviation."""

import math

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.clock import baseband_clock_line, sample_at, symbol_times
from pfdemod.core.dsp.equaliser import equalise
from pfdemod.core.dsp.eye import Eye, find_eye, heard_times
from pfdemod.core.dsp.levels import LEVEL_SPAN, two_levels
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.quality import EYE_SPAN, SIGNAL_CLOSURE, clarity, closure, trust
from pfdemod.core.dsp.smoothing import level, local_power, smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.dsp.verdict import judge, merit
from pfdemod.core.modems import msk
from pfdemod.core.modems.modem import Symbols, symbols_of
from pfdemod.core.modems.tone_sequence import sequence_evidence

LEAST_APART = 0.8  # bauds between the filters, or they would hear the same
NEARLY_MSK = 0.65  # bauds between the tones, as they are found
TONE_WIDTH = 0.9  # bauds
WORTH_A_TRY = 0.04  # how much less closed one tone's eye must be


def recover(spectrum: Spectrum, zero: float, one: float) -> Symbols:
    """Gives one tone against the other for each symbol: judged with its neighbours, and what they changed."""
    if abs(one - zero) > NEARLY_MSK:
        return _by_envelopes(spectrum, zero, one)
    middle = (zero + one) / 2
    times, higher, phases = msk.recover(spectrum, middle)
    soft = higher if one > zero else -higher
    coherent = symbols_of(times * spectrum.samples_per_symbol, [soft, np.zeros_like(soft)], middle)
    # Tones that were only roughly found may put a sideband of idle flags in the place of a line.
    if abs(one - zero) == 0.5 and judge(soft).is_mostly_clear:
        return coherent
    other = _by_envelopes(spectrum, zero, one)
    if judge(other.soft).is_mostly_clear:
        return max(other, coherent, key=lambda symbols: merit(symbols.soft))
    return other if clarity(other.soft) > clarity(phases) else coherent


def _by_envelopes(spectrum: Spectrum, zero: float, one: float) -> Symbols:
    middle, apart = (zero + one) / 2, math.copysign(max(abs(one - zero), LEAST_APART), one - zero)
    centres = [spectrum.nearest(middle + side * apart / 2) for side in (-1, 1)]
    bands = np.stack([spectrum.band(centre, 0, TONE_WIDTH) for centre in centres])
    bands *= 1 / _loudness(bands)  # with which an envelope's midpoint would rise and fall
    space, mark = np.abs(bands)

    def refined(eye: Eye) -> Symbols:
        tones = [
            turn_back(sample_at(z, eye.times), -f * eye.times) for z, f in zip(bands, centres, strict=True)
        ]
        values = _refine(np.stack(tones), eye.middles)
        return symbols_of(heard_times(eye, values[0]) * spectrum.samples_per_symbol, values, middle)

    both = _slice(mark - space, spectrum.true_baud)
    best = refined(both)
    if judge(best.soft).is_beyond_doubt:
        return best
    # Steep emphasis or a harmonic can leave one tone useless, so each is also tried alone.
    for envelope in mark, -space:
        alone = _slice(envelope, spectrum.true_baud)
        if _clearer_somewhere(alone.middles, both.middles):
            best = max(best, refined(alone), key=_clear_data)
    return best


def _loudness(bands: IQ) -> Floats:
    """Silence has no say, or the last symbols of a burst would swell."""
    span = LEVEL_SPAN * OVERSAMPLING
    power = (np.abs(bands) ** 2).sum(0)
    sounding = power / (power + local_power(power, span))
    loudness: Floats = np.sqrt(local_power(power * sounding, span) / local_power(sounding, span))
    return loudness


def _slice(envelope: Floats, true_baud: float) -> Eye:
    return find_eye(envelope, symbol_times(baseband_clock_line(envelope, 2), true_baud), two_levels)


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
