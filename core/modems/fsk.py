"""Two-level FSK: as I/Q, in the audio of an FM receiver, or as two tones in that of an SSB receiver."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.dsp.verdict import merit
from pfdemod.core.modems import baseband, fm, two_tones
from pfdemod.core.modems.modem import Modem, Symbols, best_of
from pfdemod.core.modems.occupancy import MAX_AUDIO_SHIFT_HZ, are_keyed, find_tone_pair
from pfdemod.core.modems.phase import detection
from pfdemod.core.modems.phase.models import fsk_models
from pfdemod.core.modems.phase.rereading import Rereader
from pfdemod.core.modems.remaking import Grid, Sent

LOWEST_TONE = 0.3  # bauds: in audio, what lies lower is baseband


class Fsk(Modem):
    longest_audio_core = 8128  # baseband needs no search, and longer is quicker
    thorough_cost = 60

    @staticmethod
    def warm_up() -> None:
        detection.warm_up()
        noise = np.random.default_rng(0).standard_normal(4096, np.float32)
        merit(two_tones.recover(Spectrum(noise, 8), 1, 3).soft)  # a second reading, which needs keyed tones

    def recover(self, samples: NDArray[Any]) -> Symbols:
        if samples.dtype.kind == "f":
            readings = self._from_audio(Spectrum(samples, self.period))
            return best_of(next(readings), readings) if self.is_thorough else next(readings)
        spectrum = Spectrum(samples, self.period, keep_offset=True)  # a carrier may lie at zero
        readings = fm.readings(spectrum, self.baud, self.baud / 2, partial(baseband.recover, thorough=True))
        if not self.is_thorough:
            return next(readings)
        readings = chain(readings, self._as_tones(spectrum, 2 * fm.WIDEST_HZ))
        return Rereader([fsk_models()], self.baud, self.period).read(samples, readings)

    def remake(self, samples: NDArray[Any], sent: Sent) -> IQ:
        grid = Grid(samples, sent, fm.occupied(samples, sent, 0.5))
        return grid.as_samples(grid.fit_phase(grid.heard, grid.pulses(reach=2)))

    def _from_audio(self, audio: Spectrum) -> Iterator[Symbols]:
        """Baseband first, unless it is empty: a low tone's skirt can open an eye on the wrong symbols."""
        tones = self._as_tones(audio, MAX_AUDIO_SHIFT_HZ)
        if audio.mean_power(0.05, 0.2) < audio.mean_power(0.5, 0.65):
            yield from tones
        yield baseband.recover(audio)
        yield from tones

    def _as_tones(self, spectrum: Spectrum, widest_hz: float) -> Iterator[Symbols]:
        tones = find_tone_pair(spectrum, widest_hz / self.baud)
        if tones and (tones[0] > LOWEST_TONE or not spectrum.is_real) and are_keyed(spectrum, *tones):
            yield two_tones.recover(spectrum, *tones)
