"""Two levels at baseband, as an FM receiver gives them, and perhaps behind its high-pass filter."""

import numpy as np
from scipy import fft

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.clock import SURE, baseband_clock_line, prominence, symbol_times
from pfdemod.core.dsp.equaliser import decide, equalise, interference, neighbours
from pfdemod.core.dsp.eye import Eye, find_eye, heard_times
from pfdemod.core.dsp.levels import LEVEL_SPAN, two_levels
from pfdemod.core.dsp.quality import clarity, in_doubt
from pfdemod.core.dsp.smoothing import smooth, smooth_others
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.dsp.verdict import merit
from pfdemod.core.modems.modem import Symbols, symbols_of

FLAT, STOP = 0, 1  # bauds: near the matched filter of GFSK, for a signal too weak to teach the equaliser
WANDER_SPANS = (6, 24, 96)  # symbols
# Above its corner, any high-pass filter leads the phase by about lead/f. At 9600 baud, a filter of the second
# order at 300 Hz has a lead of 0.044 bauds.
LEADS = (0.025, 0.045, 0.07, 0.1, 0.135, 0.18)
NOTCHED = 0.4  # the power near 0 Hz, over that of the signal's plateau
RESTORATIONS = 4


def recover(spectrum: Spectrum, thorough: bool = False) -> Symbols:
    """Gives each symbol's equalised sample, and the slope that its neighbours lay across it.

    Unless `thorough`, the second pass of the equaliser is spared where no symbol is in doubt.
    """
    band = spectrum.low_band(FLAT, STOP)
    clock = baseband_clock_line(band, 1)
    eye = find_eye(band, symbol_times(clock, spectrum.true_baud), two_levels)
    soft = equalise(eye.middles, _nearest(eye) + _wander(eye.middles, eye.middles, WANDER_SPANS[1:2]))
    if thorough or in_doubt(soft):
        soft = _equalised(eye, soft, WANDER_SPANS)
    notched = spectrum.mean_power(0.003, 0.015) < NOTCHED * spectrum.mean_power(0.08, 0.2)
    if notched and prominence(clock) > SURE:
        soft = max(soft, _behind_a_high_pass(eye), key=merit)
    return _symbols(spectrum, heard_times(eye, soft), soft)


def _behind_a_high_pass(eye: Eye) -> Floats:
    """The filter's phase is undone, and what it took is put back from the decisions (quantised feedback)."""
    lead = max(LEADS, key=lambda lead: clarity(_lagged(eye.middles, lead)))
    eye = eye._replace(middles=_lagged(eye.middles, lead), edges=_lagged(eye.edges, lead))
    soft = eye.middles
    for _ in range(RESTORATIONS):
        soft = _equalised(eye, soft, (4, 8, 16, 32, 96))
    return soft


def _lagged(x: Floats, lead: float) -> Floats:
    size = fft.next_fast_len(len(x) + LEVEL_SPAN, real=True)
    frequencies = fft.rfftfreq(size).astype(np.float32)
    lagged: Floats = fft.irfft(fft.rfft(x, size) * np.exp(-1j * lead / np.hypot(frequencies, lead / 8)), size)
    return lagged[: len(x)]


def _nearest(eye: Eye) -> list[Floats]:
    return neighbours(eye.middles, [-1, 1]) + neighbours(eye.edges, [-1, 0])


def _equalised(eye: Eye, earlier: Floats, spans: tuple[int, ...]) -> Floats:
    """With earlier decisions it can afford more taps, and feed those decisions back."""
    middles = eye.middles
    taps = _nearest(eye) + neighbours(middles, [-3, -2, 0, 2, 3]) + neighbours(eye.edges, [-2, 1])
    return equalise(earlier, taps + _wander(middles, earlier, spans) + interference(earlier))


def _wander(middles: Floats, soft: Floats, spans: tuple[int, ...]) -> list[Floats]:
    """What the decisions leave unexplained nearby: the rest of the offset, and the sag of AC coupling."""
    decisions = decide(soft)
    error = middles - decisions * smooth(middles * decisions, LEVEL_SPAN)
    return [smooth_others(error, span) for span in spans]


def _symbols(spectrum: Spectrum, times: Doubles, soft: Floats) -> Symbols:
    # Their sum would foretell the symbol in a run of flags, and the demodulator would come to rely on that.
    before, after = neighbours(soft, [-1, 1])
    return symbols_of(times * spectrum.samples_per_symbol, [soft, (after - before) / 4], np.nan)
