"""Two-level FSK, from the audio of an FM receiver."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.clock import clock_line, symbol_times
from pfdemod.core.dsp.equaliser import (
    decide,
    equalise,
    in_doubt,
    interference,
    neighbours,
)
from pfdemod.core.dsp.eye import find_eye
from pfdemod.core.dsp.levels import LEVEL_SPAN, two_levels
from pfdemod.core.dsp.smoothing import smooth, smooth_others
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.modems import fm
from pfdemod.core.modems.modem import Modem, Symbols

FLAT, STOP = 0.4, 1.0  # bauds
WANDER_SPANS = (6, 24, 96)  # symbols


class Fsk(Modem):
    def recover(self, samples: NDArray[Any]) -> Symbols:
        if samples.dtype.kind == "f":
            return recover(samples, self.period)
        return fm.recover(samples, self.period, self.baud, self.baud / 2, recover)


def recover(audio: Floats, samples_per_symbol: float) -> Symbols:
    """Gives each symbol's equalised sample, and the slope that its neighbours lay across it."""
    spectrum = Spectrum(audio, samples_per_symbol)
    eye = find_eye(spectrum.low_band(FLAT, STOP), symbol_times(clock_line(spectrum)), two_levels)
    times, middles, edges = eye.times, eye.middles, eye.edges

    taps = neighbours(middles, [-1, 1]) + neighbours(edges, [-1, 0])
    soft = equalise(middles, taps + _wander(middles, middles, WANDER_SPANS[1:2]))
    if in_doubt(soft):
        taps += neighbours(middles, [-3, -2, 0, 2, 3]) + neighbours(edges, [-2, 1])
        soft = equalise(soft, taps + _wander(middles, soft, WANDER_SPANS) + interference(soft))
    # Their sum would foretell the symbol in a run of flags, and the demodulator would come to rely on that.
    before, after = neighbours(soft, [-1, 1])
    values = np.stack([soft, (after - before) / 4], axis=1)
    return Symbols(times * spectrum.samples_per_symbol, values, np.full_like(soft, np.nan))


def _wander(middles: Floats, soft: Floats, spans: tuple[int, ...]) -> list[Floats]:
    """What the decisions leave unexplained nearby: the rest of the offset, and the sag of AC coupling."""
    decisions = decide(soft)
    error = middles - decisions * smooth(middles * decisions, LEVEL_SPAN)
    return [smooth_others(error, span) for span in spans]
