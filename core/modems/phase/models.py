"""How a sender's symbols move the phase of its carrier: a few waveforms, and the orders they may come in.

Frequencies are in bauds, times in symbols, and phases in turns.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from pfdemod.core.arrays import IQ, Bits, Doubles, Floats, Indices
from pfdemod.core.modems.phase.trellis import Trellis

TONE_PHASES, ROUGH_TONE_PHASES = 36, 12  # states of AFSK
# For a tone's phase to stray by one state. While its frequency is being learned, it must be free to.
LEARNING_SLIP_COST, SLIP_COST = 0.05, 0.2
NUDGE = 1e-4


class Learned(NamedTuple):
    lowest: float
    highest: float = math.inf
    stiffness: float = 0  # against being moved by noise, in square turns for a change of 1


@dataclass(frozen=True)
class PhaseModel(ABC):
    learned: ClassVar[dict[str, Learned]]  # the fields that are fitted
    memories: ClassVar[tuple[int, ...]]  # symbols over which a search may average the carrier

    @property
    @abstractmethod
    def half_width(self) -> float: ...

    @abstractmethod
    def phases(self, times: Doubles, rough: bool = False) -> Doubles:
        """(waveforms, times): the phase since the start of the symbol."""

    @abstractmethod
    def trellis(self, rough: bool = False) -> Trellis:
        """A rough one is quicker, and bears more error in the timing."""

    def final_trellis(self) -> Trellis:
        """It may keep more paths, and trust the model more, than that for learning."""
        return self.trellis()

    @abstractmethod
    def waveforms(self, bits: Bits) -> Indices:
        """Those that send these bits."""

    def patterns(self) -> Doubles | None:
        """For each waveform, the symbols around its own on which it depends, if that is all."""
        return None

    def track(self, waveforms: Indices, steps: int) -> Doubles:
        """The phase in the middle of each of a symbol's `steps`, symbol after symbol."""
        return _joined(_phases(self, steps, False), waveforms)

    def phasors(self, steps: int, rough: bool = False) -> IQ:
        """Each waveform at the times of `within_a_symbol`."""
        return phasor(_phases(self, steps, rough))

    def slopes(self, waveforms: Indices, steps: int) -> list[Floats]:
        """How the track changes with each field that is learned, and then with a delay."""
        phases, times = _phases(self, steps, False), within_a_symbol(steps)
        nudged = (replace(self, **{name: getattr(self, name) + NUDGE}).phases(times) for name in self.learned)
        slopes = [_joined((each - phases) / NUDGE, waveforms).astype(np.float32) for each in nudged]
        delay = ((self.phases(times - NUDGE) - phases)[:, :-1] / NUDGE).astype(np.float32)
        return [*slopes, delay.take(waveforms, 0).ravel()]

    def retuned(self, waveforms: Indices) -> Self:
        """With what the order of these waveforms tells of the sender."""
        return self

    def moved(self, changes: Sequence[float]) -> Self:
        values = {
            name: min(max(getattr(self, name) + float(change), limits.lowest), limits.highest)
            for (name, limits), change in zip(self.learned.items(), changes, strict=True)
        }
        return replace(self, **values)


Family = Sequence[PhaseModel]  # the narrowest first


@lru_cache(maxsize=8)
def _phases(model: PhaseModel, steps: int, rough: bool) -> Doubles:
    return model.phases(within_a_symbol(steps), rough)


def _joined(phases: Doubles, waveforms: Indices) -> Doubles:
    ends, within = phases[:, -1].take(waveforms), phases[:, :-1].take(waveforms, 0)
    track: Doubles = within.ravel() + (ends.cumsum() - ends).repeat(within.shape[1])
    return track


def phasor(turns: Doubles) -> IQ:
    return np.asarray(np.exp(2j * np.pi * turns), np.complex64)


@cache
def within_a_symbol(steps: int) -> Doubles:
    """The middle of each step, and then the symbol's end."""
    return np.append((np.arange(steps) + 0.5) / steps, 1)


@dataclass(frozen=True)
class FilteredFsk(PhaseModel):
    """A waveform depends on a bit and on two more each side, or on one each side if it is rough."""

    deviation: float
    blur: float  # the deviation of a Gaussian filter's impulse response: 0.1325 / BT
    # What each symbol adds to the one before it, and to the one after. A raised cosine takes from both.
    precursor: float = 0
    echo: float = 0

    learned: ClassVar = {
        "deviation": Learned(0.1),
        "blur": Learned(0.03, 0.6),
        "precursor": Learned(-0.3, 0.3, 0.002),
        "echo": Learned(-0.3, 0.3, 0.002),
    }
    memories: ClassVar = 2, 3, 6, 12  # 20 and 32 made more errors

    @property
    def half_width(self) -> float:
        return self.deviation + 0.5

    def phases(self, times: Doubles, rough: bool = False) -> Doubles:
        ramps = self._ramp(np.append(0, times) - np.array([[0], [1]]))  # from the symbol's start and its end
        first, second = ramps[:, 1:] - ramps[:, :1]
        pulses = self.deviation * np.array([times - first, first - second, second])
        earlier, own, later = (_patterns(5)[:, first : first + 3] for first in range(3))
        levels = own + self.precursor * (later - own) + self.echo * (earlier - own)
        phases: Doubles = (_patterns(3) if rough else levels) @ pulses
        return phases

    def trellis(self, rough: bool = False) -> Trellis:
        return _shift_register(3, 3) if rough else _shift_register(5, 5)

    def final_trellis(self) -> Trellis:
        return _shift_register(6, 5)

    def waveforms(self, bits: Bits) -> Indices:
        return np.convolve(np.pad(bits, 2, "wrap"), 1 << np.arange(5), "valid")

    def patterns(self) -> Doubles:
        return _patterns(5)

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

    learned: ClassVar = {"space_deviation": Learned(0.1), "mark_deviation": Learned(0.1)}
    memories: ClassVar = (4,)  # 12 gained nothing, and could hold on to a wrong path for long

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
        count, cost = (ROUGH_TONE_PHASES, SLIP_COST) if rough else (TONE_PHASES, LEARNING_SLIP_COST)
        return _tone_phases(self.space, self.mark, count, cost)

    def final_trellis(self) -> Trellis:
        return _tone_phases(self.space, self.mark, TONE_PHASES, SLIP_COST)

    def waveforms(self, bits: Bits) -> Indices:
        cycles = np.where(bits, self.mark, self.space)
        starts = np.rint((cycles.cumsum() - cycles) * TONE_PHASES).astype(np.int64) % TONE_PHASES
        waveforms: Indices = np.where(bits, starts + TONE_PHASES, starts)
        return waveforms

    def retuned(self, waveforms: Indices) -> Self:
        """A tone that keeps slipping one way has another frequency."""
        bits, tones = waveforms[:-1] // TONE_PHASES, np.array([self.space, self.mark])
        slips = (np.diff(waveforms) / TONE_PHASES - tones[bits] + 0.5) % 1 - 0.5
        space, mark = (tones + np.bincount(bits, slips, 2) / (np.bincount(bits, minlength=2) + 1)).tolist()
        return replace(self, space=space, mark=mark)


@cache
def _patterns(length: int) -> Doubles:
    """Every run of ±1, earliest first, in the order of binary numbers."""
    return 2.0 * (np.arange(1 << length)[:, None] >> np.arange(length)[::-1] & 1) - 1


@cache
def _shift_register(length: int, shaping: int) -> Trellis:
    """A branch is a run of bits, from the state of all but its last into that of all but its first.

    Its last `shaping` bits choose its waveform.
    """
    runs = np.arange(1 << length).reshape(2, -1)
    sources, waveforms = np.array([runs >> 1, runs % (1 << shaping)], np.uint32)
    bits = (_patterns(shaping)[:, shaping // 2] > 0).astype(np.uint8)
    return Trellis(sources, waveforms, np.zeros(runs.shape, np.float32), bits)


@lru_cache(maxsize=16)
def _tone_phases(space: float, mark: float, count: int, slip_cost: float) -> Trellis:
    """A tone's phase may slip to the next state, since no sender's tones and filters are exact."""
    bits, slips = np.repeat([0, 1], 3)[:, None], np.tile([-1, 0, 1], 2)[:, None]
    advances = count * np.where(bits, mark, space)
    taken = np.rint(advances) + slips
    sources = ((np.arange(count) - taken) % count).astype(np.uint32)
    costs = (slip_cost * (taken - advances) ** 2).repeat(count, 1).astype(np.float32)
    return Trellis(
        sources, (sources + count * bits).astype(np.uint32), costs, np.arange(2, dtype=np.uint8).repeat(count)
    )


@cache
def fsk_models() -> Family:
    """Near enough to any deviation from 0.15 to 20 bauds, and any filter, to start from."""
    deviations = np.concatenate((np.arange(6, 32) / 40, np.arange(16, 40) / 20, np.arange(20, 201) / 10))
    return [
        FilteredFsk(deviation, blur) for deviation in deviations.tolist() for blur in (0.05, 0.15, 0.27, 0.42)
    ]


@lru_cache(maxsize=16)
def afsk_models(space: float, mark: float) -> Family:
    """The same for these tones, with either one up to 8 dB louder."""
    deviations = (mark * np.arange(2, 22) / 3).tolist()
    models = [TonesOnFm(space, mark, a, b) for a in deviations for b in deviations if 0.4 <= a / b <= 2.5]
    return sorted(models, key=lambda model: model.half_width)
