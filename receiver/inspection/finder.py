"""One stream's samples in, and its bursts out once it has ended."""

from typing import Any

from numpy.typing import NDArray

from pfdemod.core.errors import SettingsError
from pfdemod.receiver.inspection.audio import AudioBursts
from pfdemod.receiver.inspection.band import BandBursts
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.mail import without_mail
from pfdemod.receiver.inspection.modes import Modes
from pfdemod.receiver.link.tuner import Tuner
from pfdemod.receiver.settings import MAX_BAND_RATE, ReceiverSettings


class BurstFinder:
    def __init__(self, settings: ReceiverSettings) -> None:
        rate, channels = settings.sample_rate, settings.channels
        if not rate:
            raise SettingsError("it does not state its sample rate: give --sample-rate")
        if channels > 2 or rate > MAX_BAND_RATE:
            raise SettingsError(
                f"inspect takes audio, or I/Q of at most {MAX_BAND_RATE:,.0f} samples a second"
            )
        modes = Modes(settings)
        self._bursts = (
            AudioBursts(rate, modes) if channels == 1 else BandBursts(rate, settings.carrier, modes)
        )
        self._input = Tuner(rate, rate, channels)  # at this baud it only makes floats of the samples
        self.channels, self.index = channels, 0

    @property
    def count(self) -> int:
        """Of the bursts so far."""
        return len(self._bursts)

    def push(self, index: int, samples: NDArray[Any]) -> None:
        """They are (n, channels), from this input sample on. Any before it that have not come were lost."""
        if index > self.index:
            self._bursts.skip_to(index)
        self.index = index + len(samples)
        for floats in self._input.push(samples):
            self._bursts.push(floats)

    def finish(self) -> list[Burst]:
        return without_mail(sorted(self._bursts.finish(), key=lambda each: each.start))
