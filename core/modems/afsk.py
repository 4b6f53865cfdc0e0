"""AFSK: two tones in audio, or on an FM carrier as I/Q."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ
from pfdemod.core.dsp.clock import sample_at
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.modems import fm, two_tones
from pfdemod.core.modems.modem import Modem, Symbols, best_of
from pfdemod.core.modems.occupancy import MAX_AUDIO_SHIFT_HZ, are_keyed, find_tone_pair
from pfdemod.core.modems.phase import detection
from pfdemod.core.modems.phase.models import afsk_models
from pfdemod.core.modems.phase.rereading import Rereader
from pfdemod.core.modems.remaking import Grid, Sent

SPACE_HZ, MARK_HZ = 2200, 1200
SAME, FAR = 0.2, 1.3  # bauds between two pairs of tones


class Afsk(Modem):
    thorough_cost = 60
    warm_up = staticmethod(detection.warm_up)

    def recover(self, samples: NDArray[Any]) -> Symbols:
        if samples.dtype.kind == "f":
            return self._from_audio(Spectrum(samples, self.period))
        spectrum = Spectrum(samples, self.period, keep_offset=True)  # a carrier may lie at zero
        readings = fm.readings(spectrum, self.baud, self._highest_hz, self._from_audio)
        if not self.is_thorough:
            return next(readings)
        pairs = dict.fromkeys((self._bell, (MARK_HZ / self.baud, SPACE_HZ / self.baud)))
        families = [afsk_models(space, mark) for mark, space in pairs]
        return Rereader(families, self.baud, self.period).read(samples, readings)

    def remake(self, samples: NDArray[Any], sent: Sent) -> IQ:
        """One FM inside another: the tones are fitted to the carrier's frequency, and the carrier to them."""
        grid = Grid(samples, sent, fm.occupied(samples, sent, self._highest_hz / self.baud))
        steps, frequency = grid.steps, np.angle(grid.heard * np.roll(grid.heard, 1).conj())
        audio, in_the_frame = Spectrum(frequency, steps), Spectrum(frequency[grid.certain], steps)
        low, high = find_tone_pair(in_the_frame, MAX_AUDIO_SHIFT_HZ / self.baud) or self._bell
        middle = audio.nearest((low + high) / 2)
        tones = audio.band(middle, (high - low + 1) / 2, (high - low) / 2 + 1, steps)
        times = np.arange(len(frequency), dtype=np.float64) / audio.samples_per_symbol
        tones = grid.fit_phase(sample_at(tones, times * (steps / OVERSAMPLING)), grid.pulses(reach=1))
        tones = turn_back(tones, -middle * times)
        rows = np.concatenate((tones[None], tones * grid.pulses(reach=1)))  # emphasis makes one tone louder
        return grid.as_samples(grid.fit_phase(grid.heard, np.concatenate((rows.real, rows.imag))))

    @property
    def _bell(self) -> tuple[float, float]:
        """From 2400 baud up, modems send half a cycle or a whole one in a symbol (fast FSK)."""
        return (0.5, 1.0) if self.baud > SPACE_HZ else (MARK_HZ / self.baud, SPACE_HZ / self.baud)

    @property
    def _highest_hz(self) -> float:
        return (self._bell[1] + 0.3) * self.baud

    def _from_audio(self, audio: Spectrum) -> Symbols:
        readings = (two_tones.recover(audio, space, mark) for mark, space in self._tones(audio))
        return best_of(next(readings), readings)

    def _tones(self, audio: Spectrum) -> Iterator[tuple[float, float]]:
        """Bell's first, unless the signal is far off: its skirts can open an eye on the wrong symbols."""
        bell = self._bell
        found = find_tone_pair(audio, MAX_AUDIO_SHIFT_HZ / self.baud) or bell
        distance = math.dist(found, bell)
        if distance < FAR:
            yield bell
        if distance > SAME and are_keyed(audio, *found):
            yield found
        if distance >= FAR:
            yield bell
