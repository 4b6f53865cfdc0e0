"""On-off keying at a known baud: as I/Q, or in the audio of an AM receiver. Sensors have `pulses` instead."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.modems import baseband
from pfdemod.core.modems.modem import Modem, Symbols
from pfdemod.core.modems.remaking import Grid, Sent

FLAT, STOP = 0.3, 0.9  # bauds: near the matched filter
PULSE_REACH = 2  # symbols


class Ook(Modem):
    is_linear = True

    def recover(self, samples: NDArray[Any]) -> Symbols:
        if samples.dtype.kind == "f":
            return baseband.recover(Spectrum(samples, self.period))
        spectrum = Spectrum(samples, self.period, keep_offset=True)
        frequencies, power = spectrum.power
        carrier = spectrum.nearest(float(frequencies[power.argmax()]))  # half of the power is in it
        symbols = baseband.recover(Spectrum(np.abs(spectrum.band(carrier, FLAT, STOP)), OVERSAMPLING))
        times = symbols.times * (spectrum.samples_per_symbol / OVERSAMPLING)
        return symbols._replace(times=times, carrier=np.full(len(times), carrier, np.float32))

    def remake(self, samples: NDArray[Any], sent: Sent) -> IQ:
        grid = Grid(samples, sent._replace(symbols=(sent.symbols > 0).astype(np.float32)), half_width=1.1)
        turns, rows = grid.carrier_turns(grid.heard, grid.rough), grid.pulses(PULSE_REACH)
        return grid.as_samples(turn_back(grid.fit(rows, turn_back(grid.heard, turns)) @ rows, -turns))
