"""AFSK: Bell 202 tones in the audio of an FM receiver."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.clock import clock_line, sample_at, symbol_times
from pfdemod.core.dsp.equaliser import EYE_SPAN, SIGNAL_CLOSURE, closure, equalise, trust
from pfdemod.core.dsp.eye import find_eye
from pfdemod.core.dsp.levels import LEVEL_SPAN, two_levels
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.smoothing import level, local_power, smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.modems import fm
from pfdemod.core.modems.modem import Modem, Symbols
from pfdemod.core.modems.tone_sequence import sequence_evidence

SPACE_HZ, MARK_HZ = 2200, 1200
TONE_WIDTH = 0.9  # bauds
WORTH_A_TRY = 0.04  # how much less closed one tone's eye must be


class Afsk(Modem):
    def recover(self, samples: NDArray[Any]) -> Symbols:
        if samples.dtype.kind == "f":
            return self._from_audio(samples, self.period)
        return fm.recover(samples, self.period, self.baud, SPACE_HZ + 0.3 * self.baud, self._from_audio)

    def _from_audio(self, audio: Floats, period: float) -> Symbols:
        return recover(audio, period, self.baud)


def recover(audio: Floats, samples_per_symbol: float, baud: float) -> Symbols:
    """Gives mark against space for each symbol: judged with its neighbours, and what they changed."""
    spectrum = Spectrum(audio, samples_per_symbol)
    centres = [spectrum.nearest(hertz / baud) for hertz in (SPACE_HZ, MARK_HZ)]
    bands = np.stack([spectrum.band(centre, 0, TONE_WIDTH) for centre in centres])
    bands *= 1 / _loudness(bands)  # with which an envelope's midpoint would rise and fall
    space, mark = np.abs(bands)

    def refined(times: Doubles, alone: Floats) -> Symbols:
        tones = [turn_back(sample_at(z, times), -f * times) for z, f in zip(bands, centres, strict=True)]
        carrier = np.full(len(times), np.mean(centres), np.float32)
        return Symbols(times * spectrum.samples_per_symbol, _refine(np.stack(tones), alone), carrier)

    times, both = _slice(mark - space)
    best = refined(times, both)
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


def _refine(tones: IQ, alone: Floats) -> Floats:
    taps = [*np.abs(tones), np.ones_like(alone)]
    alone = equalise(alone, taps)
    evidence = sequence_evidence(tones, alone)
    together = equalise(evidence / level(evidence * evidence, LEVEL_SPAN), taps)
    return np.stack([together, (alone - together) / 2], axis=1)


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
