"""I/Q of any width: its emissions are detected, and each gets a channel."""

from collections.abc import Iterator

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.detector import Detector
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.filter_bank import FilterBank, Step
from pfdemod.receiver.band.channel import Channel
from pfdemod.receiver.band.delivery import Front, Look, Spectra
from pfdemod.receiver.link.tuner import SEARCH_HZ
from pfdemod.receiver.settings import NARROW_RATE

MAX_CHANNELS = 128


class Band(Front):
    def __init__(self, rate: float, carrier: float | None) -> None:
        """With a `carrier`, only what lies near it is heard."""
        self._bank, self._carrier = FilterBank(rate, keeps_sparks=rate <= NARROW_RATE), carrier
        self._detector = Detector(self._bank)
        self._channels: list[Channel] = []
        self._opened = 0

    def begin(self, index: int) -> None:
        self._origin = index - self._bank.row * self._bank.hop
        self._steps: list[Step] = []  # the last, in which a burst may have begun unseen, and the newest
        self._emissions: list[Emission] = []  # of the newest

    def push(self, samples: Floats) -> Iterator[Look]:
        return (self._look(step, False) for step in self._bank.push(samples.view(np.complex64).ravel()))

    def flush(self) -> Iterator[Look]:
        steps = list(self._bank.flush())
        return (self._look(step, step is steps[-1]) for step in steps)

    def dismiss(self, start: int, stop: int) -> None:
        """The floor is measured, and need not be told."""

    def hold(self, number: int, stop: int) -> None:
        for channel in self._channels:
            if channel.tuning.number == number:
                channel.hold(stop)

    def _look(self, step: Step, is_last: bool) -> Look:
        heard = step if step.unblanked is None else step._replace(spectra=step.unblanked)
        self._steps, before = [*self._steps[-1:], heard], self._emissions
        self._emissions = [
            each._replace(start=each.start + self._origin, stop=each.stop + self._origin)
            for each in self._detector.see(step)
        ]
        wanted = sorted(filter(self._is_wanted, self._emissions), key=lambda each: -each.energy)
        ignored = sum(
            not self._assign(each, step.unblanked is not None) for each in wanted if not each.is_line
        )
        around = self._steps, self._detector.floor, before + self._emissions
        deliveries = [channel.deliver(*around, is_last) for channel in self._channels]
        self._channels = [
            each for each, sent in zip(self._channels, deliveries, strict=True) if not sent.is_last
        ]
        spectra = Spectra(step, self._detector.floor, self._origin, self._bank.hop)
        return Look(self._origin + step.stop * self._bank.hop, wanted, deliveries, ignored, spectra, is_last)

    def _is_wanted(self, emission: Emission) -> bool:
        return self._carrier is None or abs((emission.centre or 0) - self._carrier) < SEARCH_HZ

    def _assign(self, emission: Emission, has_sparks: bool) -> bool:
        """To the channel that is most like it in width, or to a new one."""
        width = emission.width or 0
        takers = (each for each in self._channels if each.takes(emission))
        channel = min(takers, key=lambda each: abs(each.high - each.low - width), default=None)
        if not channel:
            if len(self._channels) == MAX_CHANNELS:
                return False
            self._opened += 1
            channel = Channel(self._opened, emission, self._bank, self._origin, has_sparks)
            self._channels.append(channel)
        channel.add(emission)
        return True
