"""How a sender's symbols move the phase of its carrier: a few waveforms, and the orders they may come in.

Frequencies are in bauds, times in symbols, and phases in turns.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtr

from pfdemod.core.arrays import IQ, Bits, Doubles, Indices
from pfdemod.core.modems.trellis import Trellis

HISTORY, ROUGH_HISTORY = 4, 2  # bits in a state of FSK. A fifth saved one error in thirty
TONE_PHASES, ROUGH_TONE_PHASES = 36, 12  # states of AFSK
SLIP_COST = 0.15  # for a tone's phase to stray by one state
NUDGE = 1e-4
PATTERNS = (
    2.0 * (np.arange(8)[:, None] >> [2, 1, 0] & 1) - 1
)  # the bits before, of and after a waveform of FSK


@dataclass(frozen=True)
class PhaseModel(ABC):
    learned: ClassVar[dict[str, tuple[float, float]]]  # the fields that are fitted, with their limits

    @property
    @abstractmethod
    def half_width(self) -> float: ...

    @abstractmethod
    def phases(self, times: Doubles, rough: bool = False) -> Doubles:
        """(waveforms, times): the phase since the start of the symbol."""

    @abstractmethod
    def trellis(self, rough: bool = False) -> Trellis:
        """A rough one is quicker, and bears more error in the timing."""

    @abstractmethod
    def waveforms(self, bits: Bits) -> Indices:
        """Those that send these bits."""

    def track(self, waveforms: Indices, steps: int) -> Doubles:
        """The phase in the middle of each of a symbol's `steps`, symbol after symbol."""
        return _joined(_phases(self, steps, False), waveforms)

    def phasors(self, steps: int, rough: bool = False) -> IQ:
        """Each waveform at the times of `within_a_symbol`."""
        return np.exp(2j * np.pi * _phases(self, steps, rough)).astype(np.complex64)

    def slopes(self, waveforms: Indices, steps: int) -> list[Doubles]:
        """How the track changes with each field that is learned."""
        phases, times = _phases(self, steps, False), within_a_symbol(steps)
        nudged = (replace(self, **{name: getattr(self, name) + NUDGE}) for name in self.learned)
        return [_joined((model.phases(times) - phases) / NUDGE, waveforms) for model in nudged]

    def moved(self, changes: Sequence[float]) -> Self:
        values = {
            name: min(max(getattr(self, name) + float(change), lowest), highest)
            for (name, (lowest, highest)), change in zip(self.learned.items(), changes, strict=True)
        }
        return replace(self, **values)


@lru_cache(maxsize=8)
def _phases(model: PhaseModel, steps: int, rough: bool) -> Doubles:
    return model.phases(within_a_symbol(steps), rough)


def _joined(phases: Doubles, waveforms: Indices) -> Doubles:
    ends, within = phases[:, -1].take(waveforms), phases[:, :-1].take(waveforms, 0)
    track: Doubles = within.ravel() + (ends.cumsum() - ends).repeat(within.shape[1])
    return track


@cache
def within_a_symbol(steps: int) -> Doubles:
    """The middle of each step, and then the symbol's end."""
    return np.append((np.arange(steps) + 0.5) / steps, 1)


@dataclass(frozen=True)
class GaussianFsk(PhaseModel):
    """A waveform depends on a bit and both its neighbours."""

    deviation: float
    blur: float  # the deviation of the filter's impulse response: 0.1325 / BT

    learned: ClassVar = {"deviation": (0.1, math.inf), "blur": (0.03, 0.6)}

    @property
    def half_width(self) -> float:
        return self.deviation + 0.5

    def phases(self, times: Doubles, rough: bool = False) -> Doubles:
        ramps = self._ramp(np.append(0, times) - np.array([[0], [1]]))  # from the symbol's start and its end
        first, second = ramps[:, 1:] - ramps[:, :1]
        phases: Doubles = self.deviation * PATTERNS @ np.array([times - first, first - second, second])
        return phases

    def trellis(self, rough: bool = False) -> Trellis:
        return _shift_register(ROUGH_HISTORY if rough else HISTORY)

    def waveforms(self, bits: Bits) -> Indices:
        return (4 * np.roll(bits, 1) + 2 * bits + np.roll(bits, -1)).astype(np.int64)

    def _ramp(self, times: Doubles) -> Doubles:
        """The integral of a step that went through the filter."""
        z = times / self.blur
        ramp: Doubles = times * ndtr(z) + self.blur * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        return ramp


@dataclass(frozen=True)
class TonesOnFm(PhaseModel):
    """A waveform depends on a bit, and on the phase at which its tone starts."""

    space: float
    mark: float
    space_deviation: float  # emphasis makes the two differ
    mark_deviation: float

    learned: ClassVar = {"space_deviation": (0.1, math.inf), "mark_deviation": (0.1, math.inf)}

    @property
    def half_width(self) -> float:
        return max(self.space + self.space_deviation, self.mark + self.mark_deviation)

    def phases(self, times: Doubles, rough: bool = False) -> Doubles:
        count = ROUGH_TONE_PHASES if rough else TONE_PHASES
        starts = 2 * np.pi / count * np.arange(count)[:, None]
        return np.concatenate(
            [
                deviation / (2 * np.pi * tone) * (np.sin(starts + 2 * np.pi * tone * times) - np.sin(starts))
                for tone, deviation in ((self.space, self.space_deviation), (self.mark, self.mark_deviation))
            ]
        )

    def trellis(self, rough: bool = False) -> Trellis:
        return _tone_phases(self.space, self.mark, ROUGH_TONE_PHASES if rough else TONE_PHASES)

    def waveforms(self, bits: Bits) -> Indices:
        cycles = np.where(bits, self.mark, self.space)
        starts = np.rint((cycles.cumsum() - cycles) * TONE_PHASES).astype(np.int64) % TONE_PHASES
        return starts + TONE_PHASES * bits.astype(np.int64)


@cache
def _shift_register(history: int) -> Trellis:
    runs = np.arange(2 << history, dtype=np.uint32).reshape(2, -1)  # a state's bits, and the one it dropped
    bits = (PATTERNS[:, 1] > 0).astype(np.uint8)
    return Trellis(runs >> 1, runs & 7, np.zeros(runs.shape, np.float32), bits)


@lru_cache(maxsize=16)
def _tone_phases(space: float, mark: float, count: int) -> Trellis:
    """A tone's phase may slip to the next state, since no sender's tones and filters are exact."""
    bits, slips = np.repeat([0, 1], 3)[:, None], np.tile([-1, 0, 1], 2)[:, None]
    advances = count * np.where(bits, mark, space)
    taken = np.rint(advances) + slips
    sources = ((np.arange(count) - taken) % count).astype(np.uint32)
    costs = (SLIP_COST * (taken - advances) ** 2).repeat(count, 1).astype(np.float32)
    return Trellis(sources, (sources + count * bits).astype(np.uint32), costs, np.uint8([0, 1]).repeat(count))


@cache
def fsk_models() -> list[PhaseModel]:
    """Near enough to any deviation from 0.15 to 20 bauds, and any filter, to start from. Narrowest first."""
    deviations = np.concatenate((np.arange(6, 32) / 40, np.arange(16, 40) / 20, np.arange(20, 201) / 10))
    return [
        GaussianFsk(deviation, blur) for deviation in deviations.tolist() for blur in (0.05, 0.15, 0.27, 0.42)
    ]


@lru_cache(maxsize=16)
def afsk_models(space: float, mark: float) -> list[PhaseModel]:
    """The same for these tones, with either one up to 8 dB louder."""
    deviations = (mark * np.arange(2, 22) / 3).tolist()
    models: list[PhaseModel] = [
        TonesOnFm(space, mark, a, b) for a in deviations for b in deviations if 0.4 <= a / b <= 2.5
    ]
    return sorted(models, key=lambda model: model.half_width)
