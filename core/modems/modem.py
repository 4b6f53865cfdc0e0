"""What every modem does. Each belongs to a family of signals."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.verdict import judge, merit
from pfdemod.core.modems.remaking import Sent


class Symbols(NamedTuple):
    """Columns, with one row for each symbol."""

    times: Doubles  # the middle of each, in samples
    values: Floats  # (n, channels); the first is near ±1 in a signal, and its sign is a plain slicer's bit
    carrier: Floats  # in bauds from the centre; NaN in an FM receiver's audio, which does not show it
    # The signal's size in units of the noise, which another station makes shake. It is 0 where none could be
    # recovered, and NaN where one is known to be there.
    envelope: Floats
    sureness: Floats  # what to multiply its llr by: below 1 where cleaning filled samples in

    @property
    def soft(self) -> Floats:
        return self.values[:, 0].copy()

    def rows(self, start: int, stop: int | None = None) -> "Symbols":
        return Symbols._make(column[start:stop] for column in self)


def symbols_of(
    times: Doubles, values: Sequence[Floats], carrier: Floats | float, envelope: Floats | float = 0
) -> Symbols:
    columns = (np.full(len(times), column, np.float32) for column in (carrier, envelope, 1))
    return Symbols(times, np.stack(values, axis=1), *columns)


def concatenated(parts: Sequence[Symbols]) -> Symbols:
    return Symbols._make(map(np.concatenate, zip(*parts, strict=True)))


def best_of(first: Symbols, others: Iterable[Symbols]) -> Symbols:
    """`others` is lazy: it is not run if the first reading has found a signal and can read it."""
    if judge(first.soft).is_mostly_clear:
        return first
    readings = [first, *others]
    return max(readings, key=lambda symbols: merit(symbols.soft)) if len(readings) > 1 else first


class Modem(ABC):
    """Holds settings only: each segment is recovered by itself. Samples are (n,), real audio or I/Q."""

    has_polarity = True  # False where each segment may come out either way up
    is_linear = False  # True where the waveform is a sum of pulses, and has no steady envelope to lose
    longest_core = longest_audio_core = 4096  # symbols; in a longer one, a short burst would hardly show
    thorough_cost = 0  # the samples of a quick reading that take as long as one symbol of I/Q in doubt

    def __init__(self, baud: float, sample_rate: float, is_thorough: bool = True) -> None:
        self.baud, self.period, self.is_thorough = baud, sample_rate / baud, is_thorough

    @staticmethod
    def values(antennas: int) -> int:
        """How many it gives for each symbol."""
        return 2

    @staticmethod  # noqa: B027
    def warm_up() -> None:
        """Calls the kernels that noise alone would not reach."""

    @abstractmethod
    def recover(self, samples: NDArray[Any]) -> Symbols: ...

    @abstractmethod
    def remake(self, samples: NDArray[Any], sent: Sent) -> IQ:
        """The waveform in which these symbols arrived, at any size. For audio, its analytic signal."""

    def recover_beams(self, beam: IQ, other: IQ) -> Symbols:
        """The signal is in `beam`. A linear modem can use what the other holds of the same interference."""
        return self.recover(beam)
