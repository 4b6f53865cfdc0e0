"""On-off keying at a known baud: as I/Q, or in the audio of an AM receiver. Sensors have `pulses` instead."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.clock import baseband_clock_line, symbol_times
from pfdemod.core.dsp.equaliser import equalise, neighbours
from pfdemod.core.dsp.eye import find_eye, heard_times
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.smoothing import TINY, local_mean, running_max
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.modems import baseband
from pfdemod.core.modems.modem import Modem, Symbols, symbols_of
from pfdemod.core.modems.remaking import Grid, Sent

FLAT, STOP = 0.3, 0.9  # bauds: near the matched filter
PULSE_REACH, LEVEL_REACH = 2, 64  # symbols


class Ook(Modem):
    is_linear = True

    def recover(self, samples: NDArray[Any]) -> Symbols:
        if samples.dtype.kind == "f":
            return baseband.recover(Spectrum(samples, self.period))
        spectrum = Spectrum(samples, self.period, keep_offset=True)
        frequencies, power = spectrum.power
        carrier = spectrum.nearest(float(frequencies[power.argmax()]))  # half of the power is in it
        envelope = np.abs(spectrum.band(carrier, FLAT, STOP))
        eye = find_eye(
            envelope, symbol_times(baseband_clock_line(envelope, 1), spectrum.true_baud), _on_and_off
        )
        before, after = neighbours(eye.middles, [-1, 1])
        soft = equalise(eye.middles, [before, after, *neighbours(eye.edges, [-1, 0])])
        return symbols_of(
            heard_times(eye, soft) * spectrum.samples_per_symbol, [soft, (after - before) / 4], carrier
        )

    def remake(self, samples: NDArray[Any], sent: Sent) -> IQ:
        grid = Grid(samples, sent._replace(symbols=(sent.symbols > 0).astype(np.float32)), half_width=1.1)
        turns, rows = grid.carrier_turns(grid.heard, grid.rough), grid.pulses(PULSE_REACH)
        return grid.as_samples(turn_back(grid.fit(rows, turn_back(grid.heard, turns)) @ rows, -turns))


def _on_and_off(sizes: Floats) -> tuple[Floats, Floats]:
    """The offset and the gain. Each level is measured by itself, since one is also the silence all around."""
    peak = running_max(sizes, LEVEL_REACH)
    middle = peak / 2
    for _ in range(2):
        is_on = (sizes > middle).astype(np.float32)
        on = local_mean(sizes, is_on * np.square(peak / (peak.max() + TINY)), 2 * LEVEL_REACH)
        middle = (on + local_mean(sizes, 1 - is_on, 2 * LEVEL_REACH)) / 2
    gain = 1 / (np.maximum(on - middle, peak / 8) + TINY)
    return middle.astype(np.float32), gain.astype(np.float32)
