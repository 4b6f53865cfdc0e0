"""What a search is handed at each step: the emissions that were detected, and channels that hold them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.combining.soft import Soft
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.filter_bank import Step
from pfdemod.receiver.output import Frame

PATH_STEPS = 128  # for which the tuning is remembered: longer than any frame waits


@dataclass
class Tuning:
    """Where a channel lies in the input. Its own samples count from 0."""

    number: int  # that no other channel has had
    rate: float
    factor: float  # input samples to each of its own
    origin: int
    path: deque[tuple[int, float]] = field(default_factory=lambda: deque([(0, 0.0)], PATH_STEPS))  # Hz

    def outer(self, index: int) -> int:
        return max(self.origin + round(index * self.factor), 0)

    def hertz(self, offset: float | None, index: float) -> float | None:
        if offset is None:
            return None
        indices, tunings = np.array(self.path).T
        return round(offset + float(np.interp(index, indices, tunings)), 1)

    def inward(self, emission: Emission) -> Emission:
        start, stop = (max(round((index - self.origin) / self.factor), 0) for index in emission[:2])
        offset = self.hertz(None if emission.centre is None else -emission.centre, (start + stop) / 2)
        return emission._replace(start=start, stop=stop, centre=offset and -offset)

    def outward(self, frame: Frame) -> Frame:
        start, stop = self.outer(frame.input_index), self.outer(frame.input_stop)
        carrier = self.hertz(frame.carrier, (frame.input_index + frame.input_stop) / 2)
        time = start / (self.rate * self.factor)
        return replace(frame, input_index=start, input_stop=stop, time=time, carrier=carrier)

    def placed(self, soft: Soft) -> Soft:
        tuned = np.interp(soft.times * self.rate, *np.array(self.path).T).astype(np.float32)
        return Soft(soft.times + self.origin / (self.rate * self.factor), soft.llr, soft.carrier + tuned)


class Delivery(NamedTuple):
    tuning: Tuning
    samples: Floats  # (n, channels), following on from the channel's last
    emissions: list[Emission]  # placed as in the input
    is_last: bool


class Spectra(NamedTuple):
    """A band's step, as its detector has left it."""

    step: Step
    floor: Doubles
    origin: int  # the input sample at which row 0 starts
    hop: int


class Look(NamedTuple):
    stop: int  # the input sample up to which all has been seen
    emissions: list[Emission]
    deliveries: list[Delivery]
    ignored: int = 0  # signals for which no channel was left
    spectra: Spectra | None = None
    is_last: bool = False


class Front(Protocol):
    """A detector with its channels. Where the steps fall does not depend on how the input was cut."""

    def begin(self, index: int) -> None:
        """At first, and after a `flush`: the next sample has this index."""

    def push(self, samples: Floats) -> Iterator[Look]: ...

    def flush(self) -> Iterator[Look]:
        """Every channel ends."""

    def dismiss(self, start: int, stop: int) -> None:
        """Nothing was to be found between these input samples."""

    def hold(self, number: int, stop: int) -> None:
        """Keep this channel open until then, with or without an emission."""
