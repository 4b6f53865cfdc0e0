"""A filter for each of two tones: AFSK, FSK heard on an SSB receiver, or FSK of a wide deviation."""

import math

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.clock import baseband_clock_line, sample_at, symbol_times
from pfdemod.core.dsp.equaliser import equalise
from pfdemod.core.dsp.eye import Eye, find_eye, heard_times
from pfdemod.core.dsp.levels import LEVEL_SPAN, two_levels
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.quality import EYE_SPAN, SIGNAL_CLOSURE, Quality, clarity, closure, trust
from pfdemod.core.dsp.smoothing import level, local_power, smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.dsp.verdict import BLOCK, Verdict, judge, merit
from pfdemod.core.modems import msk
from pfdemod.core.modems.modem import Symbols, symbols_of
from pfdemod.core.modems.tone_sequence import sequence_evidence

LEAST_APART = 0.8  # bauds between the filters, or they would hear the same
NEARLY_MSK = 0.65  # bauds between the tones, as they are found
TONE_WIDTH = 0.9  # bauds
WORTH_A_TRY = 0.04  # how much less closed one tone's eye must be
TELLING = 0.8  # the correlation of a tone's envelope with clear symbols: 0.9 or more, or 0.7 under a harmonic


def recover(spectrum: Spectrum, zero: float, one: float) -> Symbols:
    """Gives one tone against the other for each symbol: judged with its neighbours, and what they changed."""
    if abs(one - zero) > NEARLY_MSK:
        return _Envelopes(spectrum, zero, one).read()
    middle = (zero + one) / 2
    times, higher, phases = msk.recover(spectrum, middle)
    soft = higher if one > zero else -higher
    coherent = symbols_of(times * spectrum.samples_per_symbol, [soft, np.zeros_like(soft)], middle)
    # Tones that were only roughly found may put a sideband of idle flags in the place of a line.
    is_exact = abs(one - zero) == 0.5
    if is_exact and judge(soft).is_mostly_clear:
        return coherent
    envelopes = _Envelopes(spectrum, zero, one)
    if is_exact and envelopes.are_empty:
        return coherent
    other = envelopes.read()
    if judge(other.soft).is_mostly_clear:
        return max(other, coherent, key=lambda symbols: merit(symbols.soft))
    return other if clarity(other.soft) > clarity(phases) else coherent


class _Envelopes:
    def __init__(self, spectrum: Spectrum, zero: float, one: float) -> None:
        self._spectrum, self._middle = spectrum, (zero + one) / 2
        apart = math.copysign(max(abs(one - zero), LEAST_APART), one - zero)
        self._centres = [spectrum.nearest(self._middle + side * apart / 2) for side in (-1, 1)]
        self._bands = np.stack([spectrum.band(centre, 0, TONE_WIDTH) for centre in self._centres])
        self._bands *= 1 / _loudness(self._bands)  # with which an envelope's midpoint would rise and fall
        self._space, self._mark = np.abs(self._bands)
        self._both = _slice(self._mark - self._space, spectrum.true_baud)

    @property
    def are_empty(self) -> bool:
        """Their difference shows not even a faint signal."""
        soft = self._both.middles
        return not (judge(soft).has_a_signal or Quality(soft).faint.any())

    def read(self) -> Symbols:
        best = self._refined(self._both)
        if (verdict := judge(best.soft)).is_beyond_doubt and self._both_tell(best.soft, verdict):
            return best
        # Steep emphasis or a harmonic can leave one tone useless, so each is also tried alone.
        for envelope in self._mark, -self._space:
            alone = _slice(envelope, self._spectrum.true_baud)
            if _clearer_somewhere(alone.middles, self._both.middles):
                best = max(best, self._refined(alone), key=_clear_data)
        return best

    def _both_tell(self, soft: Floats, verdict: Verdict) -> bool:
        """Whether each tone follows the clear symbols. One that does not can open the eye on wrong ones."""
        clear = np.flatnonzero(verdict.clear.repeat(BLOCK))
        places = np.rint(self._both.times[clear] * OVERSAMPLING).astype(np.intp)
        heard = self._mark.take(places, mode="clip"), -self._space.take(places, mode="clip")
        with np.errstate(invalid="ignore"):
            return bool(np.corrcoef([np.sign(soft[clear]), *heard])[0].min() > TELLING)

    def _refined(self, eye: Eye) -> Symbols:
        tones = [
            turn_back(sample_at(band, eye.times), -centre * eye.times)
            for band, centre in zip(self._bands, self._centres, strict=True)
        ]
        values = _refine(np.stack(tones), eye.middles)
        times = heard_times(eye, values[0]) * self._spectrum.samples_per_symbol
        return symbols_of(times, values, self._middle)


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
