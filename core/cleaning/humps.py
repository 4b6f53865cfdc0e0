"""Finding signals in a band: humps in its spectrum, each from one valley to the next."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.dsp.spectrogram import even_length, frames_of, frequencies_of, power_of

FRAME = 8  # symbols
HOLD = 48  # frames that are averaged; the loudest such stretch counts, so that a short burst shows
RELIEF = 2.5  # how far a hump's top must stand above its valleys, in power
ALIKE = 10
DEEPEST = 1e-6  # of the highest power: what lies below is a filter's stop band


class Hump(NamedTuple):
    low: int  # bins
    top: int
    high: int


class Profile(NamedTuple):
    frequencies: Doubles
    power: Floats
    humps: list[Hump]  # highest first


def profile(samples: NDArray[Any], period: float) -> Profile:
    frames = frames_of(samples, even_length(min(max(FRAME * period, 32), samples.shape[1])))
    power = power_of(frames)
    sums = np.add.reduceat(power, np.arange(0, len(power), HOLD // 2))
    held = (sums[1:] + sums[:-1]).max(0) / HOLD if len(sums) > 2 else power.mean(0)
    held += TINY
    return Profile(frequencies_of(frames), held, humps_of(held))


def humps_of(spectrum: Floats) -> list[Hump]:
    """A turn counts once the power has come back by `RELIEF`."""
    power: list[float] = (spectrum + (DEEPEST * spectrum.max() + TINY)).tolist()
    valleys: list[int] = []
    tops: list[int] = []
    rising, extreme = False, 0
    for k, value in enumerate(power):
        if value > power[extreme] if rising else value < power[extreme]:
            extreme = k
        elif max(value / power[extreme], power[extreme] / value) > RELIEF:
            (tops if rising else valleys).append(extreme)
            rising, extreme = not rising, k
    if rising:
        tops.append(extreme)
    valleys.append(len(power) - 1 if rising else extreme)
    humps = [Hump(*each) for each in zip(valleys, tops, valleys[1:], strict=False)]
    if power[0] > RELIEF * power[valleys[0]]:
        humps.append(Hump(0, int(np.argmax(power[: valleys[0]])), valleys[0]))
    return sorted(_joined(sorted(humps), power), key=lambda hump: -power[hump.top])


def _joined(humps: list[Hump], power: list[float]) -> list[Hump]:
    """Humps of like height with no noise between them are one signal, such as FM's sidebands."""
    floor, joined = sorted(power)[len(power) // 5], humps[:1]
    for hump in humps[1:]:
        last = joined[-1]
        lower, higher = sorted((last.top, hump.top), key=power.__getitem__)
        if power[hump.low] > RELIEF * floor and power[higher] < ALIKE * power[lower]:
            joined[-1] = Hump(last.low, higher, hump.high)
        else:
            joined.append(hump)
    return joined
