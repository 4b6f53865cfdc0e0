"""An input that is a single channel: audio, or two antennas."""

from collections.abc import Iterator

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.change import SLICE, ChangeDetector
from pfdemod.receiver.band.delivery import Delivery, Front, Look, Tuning

STEP_SECONDS = 0.5


class Whole(Front):
    def __init__(self, rate: float, channels: int) -> None:
        self._detector, self._channels = ChangeDetector(), channels
        self._step = SLICE * max(round(STEP_SECONDS * rate / SLICE), 1)
        self._tuning = Tuning(0, rate, 1, 0)

    def begin(self, index: int) -> None:
        self._tuning = Tuning(self._tuning.number + 1, self._tuning.rate, 1, index)
        self._held, self._count, self._index = [np.empty((0, self._channels), np.float32)], 0, index

    def push(self, samples: Floats) -> Iterator[Look]:
        self._held.append(samples)
        self._count += len(samples)
        while self._count >= self._step:
            yield self._look(self._step, is_last=False)

    def flush(self) -> Iterator[Look]:
        if self._count or self._index > self._tuning.origin:
            yield self._look(self._count, is_last=True)

    def dismiss(self, start: int, stop: int) -> None:
        self._detector.dismiss(start, stop)

    def hold(self, number: int, stop: int) -> None:
        """Its one channel never closes."""

    def _look(self, count: int, is_last: bool) -> Look:
        samples, rest = np.split(np.concatenate(self._held), [count])
        first_antenna = (samples.view(np.complex64) if self._channels > 1 else samples)[:, 0]
        emissions = self._detector.see(first_antenna, self._index)
        self._held, self._count, self._index = [rest], len(rest), self._index + count
        return Look(self._index, emissions, [Delivery(self._tuning, samples, emissions, is_last)])
