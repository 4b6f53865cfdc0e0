"""What a search has found in one stream: each mode that gave frames, and each signal that gave none."""

from dataclasses import replace
from typing import NamedTuple

from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Signal
from pfdemod.receiver.trial import Trial, mode_of

MOST_SIGNALS = 32  # beyond these, the one that was heard longest ago is forgotten
SAME_TIME = 5  # seconds


class _Heard(NamedTuple):
    signal: Signal
    first: int  # input samples
    last: int


class SignalLog:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._heard: dict[str, _Heard] = {}  # by their flags

    def count(self, frame: Frame, mode: Mode) -> None:
        flags, baud = str(mode_of(mode, [frame])), frame.baud or mode.baud
        count = self._heard[flags].signal.frames + 1 if flags in self._heard else 1
        signal = Signal(frame.carrier, mode.modulation, baud, frame.framing, frame.snr_db, count, flags)
        self._note(signal, frame.input_stop)

    def see(self, trial: Trial) -> None:
        if trial.link.heard_at is not None and (signal := trial.unframed()):
            self._note(signal, trial.link.heard_at)

    def move(self, by: int) -> None:
        """The input is counted afresh."""
        self._heard = {
            flags: _Heard(signal, first + by, last + by)
            for flags, (signal, first, last) in self._heard.items()
        }

    def signals(self, now: int) -> list[Signal]:
        """A wrong modem may open an eye too. So one without frames stands only if it was the best."""
        kept: list[_Heard] = []
        slack = SAME_TIME * self._rate
        for heard in sorted(
            self._heard.values(), key=lambda each: (-each.signal.frames, -(each.signal.snr_db or 0))
        ):
            if heard.signal.frames or not any(
                each.first - slack < heard.last < each.last + slack for each in kept
            ):
                kept.append(heard)
        return [
            replace(each.signal, heard_age=round(max(now - each.last, 0) / self._rate, 1)) for each in kept
        ]

    def _note(self, signal: Signal, index: int) -> None:
        first = self._heard[signal.flags].first if signal.flags in self._heard else index
        self._heard[signal.flags] = _Heard(signal, first, index)
        if len(self._heard) > MOST_SIGNALS:
            del self._heard[min(self._heard, key=lambda flags: self._heard[flags].last)]
