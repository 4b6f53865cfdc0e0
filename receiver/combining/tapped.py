"""A receiver that hands all that it hears to a combiner, in place of giving frames."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from pfdemod.receiver.link.link import as_samples
from pfdemod.receiver.link.run import Run
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Reception
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.sensors.burst import Namer
from pfdemod.receiver.settings import ReceiverSettings


class Report(NamedTuple):
    """Of one call."""

    runs: list[Run]
    frames: list[Frame]
    stop: int  # the index of the next sample
    samples: NDArray[Any] | None = None  # those just before it
    is_paused: bool | None = None  # where that has changed
    has_restarted: bool = False  # after these runs and frames


class Tapped(Receiver):
    def __init__(
        self, settings: ReceiverSettings, index: int, namer: Namer, report: Callable[[Report], None]
    ) -> None:
        self._open(settings, index, namer)
        self.namer, self._report, self._runs = namer, report, list[Run]()
        self._decoder.overhear(self._runs.append)
        self.attended: deque[tuple[Mode, float]] = deque(maxlen=64)  # which any thread may add to

    def process(self, samples: ArrayLike, labels: ArrayLike | None = None) -> Reception:
        reals = as_samples(samples, labels, self.settings.channels)
        self._attend()
        reception = super().process(reals)
        self._hand_over(reception.frames, samples=reals, is_paused=False)
        return reception

    def peek(self) -> list[Frame]:
        self._hand_over(super().peek())
        return []

    def flush(self) -> Reception:
        self._attend()
        reception = super().flush()
        self._hand_over(reception.frames, is_paused=True)
        return reception

    def restart(self, index: int = 0) -> None:
        """Input that was only paused goes on from where it stopped, or later."""
        has_restarted = index < self._index
        super().restart(index)
        self._hand_over(self._fresh([]), has_restarted=has_restarted)

    def _attend(self) -> None:
        while self.attended:
            self._decoder.attend(*self.attended.popleft())

    def _hand_over(self, frames: list[Frame], **news: Any) -> None:
        report = Report(self._runs.copy(), frames.copy(), self._index, **news)
        self._runs.clear()
        frames.clear()
        self._report(report)
