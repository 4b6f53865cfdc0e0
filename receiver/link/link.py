"""A link that was told its mode. Every symbol is answered, and where no frame comes, it says why."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

from pfdemod.core.decision.inputs import as_labels, as_reals
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.hints import hint_stats
from pfdemod.receiver.decoder import Decoder
from pfdemod.receiver.link.chain import Chain, Stretch
from pfdemod.receiver.link.framer import p_star_of, stats_of
from pfdemod.receiver.link.hints import Hints
from pfdemod.receiver.link.outbox import Outbox
from pfdemod.receiver.link.segments import MARGIN
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Reception, undecided
from pfdemod.receiver.settings import ReceiverSettings

BRIDGED_SYMBOLS = 32  # a gap this short is filled in


class Link(Decoder):
    def __init__(self, settings: ReceiverSettings, mode: Mode, index: int) -> None:
        if not settings.sample_rate:
            raise SettingsError(f"modulation = {mode.modulation!r} needs sample_rate")
        self._settings, self._chain = settings, Chain(settings, mode, settings.sample_rate, index)
        self._rate, self._period = settings.sample_rate, self._chain.period
        self.demodulator = self._chain.decision.demodulator
        self._hints, self._outbox = Hints(settings, mode, self._chain.tuner), Outbox()
        self._present: bool | None = None  # whether the newest symbols hold a signal
        self._begin(index, round(index / self._period))

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reals = as_samples(samples, labels, self._settings.channels)
        self._hints.silence.see(reals, len(reals) / self._rate)
        self._input_index += len(reals)
        self._answer(self._chain.push(reals))
        return self._outbox.take(self._index, self._input_index)

    def peek(self, since: int) -> list[Frame]:
        stretches = self._chain.foresee() if self._chain.framer else []
        frames = [frame for each in stretches for frame in each.frames]
        if frames := [frame for frame in frames if frame.input_stop > since - MARGIN * self._period]:
            self._present = True
            self._hints.see_success(0)
        return frames

    def flush(self) -> Reception:
        self._drain()
        return self._outbox.take(self._index, self._input_index)

    def skip(self, n: int) -> list[Frame]:
        if n <= BRIDGED_SYMBOLS * self._period and self._input_index > self._input_origin:
            self._input_index += n
            self._answer(self._chain.bridge(n))
        else:
            self._drain()
            lost = round(n / self._period)
            self.demodulator.skip(lost)
            self._begin(self._input_index + n, self._index + lost)
        return self._outbox.take_frames()

    def restart(self, index: int) -> list[Frame]:
        self._drain()
        self.demodulator.restart()
        self._begin(index, round(index / self._period))
        return self._outbox.take_frames()

    @property
    def state(self) -> str:
        """Only known symbols let the demodulator tell a signal from anything else with two levels."""
        if self._settings.sync:
            return self.demodulator.state
        return "untrained" if self._present is None else "locked" if self._present else "no-signal"

    @property
    def p_star(self) -> float | None:
        return p_star_of(self.demodulator, self._chain.framer)

    def stats(self) -> dict[str, Any]:
        stats = stats_of(self.demodulator, self._chain.framer) | self._chain.stats()
        return stats | {"invalid": self._chain.tuner.invalid} | hint_stats(self._hints.hint())

    def _begin(self, input_index: int, index: int) -> None:
        """The next sample and the next symbol have these indices, and do not follow on from the last."""
        self._input_origin = self._input_index = input_index
        self._origin = self._index = index
        self._chain.begin(input_index)

    def _drain(self) -> None:
        """Answer all that is held. Symbols go on being counted, but no frame spans a drain."""
        self._answer(self._chain.drain())
        count = round((self._input_index - self._input_origin) / self._period)
        if count and self._index == self._origin:  # too few to be read
            self._outbox.put(undecided(self._index, self._input_origin, count))
            self.demodulator.skip(count)
            self._index += count
        self._begin(self._input_index, self._index)

    def _answer(self, stretches: list[Stretch]) -> None:
        for each in stretches:
            out, seconds = each.decisions, (each.stop - each.start) / self._rate
            self._outbox.put(
                Reception(self._index, each.start, out.bits, out.llr, out.frame_starts, each.frames)
            )
            self._index, self._present = self._index + len(out.bits), each.is_present
            if self._overhearer:
                self._overhearer(self._chain.run_of(each))
            if each.is_vouched or (each.is_present and not self._chain.framer):
                self._hints.see_success(seconds)
            else:
                self._hints.see_failure(seconds, each)


def as_samples(samples: ArrayLike, labels: ArrayLike | None, channels: int) -> NDArray[Any]:
    reals = as_reals(samples, channels)
    if labels is not None and (as_labels(labels, len(reals)) >= 0).any():
        raise DataError("labels belong to symbols, but with a modulation or a search the input is samples")
    return reals
